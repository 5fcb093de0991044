// Square roots, cube roots and hypot.
#include "math/f64/rescale.glsl"
#include "math/f32/fits/roots.glsl"
#include "math/f64/fits/roots.glsl"

// Where the square roots work without scaling, from 2^-900 to 2^1000.
bool suits_square_root(f64 x) { return x.high - F64(0x1p-900).high < 1900u << 20; }

// |x| = result × 2^(degree × n), with the result in [1, 2^degree). For finite x other than zero, and degree 2 or 3.
f64 reduce_for_root(f64 x, int degree, out int n) {
    int exponent;
    f64 significand = split_exponent(x, exponent);
    n = int(uint(exponent + 1074) / uint(degree)) - 1074 / degree;
    return mul(significand, power_of_two64(exponent - degree * n));
}

// The square root to within 0.501 ULP.
f64 close_square_root(pair x) {
    pair root = square_root(x);
    return add(root.high, root.low);
}

// Tuckerman's test. The product of two neighbours falls short of their midpoint's square by less than its own
// last place, so the exact sign of x minus that product says on which side of the midpoint the root lies.
f64 nearest_square_root(f64 x) {
    f64 close = close_square_root(pair(x, F64(-0.0)));  // Adding -0 compiles to nothing.
    f64 below = places_away(close, -1), above = places_away(close, 1);
    f64 at_most_close = pick(int(residual(close, below, x).high) > 0, close, below);
    return pick(int(residual(close, above, x).high) > 0, above, at_most_close);
}

f64 native_sqrt(f64 x) {
    if (suits_square_root(x)) return nearest_square_root(x);
    if (is_zero(x)) return x;
    if (sign_bit(x) || !is_finite(x)) return pick(sign_bit(x), NAN64, x);
    int n;
    f64 root = nearest_square_root(reduce_for_root(x, 2, n));
    return mul(root, power_of_two64(n));
}

// Worst: 0.5 ULP.
f64 sqrt_f64(f64 x) { return SOFTWARE_F64 ? software_sqrt(x) : native_sqrt(x); }

// One Newton step from 42 bits, with 1 - x·y² taken from an exact x·y.
f64 close_inverse_root(f64 x) {
    f64 y = rough_inverse_root(x);
    pair root = exact_product(x, y);
    return mad(mad(negate(root.low), y, residual(root.high, y, F64(1.0))), mul(F64(0.5), y), y);
}

// Worst: 0.5 ULP at 1.0715086071862323e301.
f64 rsqrt_f64(f64 x) {
    if (suits_square_root(x)) return close_inverse_root(x);
    if (is_zero(x)) return with_sign(INF64, x);
    if (sign_bit(x) || !is_finite(x)) return pick(sign_bit(x) || is_nan(x), NAN64, F64(0.0));
    int n;
    f64 inverse = close_inverse_root(reduce_for_root(x, 2, n));
    return mul(inverse, power_of_two64(-n));
}

// x^(-1/3) to 36 bits, for x in [1, 8): one Newton step from the f32 built-ins.
f64 rough_inverse_cube_root(f64 x) {
    float narrow = uintBitsToFloat((x.high - 0x38000000u) << 3 | x.low >> 29);
    uint bits = floatBitsToUint(exp2(log2(narrow) * -CUBE_ROOT_POWER));
    f64 seed = f64(bits << 29, (bits >> 3) + 0x38000000u);
    f64 shortfall = mad(negate(mul(x, seed)), mul(seed, seed), F64(1.0));
    return mad(shortfall, mul(CUBE_ROOT_POWER64, seed), seed);
}

// One Newton step on an exact y² gives 69 bits. So a root that is an f64 comes out exactly.
// Worst: 0.5 ULP at -1.3002124800703592e184.
f64 cbrt_f64(f64 x) {
    if (!is_finite_nonzero(x)) return x;
    int n;
    f64 reduced = reduce_for_root(x, 3, n);
    f64 inverse = rough_inverse_cube_root(reduced);
    f64 inverse_square = mul(inverse, inverse);
    f64 y = mul(reduced, inverse_square);
    pair square = exact_product(y, y);
    f64 shortfall = mad(negate(square.low), y, residual(square.high, y, reduced));
    f64 root = mad(shortfall, mul(CUBE_ROOT_POWER64, inverse_square), y);
    return with_sign(mul(root, power_of_two64(n)), x);
}

// The root of an exact sum of squares, where the larger operand is moderate.
f64 close_hypotenuse(f64 x, f64 y) {
    pair p = exact_product(x, x), q = exact_product(y, y);
    pair sum = exact_sum(p.high, q.high);
    return close_square_root(pair(sum.high, add(sum.low, add(p.low, q.low))));
}

f64 native_hypot(f64 x, f64 y) {
    if (has_moderate_size(f64(0u, max(magnitude_high(x), magnitude_high(y))))) return close_hypotenuse(x, y);
    f64 larger = magnitude(pick(smaller(x, y), y, x)), lesser = pick(smaller(x, y), x, y);
    if (!is_finite_nonzero(larger)) return pick(is_inf(lesser), INF64, larger);
    int exponent;
    f64 significand = split_exponent(larger, exponent);
    return rescaled(close_hypotenuse(significand, rescaled(lesser, -exponent)), exponent);
}

// Worst: 0.72 ULP at (1.956959919665858e-308, 5.49731712722e-312). Only subnormal results round twice.
f64 hypot_f64(f64 x, f64 y) { return SOFTWARE_F64 ? software_hypot(x, y) : native_hypot(x, y); }

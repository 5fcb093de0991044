// Square roots, cube roots and hypot.
#include "math/f32/rescale.glsl"
#include "math/f32/fits/roots.glsl"

// Where the square roots work without scaling: the residuals neither underflow nor overflow.
bool suits_square_root(float x) { return x >= power_of_two(-72) && x < power_of_two(126); }

// |x| = result × 2^(degree × n), with the result in [1, 2^degree). For finite x other than zero, and degree 2 or 3.
float reduce_for_root(float x, int degree, out int n) {
    int exponent;
    float significand = split_exponent(x, exponent);
    n = int(uint(exponent + 150) / uint(degree)) - 150 / degree;
    return significand * power_of_two(exponent - degree * n);
}

// The square root to within 0.5 + 2^-18 ULP.
float close_square_root(vec2 x) {
    vec2 root = square_root(x);
    return root.x + root.y;
}

// Tuckerman's test. The product of two neighbours falls short of their midpoint's square by less than its own
// last place, so the exact sign of x minus that product says on which side of the midpoint the root lies.
float nearest_square_root(float x) {
    float close = close_square_root(vec2(x, -0.0));  // Adding -0 compiles to nothing.
    float below = places_away(close, -1), above = places_away(close, 1);
    float at_most_close = residual(close, below, x) > 0.0 ? close : below;
    return residual(close, above, x) > 0.0 ? above : at_most_close;
}

float extreme_square_root(float x) {
    if (is_zero(x)) return x;
    if (sign_bit(x) || !is_finite(x)) return sign_bit(x) ? NAN : x;
    int n;
    float root = nearest_square_root(reduce_for_root(x, 2, n));
    return root * power_of_two(n);
}

// One Newton step from the built-in, taken a little too far and not quite far enough. The exact root lies between
// the two, so where they round alike, that is the answer.
// Worst: 0.5 ULP.
float sqrt_f32(float x) {
    float inverse = inversesqrt(x), first = x * inverse, rest = residual(first, first, x);
    float further = fma(rest, inverse * (0.5 + 1.0 / 262144.0), first);
    float nearer = fma(rest, inverse * (0.5 - 1.0 / 262144.0), first);
    bool is_suited = FUSED_FMA ? x >= power_of_two(-72) : suits_square_root(x);  // A fused residual cannot overflow.
    if (is_rare(!all(bvec2(further == nearer, is_suited)))) return extreme_square_root(x);
    return further;
}

// One Newton step from the built-in, with 1 - x·y² taken from an exact x·y.
float close_inverse_root(float x) {
    float y = inversesqrt(x);
    vec2 root = exact_product(x, y);
    return fma(fma(-root.y, y, residual(root.x, y, 1.0)), 0.5 * y, y);
}

float extreme_inverse_root(float x) {
    if (is_zero(x)) return with_sign(INF, x);
    if (sign_bit(x) || !is_finite(x)) return sign_bit(x) || is_nan(x) ? NAN : 0.0;
    int n;
    float inverse = close_inverse_root(reduce_for_root(x, 2, n));
    return inverse * power_of_two(-n);
}

// Worst: 0.5 ULP at 1.1754942e-38.
float rsqrt_f32(float x) {
    if (is_rare(!suits_square_root(x))) return extreme_inverse_root(x);
    return close_inverse_root(x);
}

// For a moderate x. The built-ins give 16 bits, and one Newton step on an exact y² gives 31. So a root that is
// an f32 comes out exactly.
float close_cube_root(float x) {
    float inverse_square = exp2(log2(abs(x)) * (-2.0 * CUBE_ROOT_POWER));
    float y = x * inverse_square;
    vec2 square = exact_product(y, y);
    float shortfall = fma(-square.y, y, residual(square.x, y, x));
    return fma(shortfall, CUBE_ROOT_POWER * inverse_square, y);
}

float extreme_cube_root(float x) {
    if (!is_finite_nonzero(x)) return x;
    int n;
    float root = close_cube_root(reduce_for_root(x, 3, n));
    return with_sign(root * power_of_two(n), x);
}

// Worst: 0.5 ULP at 2.8069056e14.
float cbrt_f32(float x) {
    if (has_moderate_size(x)) return close_cube_root(x);
    return extreme_cube_root(x);
}

// The root of an exact sum of squares, for a moderate `larger`.
float close_hypotenuse(float larger, float lesser) {
    vec2 p = exact_product(larger, larger), q = exact_product(lesser, lesser);
    vec2 sum = ordered_sum(p.x, q.x);
    return close_square_root(vec2(sum.x, sum.y + (p.y + q.y)));
}

// Worst: 0.75 ULP at (1.143818e-38, -5.13605e-40). Only subnormal results round twice.
float hypot_f32(float x, float y) {
    float larger = uintBitsToFloat(max(magnitude_bits(x), magnitude_bits(y)));
    float lesser = uintBitsToFloat(min(magnitude_bits(x), magnitude_bits(y)));
    if (has_moderate_size(larger)) return close_hypotenuse(larger, lesser);
    if (!is_finite_nonzero(larger)) return is_inf(lesser) ? INF : larger;
    int exponent;
    float significand = split_exponent(larger, exponent);
    return rescaled(close_hypotenuse(significand, rescaled(lesser, -exponent)), exponent);
}

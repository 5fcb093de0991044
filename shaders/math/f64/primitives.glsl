// What the f64 routines are built from. Only the first section uses GLSL's double. Write a constant as F64(literal).
#include "math/f64/bits.glsl"
#include "math/f64/software.glsl"

// ---- Arithmetic

// Set by krnl/_codegen/spirv/f64_arithmetic.py, which also sends each call of a function that branches on it to one
// side, and removes the other. So branch on it only as below: between two calls that pass the arguments on.
layout(constant_id = 1000) const bool SOFTWARE_F64 = false;

double to_native(f64 x) { return packDouble2x32(uvec2(x.low, x.high)); }
f64 from_native(double x) {
    uvec2 words = unpackDouble2x32(x);
    return f64(words.x, words.y);
}

f64 native_add(f64 a, f64 b) { return from_native(to_native(a) + to_native(b)); }
f64 native_sub(f64 a, f64 b) { return from_native(to_native(a) - to_native(b)); }
f64 native_mul(f64 a, f64 b) { return from_native(to_native(a) * to_native(b)); }
f64 native_mad(f64 a, f64 b, f64 c) { return from_native(fma(to_native(a), to_native(b), to_native(c))); }

f64 add(f64 a, f64 b) { return SOFTWARE_F64 ? software_add(a, b) : native_add(a, b); }
f64 sub(f64 a, f64 b) { return SOFTWARE_F64 ? software_sub(a, b) : native_sub(a, b); }
f64 mul(f64 a, f64 b) { return SOFTWARE_F64 ? software_mul(a, b) : native_mul(a, b); }

// a × b + c, with one rounding in software or if FUSED_FMA, and otherwise one or two.
f64 mad(f64 a, f64 b, f64 c) { return SOFTWARE_F64 ? software_mad(a, b, c) : native_mad(a, b, c); }

// Horner's rule, for the polynomials of fits/. In software a step is a third of a `mad`, and keeps more bits.
Horner native_horner_start(f64 term) { return Horner(term, 0); }
Horner native_horner_step(Horner p, f64 x, f64 term) { return Horner(native_mad(p.value, x, term), 0); }
f64 native_horner_end(Horner p, f64 x) { return p.value; }

Horner horner_start(f64 term) { return SOFTWARE_F64 ? software_horner_start(term) : native_horner_start(term); }
Horner horner_step(Horner p, f64 x, f64 term) {
    return SOFTWARE_F64 ? software_horner_step(p, x, term) : native_horner_step(p, x, term);
}
f64 horner_end(Horner p, f64 x) { return SOFTWARE_F64 ? software_horner_end(p, x) : native_horner_end(p, x); }

// ---- Arithmetic without error

// The unevaluated sum of two f64.
struct pair {
    f64 high;
    f64 low;
};

// (x.high + x.low) × 2^n with one rounding, for any n. x.high is normal, and is the sum rounded.
f64 scale_pair(pair x, int n) {
    int exponent = int(magnitude_high(x.high) >> 20) + n;
    if (exponent > 2046) return with_sign(INF64, x.high);
    if (exponent > 0) return f64(x.high.low, x.high.high + (uint(n) << 20));

    // A subnormal. Ten more bits hold the side of a tie that the low part decides.
    uvec2 significand = shift_left64(uvec2(x.high.low, x.high.high & 0x000FFFFFu | 0x00100000u), 10);
    if (!is_zero(x.low)) significand = add64(significand, sign_bit(x.low) == sign_bit(x.high) ? uvec2(1u, 0u) : uvec2(~0u));
    int dropped = 11 - exponent;
    if (dropped > 63) return with_sign(F64(0.0), x.high);
    uvec2 kept = shift_right64(significand, dropped), rest = shift_left64(significand, 64 - dropped);
    kept = add64(kept, uvec2(uint((rest.y | uint(rest.x != 0u) | kept.x & 1u) > SIGN), 0u));
    return with_sign(f64(kept.x, kept.y), x.high);
}

// x × 2^n, for any x and n.
f64 rescaled(f64 x, int n) {
    if (!is_finite_nonzero(x)) return x;
    int exponent;
    f64 significand = with_sign(split_exponent(x, exponent), x);
    return scale_pair(pair(significand, F64(0.0)), exponent + n);
}

f64 native_scale(f64 x, int n) {
    if (!F64_SUBNORMALS && is_finite(x) && magnitude_high(x) >= 0x00100000u) return scale_pair(pair(x, F64(0.0)), n);
    return mul(mul(x, power_of_two64(n >> 1)), power_of_two64(n - (n >> 1)));
}

// x × 2^n for n from -2044 to 2046. For x near 1 it rounds once, and overflows and underflows as it
// should. A result that may be subnormal must come from this or from math/f64/operators.glsl: the
// arithmetic above flushes on some devices.
f64 scale(f64 x, int n) { return SOFTWARE_F64 ? rescaled(x, n) : native_scale(x, n); }

// Adding this rounds a number below 2^31 to a whole one, which the sum's low word then holds.
const f64 ROUNDER64 = F64(0x1.8p52);
int rounded_integer(f64 sum) { return int(sum.low); }

// The f64 of an int, exactly.
f64 from_integer(int n) { return sub(f64(uint(n) ^ SIGN, 0x43300000u), f64(SIGN, 0x43300000u)); }

// a + b, where |a| >= |b| or a is zero.
pair ordered_sum(f64 a, f64 b) {
    f64 sum = add(a, b);
    return pair(sum, sub(b, sub(sum, a)));
}

pair exact_sum(f64 a, f64 b) {
    f64 sum = add(a, b);
    f64 from_b = sub(sum, a);
    return pair(sum, add(sub(a, sub(sum, from_b)), sub(b, from_b)));
}

// x as two numbers of 26 bits each, whose products are exact.
pair split_halves(f64 x) {
    uvec2 rounded = add64(pack_f64(x), uvec2(0x04000000u, 0u));
    f64 high = f64(rounded.x & 0xF8000000u, rounded.y);
    return pair(high, sub(x, high));
}

pair fused_exact_product(f64 a, f64 b) {
    f64 product = mul(a, b);
    return pair(product, mad(a, b, negate(product)));
}

pair native_exact_product(f64 a, f64 b) {
    if (FUSED_FMA) return fused_exact_product(a, b);
    f64 product = mul(a, b);
    pair p = split_halves(a), q = split_halves(b);
    f64 error = mad(p.high, q.low, mad(p.high, q.high, negate(product)));
    return pair(product, mad(p.low, q.low, mad(p.low, q.high, error)));
}

// a × b, while neither part overflows or underflows.
pair exact_product(f64 a, f64 b) { return SOFTWARE_F64 ? fused_exact_product(a, b) : native_exact_product(a, b); }

f64 fused_residual(f64 a, f64 b, f64 c) { return mad(negate(a), b, c); }

f64 native_residual(f64 a, f64 b, f64 c) {
    if (FUSED_FMA) return fused_residual(a, b, c);
    pair product = exact_product(a, b);
    return sub(sub(c, product.high), product.low);
}

// c - a × b with one rounding, where a × b is within a factor of two of c.
f64 residual(f64 a, f64 b, f64 c) { return SOFTWARE_F64 ? fused_residual(a, b, c) : native_residual(a, b, c); }

// Vulkan promises an f64 division no more than f32's precision, so this starts from f32's.
f64 native_rough_reciprocal(f64 x) {
    uint bits = floatBitsToUint(1.0 / uintBitsToFloat(0x3F800000u | (x.high << 3 | x.low >> 29) & 0x007FFFFFu));
    f64 seed = f64(bits << 29, (bits >> 3) + (0x38000000u + 0x3FF00000u) - (x.high & 0xFFF00000u));
    return mad(seed, mad(negate(x), seed, F64(1.0)), seed);
}

// 1 / x to 42 bits, for |x| in [2^-1021, 2^1021].
f64 rough_reciprocal(f64 x) { return SOFTWARE_F64 ? software_reciprocal(x) : native_rough_reciprocal(x); }

// n / d to within 0.501 ULP, where the low parts are at most a few ULP of the high ones, |d| is in
// [2^-1021, 2^1021], and nothing overflows or underflows.
f64 quotient(pair n, pair d) {
    f64 inverse = rough_reciprocal(d.high);
    f64 first = mul(n.high, inverse);
    return mad(mad(negate(first), d.low, add(residual(first, d.high, n.high), n.low)), inverse, first);
}

// 1 / sqrt(x) to 42 bits, for a normal x > 0.
f64 rough_inverse_root(f64 x) {
    int half_exponent = (int(x.high >> 20) - 1023) >> 1;
    uint within_four = x.high - (uint(half_exponent) << 21);
    uint bits = floatBitsToUint(inversesqrt(uintBitsToFloat((within_four - 0x38000000u) << 3 | x.low >> 29)));
    f64 seed = f64(bits << 29, (bits >> 3) + 0x38000000u - (uint(half_exponent) << 20));
    f64 half_seed = f64(seed.low, seed.high - 0x00100000u);
    return mad(half_seed, mad(negate(mul(x, seed)), seed, F64(1.0)), seed);
}

pair native_square_root(pair x) {
    f64 inverse = rough_inverse_root(x.high);
    f64 first = mul(x.high, inverse);
    return pair(first, mul(add(residual(first, first, x.high), x.low), f64(inverse.low, inverse.high - 0x00100000u)));
}

pair software_square_root(pair x) {
    f64 first = software_sqrt(x.high), twice = f64(first.low, first.high + 0x00100000u);
    return pair(first, software_divide(add(residual(first, first, x.high), x.low), twice));
}

// The square root to about 80 bits, for x.high in [2^-900, 2^1022] and a low part of at most a few ULP.
// The low part of the result may be as much as 2^-42 of the high one.
pair square_root(pair x) { return SOFTWARE_F64 ? software_square_root(x) : native_square_root(x); }

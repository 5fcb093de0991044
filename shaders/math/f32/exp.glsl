// The exponential family.
#include "math/f32/primitives.glsl"
#include "math/f32/fits/exp.glsl"

// x = result + n·ln 2, with |result| <= 0.347, for |x| < 350. The high part of the result is exact.
vec2 reduce_by_ln2(float x, out int n) {
    float sum = fma(x, LOG2_E, ROUNDER);
    float whole = sum - ROUNDER;
    n = rounded_integer(sum);
    return vec2(fma(whole, -LN_2_1, x), whole * -LN_2_2);
}

// e^r - 1 for a reduced r.
float expm1_reduced(vec2 r) {
    float x = r.x + r.y;
    return r.x + fma(x * x, exp_tail(x), r.y);
}

// offset + e^r - 1 for a reduced r, with one rounding that matters. The offset is zero or at least |r|.
float expm1_offset(vec2 r, float offset) {
    float x = r.x + r.y;
    vec2 sum = ordered_sum(offset, r.x);
    return sum.x + fma(x * x, exp_tail(x), r.y + sum.y);
}

// e^r × 2^n for a reduced r. `power` is the number that was rounded to n. Where it is huge or NaN, it alone
// decides, so that callers need not clamp.
float exp_scaled(vec2 r, int n, float power) {
    float near_one = expm1_offset(r, 1.0);
    if (is_rare(!(abs(power) < 125.0))) return abs(power) < 160.0 ? scale(near_one, n) : power < 0.0 ? 0.0 : power * INF;
    return intBitsToFloat(floatBitsToInt(near_one) + (n << 23));
}

// e^x = 2^n·e^r.
// Worst: 0.78 ULP at -87.68234.
float exp_f32(float x) {
    int n;
    vec2 r = reduce_by_ln2(x, n);
    return exp_scaled(r, n, x * LOG2_E);
}

// e^-|x|, as a share of a sum that is at least 1. What is too small to matter there is 0, which spares a branch.
float fading_f32(float x) {
    int n;
    float near_one = expm1_offset(reduce_by_ln2(-abs(x), n), 1.0);
    float faded = near_one * power_of_two(n);
    return abs(x) > 87.0 ? 0.0 : faded;
}

// 2^x = 2^n·e^(f·ln 2), where f = x - n is exact and at most 1/2.
// Worst: 0.79 ULP at -126.44588.
float exp2_f32(float x) {
    float sum = x + ROUNDER;
    float f = x - (sum - ROUNDER);
    vec2 r = exact_product(f, LN_2_1);
    return exp_scaled(vec2(r.x, fma(f, LN_2_2, r.y)), rounded_integer(sum), x);
}

// e^x - 1 = 2^n·((1 - 2^-n) + (e^r - 1)), for as long as 1 - 2^-n is exact. Beyond that nothing cancels.
// Worst: 1.27 ULP at 0.346671.
float expm1_f32(float x) {
    if (!(abs(x) < 16.9)) return exp_f32(x) - 1.0;
    int n;
    vec2 r = reduce_by_ln2(x, n);
    return with_sign(expm1_offset(r, 1.0 - power_of_two(-n)) * power_of_two(n), x);
}

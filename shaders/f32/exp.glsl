// The exponential family.
#include "f32/primitives.glsl"
#include "fits/f32_exp.glsl"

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

// e^x = 2^n·(1 + expm1(r)).
float exp_f32(float x) {
    // Beyond these the result is 0 or infinite. Comparisons let NaN through, as min and max might not.
    x = x < -110.0 ? -110.0 : x > 90.0 ? 90.0 : x;
    int n;
    vec2 r = reduce_by_ln2(x, n);
    return scale(1.0 + expm1_reduced(r), n);
}

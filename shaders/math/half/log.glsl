// The logarithms, to the 18 bits that f16 and bf16 need.
#include "math/f32/log.glsl"
#include "math/half/fits/log.glsl"
#include "math/half/exp.glsl"

// log2 x for a normal x > 0, given f = x - 1 too. The built-in's error is absolute near 1, so a polynomial
// takes over for |f| < 1/8.
float log2_roughly(float x, float f) {
    float near = f * log2_near_one(f), far = log2(x);
    return abs(f) < 0.125 ? near : far;
}

// Worst: 0.5002 ULP at 0.88427734, in f16.
float log2_half(float x) {
    if (is_positive_normal(x)) return log2_roughly(x, x - 1.0);
    // The bits of a subnormal count units of 2^-149.
    return has_finite_log(x) ? log2(float(floatBitsToUint(x))) - 149.0 : log_limit(x);
}

// Worst: 0.5001 ULP at 0.0025424957, in f16.
float log_half(float x) { return log2_half(x) * LN_PER_LOG2; }

// Worst: 0.5001 ULP at 3.0703125, in f16.
float log10_half(float x) { return log2_half(x) * LOG10_PER_LOG2; }

// Worst: 0.5003 ULP at -0.030685425, in f16.
float log1p_half(float x) {
    float whole = 1.0 + x;
    if (!is_positive_normal(whole)) return log_limit(whole);
    return log2_roughly(whole, x) * LN_PER_LOG2;
}

// ln(e^x + e^y) = max(x, y) + ln(1 + e^-|x - y|).
// Worst: 0.5003 ULP at (-0.0064964294, -0.31860352), in f16.
float logaddexp_half(float x, float y) {
    float ratio = exp_half(-abs(x - y));
    if (!(ratio > 0.0)) return logaddexp_limit(x, y);
    return fma(log2_roughly(1.0 + ratio, ratio), LN_PER_LOG2, max(x, y));
}

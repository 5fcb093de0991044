// The sigmoid, its inverse, its integral, and the activations that multiply by it, to the 18 bits that f16 and
// bf16 need. The formulas are those of the f32 routines, which also take the rare inputs.
#include "math/f32/logistic.glsl"
#include "math/half/fits/hyperbolic.glsl"
#include "math/half/fits/logistic.glsl"

// 1 / (1 + 2^-x), for |x| < 126.
float sigmoid_base_2(float x) { return 1.0 / (1.0 + exp2(-x)); }

// Worst: 0.500 ULP at -0.015136719 in f16, 0.500 at -0.01171875 in bf16.
float sigmoid_half(float x) {
    if (is_rare(!(magnitude(x) < 64.0))) return gate_limits(1.0, vec2(x, 0.0), 0.5);
    return sigmoid_base_2(x * LOG2_E);
}

// A tiny x is set aside, since a sigmoid a hair under 1/2 could get the least normal result flushed.
// Worst: 0.500 ULP at -4.921875 in f16, 0.500 at 9.1835e-41 in bf16.
float silu_half(float x) {
    if (is_rare(!is_moderate(x, 1.0e-30, 64.0))) return gate_limits(x, vec2(x, 0.0), 0.5);
    return x * sigmoid_base_2(x * LOG2_E);
}

// Worst: 0.500 ULP at -0.027832031 in f16, 0.500 at 9.1835e-41 in bf16.
float gelu_tanh_half(float x) {
    if (is_rare(!is_moderate(x, 1.0e-30, 8.0))) return x > 1.0 ? x : x > -1.0 ? 0.5 * x : gelu_tanh_f32(x);
    return x * sigmoid_base_2(x * fma(x * x, GELU_TANH_CUBIC_BASE_2, GELU_TANH_LINEAR_BASE_2));
}

// Worst: 0.500 ULP at 0.7441406 in f16, 0.500 at -0.0048828125 in bf16.
float mish_half(float x) {
    if (!(magnitude(x) < 40.0)) return gate_limits(x, vec2(x, 0.0), 0.6);
    float e = exp2(x * LOG2_E), p = e * (e + 2.0);
    return x * (p / (p + 2.0));
}

// Worst: 0.503 ULP at -0.6669922 with beta = 0.3 in f16, 0.500 at -0.0001373291 with beta = -7.7 in bf16.
float softplus_half(float x, float beta) {
    float z = beta * x;
    if (!(magnitude(z) < 60.0 && is_moderate(beta, 1.0e-6, 1.0e6))) return softplus_rescaled(x, beta);
    float e = exp2(abs(z) * -LOG2_E);
    return fma(e, half_softplus_ratio(e), max(z, 0.0)) * (1.0 / beta);
}

// Near 1/2, it is 2 atanh(2x - 1).
// Worst: 0.500 ULP at 0.0005517006 in f16, 0.500 at 1.706183e-06 in bf16.
float logit_half(float x, float eps) {
    float sign = clamp_for_logit(x, eps);
    if (!(x > 1.0e-30 && x < 1.0)) return sign * logit_limits(x);
    float u = fma(2.0, x, -1.0), square = u * u;
    return sign * (square < 0.0625 ? (u + u) * half_atanh_ratio(square) : LN_OF_TWO * log2(x / (1.0 - x)));
}

// The activations that are not built on the sigmoid, to the 18 bits that f16 and bf16 need.
#include "math/f32/activation.glsl"
#include "math/half/fits/activation.glsl"

// x / (1 + |x|).
// Worst: 0.500 ULP at 0.7651367 in f16, 0.500 at 0.05908203 in bf16.
float softsign_half(float x) {
    if (!is_moderate(x, 1.0e-9, 1.0e9)) return magnitude(x) > 1.0 ? with_sign(1.0, x) : x;
    return x * (1.0 / (1.0 + abs(x)));
}

// Below 1 it is x³ times a polynomial, and from there |x| - 1 + 2 / (1 + e^(2|x|)).
// Worst: 0.501 ULP at 0.5571289 in f16, 0.500 at 258.0 in bf16.
float tanhshrink_half(float x) {
    float a = magnitude(x), square = x * x;
    // NaN comes through a - 1, whatever min makes of it.
    float far = fma(2.0, 1.0 / (1.0 + exp2(min(a, 30.0) * (2.0 * LOG2_E))), a - 1.0);
    return square < 1.0 ? x * (square * half_tanhshrink_ratio(square)) : with_sign(far, x);
}

// slope·x if x > 0, else depth·(e^x - 1), with a polynomial above -1/4.
float half_exponential_linear(float x, float slope, float depth) {
    if (!is_moderate(x, 1.0e-30, 80.0)) return exponential_linear_limits(x, slope, depth);
    float less_one = x > -0.25 ? x * half_elu_ratio(x) : exp2(x * LOG2_E) - 1.0;
    return x > 0.0 ? slope * x : depth * less_one;
}

// Worst: 0.500 ULP at -0.3701172 with alpha = -0.3 in f16, 0.500 at -5.820766e-08 with alpha = 1.9 in bf16.
float elu_half(float x, float alpha) { return half_exponential_linear(x, 1.0, alpha); }

// Worst: 0.500 ULP at -0.22180176 in f16, 0.500 at -0.00077056885 in bf16.
float selu_half(float x) { return half_exponential_linear(x, SELU_SLOPE, SELU_DEPTH); }

// Worst: 0.500 ULP at 0.0014648438 in f16, 0.500 at 0.01171875 in bf16.
float hardsigmoid_half(float x) { return x <= -3.0 ? 0.0 : x >= 3.0 ? 1.0 : (x + 3.0) * (1.0 / 6.0); }

// Worst: 0.500 ULP at 5.9604645e-08 in f16, 0.500 at 9.1835e-41 in bf16.
float hardswish_half(float x) { return x <= -3.0 ? negate(0.0) : x >= 3.0 ? x : x * ((x + 3.0) * (1.0 / 6.0)); }

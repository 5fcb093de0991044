// The activations that are not built on the sigmoid.
#include "math/f32/logistic.glsl"
#include "math/f32/fits/activation.glsl"

// x / (1 + |x|), with the sum exact.
// Worst: 0.50 ULP at 0.039814617.
float softsign_f32(float x) {
    if (!is_moderate(x, 1.0e-9, 1.0e9)) return magnitude(x) > 1.0 ? with_sign(1.0, x) : x;
    return quotient(vec2(x, 0.0), exact_sum(1.0, magnitude(x)));
}

// x - tanh x. Below 1 it is x³ times a polynomial, and from there |x| - 1 + 2e / (1 + e) with e = e^(-2|x|).
// Worst: 2.41 ULP at -0.91319144.
float tanhshrink_f32(float x) {
    float a = magnitude(x);
    if (!(a < 30.0)) return with_sign(a - 1.0, x);
    if (a < 1.0) {
        vec2 square = exact_product(a, a), cube = two_part_product(a, square);
        float ratio = tanhshrink_ratio(square.x);
        return with_sign(fma(cube.x, ratio, cube.y * ratio), x);
    }
    int n;
    float e = 1.0 + expm1_reduced(reduce_by_ln2(-2.0 * a, n));
    e *= power_of_two(n);
    return with_sign(fma(2.0, quotient(vec2(e, 0.0), ordered_sum(1.0, e)), a - 1.0), x);
}

// exponential_linear where x is tiny, huge or NaN.
float exponential_linear_limits(float x, float slope, float depth) {
    if (x < -1.0) return negate(depth);
    float factor = rank(x) > 0 ? slope : depth;
    if (is_zero(x) || !(x < 1.0)) return factor * x;
    // The product may be normal where x is not.
    int n;
    float fraction = with_sign(0.5 * split_exponent(x, n), x);
    return scale(factor * fraction, n + 1);
}

// slope·x if x > 0, else depth·(e^x - 1).
float exponential_linear(float x, float slope, float depth) {
    if (!is_moderate(x, 1.0e-30, 80.0)) return exponential_linear_limits(x, slope, depth);
    if (x > 0.0) return slope * x;
    int n;
    vec2 e = two_part_exp(reduce_by_ln2(x, n));
    vec2 less_one = plus_scaled(-1.0, power_of_two(n), e);
    return depth * (less_one.x + less_one.y);
}

// Worst: 1.82 ULP at -0.29450592 with alpha = 1.9.
float elu_f32(float x, float alpha) { return exponential_linear(x, 1.0, alpha); }

// Worst: 1.84 ULP at -0.14851715.
float selu_f32(float x) { return exponential_linear(x, SELU_SLOPE, SELU_DEPTH); }

// (x + 3) / 6 on [-3, 3], with the sum exact.
// Worst: 0.50 ULP at 0.63293785.
float hardsigmoid_f32(float x) {
    return x <= -3.0 ? 0.0 : x >= 3.0 ? 1.0 : quotient(ordered_sum(3.0, x), vec2(6.0, 0.0));
}

// x·(x + 3) / 6 on [-3, 3], with one rounding.
// Worst: 0.50 ULP at 1e-45.
float hardswish_f32(float x) {
    if (magnitude(x) < 1.0e-9) return 0.5 * x;
    return x <= -3.0 ? negate(0.0) : x >= 3.0 ? x : quotient(two_part_product(x, ordered_sum(3.0, x)), vec2(6.0, 0.0));
}

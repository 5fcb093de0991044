// The sigmoid, its inverse, its integral, and the activations that multiply by it.
#include "math/f32/hyperbolic.glsl"
#include "math/f32/operators.glsl"
#include "math/f32/fits/logistic.glsl"

// ---- Helpers

// e^x = result × 2^n for |x| < 350. A rounding of x would cost e^x up to |x| ULP, so x has two parts as well.
vec2 two_part_exp(vec2 x, out int n) {
    vec2 r = reduce_by_ln2(x.x, n);
    return two_part_exp(vec2(r.x, r.y + x.y));
}

// c + x, whichever is larger.
vec2 two_part_sum(float c, vec2 x) {
    vec2 sum = exact_sum(c, x.x);
    return vec2(sum.x, sum.y + x.y);
}

vec2 two_part_product(float c, vec2 x) {
    vec2 product = exact_product(c, x.x);
    return vec2(product.x, fma(c, x.y, product.y));
}

// factor × gate(x) where x is tiny, huge or NaN, for a gate that rises from e^x through `at_zero` to 1.
float gate_limits(float factor, vec2 x, float at_zero) {
    if (is_nan(x.x)) return x.x;
    if (x.x > -1.0) return x.x > 1.0 ? factor : factor * at_zero;
    if (x.x < -120.0) return with_sign(0.0, factor);
    // Scaled last, since the product may be normal where e^x is not.
    int n;
    vec2 product = two_part_product(factor, two_part_exp(x, n));
    return scale(product.x + product.y, n);
}

// factor / (1 + e^-x).
float times_sigmoid(float factor, vec2 x) {
    if (is_rare(!is_moderate(x.x, 1.0e-9, 60.0))) return gate_limits(factor, x, 0.5);
    int n;
    vec2 e = two_part_exp(-x, n);
    return quotient(vec2(factor, 0.0), two_part_sum(1.0, e * power_of_two(n)));
}

// ---- The sigmoid and its products

// 1 + e^-x = (1 + 2^n) + 2^n·(e^r - 1), whose first sum is exact while |x| < 16. That halves the work.
// Worst: 0.93 ULP at -4.5058594.
float sigmoid_f32(float x) {
    if (is_rare(!(abs(x) < 16.0))) return times_sigmoid(1.0, vec2(x, 0.0));
    int n;
    float rise = expm1_reduced(-reduce_by_ln2(x, n)), power = power_of_two(-n);
    float whole = 1.0 + power, sum = fma(power, rise, whole), inverse = 1.0 / sum;
    return fma(fma(-inverse, fma(power, rise, whole - sum), residual(inverse, sum, 1.0)), inverse, inverse);
}

// Worst: 0.80 ULP at -91.87611.
float silu_f32(float x) { return times_sigmoid(x, vec2(x, 0.0)); }

// x·sigmoid(x·(linear + cubic·x²)), since (1 + tanh u) / 2 = sigmoid(2u), which does not cancel.
// Worst: 0.80 ULP at -10.103222.
float gelu_tanh_f32(float x) {
    vec2 square = exact_product(x, x);
    vec2 slope = plus_scaled(GELU_TANH_LINEAR_1, 1.0, two_part_product(GELU_TANH_CUBIC_1, square));
    slope.y += fma(GELU_TANH_CUBIC_2, square.x, GELU_TANH_LINEAR_2);
    return times_sigmoid(x, two_part_product(x, slope));
}

// x·p / (p + 2) with p = e^2x + 2e^x, which is x·tanh(ln(1 + e^x)) without the logarithm.
// Worst: 1.01 ULP at -7.760162e-10.
float mish_f32(float x) {
    if (!is_moderate(x, 1.0e-9, 30.0)) return gate_limits(x, vec2(x, 0.0), 0.6);
    int n;
    vec2 e = two_part_exp(reduce_by_ln2(x, n));
    e *= power_of_two(n);
    vec2 p = two_part_product(e.x, ordered_sum(2.0, e.x));
    p.y = fma(e.y, fma(2.0, e.x, 2.0), p.y);
    return quotient(two_part_product(x, p), two_part_sum(2.0, p));
}

// ---- softplus

// ln(1 + e^z) / divisor for |z| <= 60, as max(z, 0) + ln(1 + e^-|z|).
float softplus_over(vec2 z, float divisor) {
    bool positive = z.x > 0.0;
    int n;
    vec2 e = two_part_exp(positive ? -z : z, n);
    e *= power_of_two(n);
    // The slope of the logarithm is within 0.09 of 1 - e/2, which is enough for a low part.
    float rest = fma(e.x * e.x, softplus_tail(e.x), e.y * fma(-0.5, e.x, 1.0));
    vec2 sum = ordered_sum(positive ? z.x : 0.0, e.x);
    rest += sum.y + (positive ? z.y : 0.0);
    return divisor == 1.0 ? sum.x + rest : quotient(ordered_sum(sum.x, rest), vec2(divisor, 0.0));
}

// softplus for any x and beta. Their exponents are set aside, so that only the last step can overflow or underflow.
float softplus_rescaled(float x, float beta) {
    if (is_nan(x) || is_nan(beta)) return NAN;
    if (is_inf(x) || is_inf(beta)) return sign_bit(x) == sign_bit(beta) ? x : with_sign(0.0, beta);
    int x_exponent = 0, beta_exponent, n;
    float x_fraction = is_zero(x) ? x : with_sign(split_exponent(x, x_exponent), x);
    float divisor = with_sign(split_exponent(beta, beta_exponent), beta);
    vec2 z = exact_product(divisor, x_fraction) * power_of_two(clamp(x_exponent + beta_exponent, -60, 10));
    if (z.x > 60.0) return x;
    if (z.x > -60.0) return scale(softplus_over(z, divisor), -beta_exponent);
    if (z.x < -250.0) return with_sign(0.0, beta);
    vec2 e = two_part_exp(z, n);
    return scale(quotient(e, vec2(divisor, 0.0)), max(n - beta_exponent, -252));
}

// ln(1 + e^(beta·x)) / beta, with the product exact.
// Worst: 2.10 ULP at -0.0012560751 with beta = -7.7.
float softplus_f32(float x, float beta) {
    vec2 z = exact_product(beta, x);
    if (!(magnitude(z.x) < 60.0 && is_moderate(beta, 1.0e-6, 1.0e6))) return softplus_rescaled(x, beta);
    return softplus_over(z, beta);
}

// ---- logit

// Clamps x to [eps, 1 - eps], unless eps is NaN. Since 1 - eps would round, the upper end is given as eps, with
// a result of -1 instead of 1: the factor for the logit.
float clamp_for_logit(inout float x, float eps) {
    if (is_nan(eps)) return 1.0;
    bool below = less_f32(x, eps), above = !below && less_f32(1.0 - x, eps);
    x = below || above ? eps : x;
    return above && eps != 0.5 ? -1.0 : 1.0;
}

// The logit of an x that is tiny, or not between 0 and 1.
float logit_limits(float x) { return x == 1.0 ? INF : x > 1.0 ? NAN : log_f32(x); }

// ln(x / (1 - x)), with the difference exact.
// Worst: 0.57 ULP at 0.41319212.
float logit_f32(float x, float eps) {
    float sign = clamp_for_logit(x, eps);
    if (!(x > 1.0e-30 && x < 1.0)) return sign * logit_limits(x);
    return sign * log_of_ratio(vec2(x, 0.0), ordered_sum(1.0, -x));
}

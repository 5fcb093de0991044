// The sigmoid, its inverse, its integral, and the activations that multiply by it.
#include "math/f64/hyperbolic.glsl"
#include "math/f64/operators.glsl"
#include "math/f64/fits/logistic.glsl"

// ---- Helpers

// e^x = result × 2^n for |x| < 2800. A rounding of x would cost e^x up to |x| ULP, so x has two parts as well.
pair two_part_exp(pair x, out int n) {
    pair r = reduce_by_ln2(x.high, n);
    return two_part_exp(pair(r.high, add(r.low, x.low)));
}

// c + x, whichever is larger.
pair two_part_sum(f64 c, pair x) {
    pair sum = exact_sum(c, x.high);
    return pair(sum.high, add(sum.low, x.low));
}

pair two_part_product(f64 c, pair x) {
    pair product = exact_product(c, x.high);
    return pair(product.high, mad(c, x.low, product.low));
}

// x × 2^n, for n from -1022 to 1023.
pair two_part_scale(pair x, int n) { return pair(mul(x.high, power_of_two64(n)), mul(x.low, power_of_two64(n))); }

// factor × gate(x) where x is tiny, huge or NaN, for a gate that rises from e^x through `at_zero` to 1.
f64 gate_limits(f64 factor, pair x, f64 at_zero) {
    if (is_nan(x.high)) return x.high;
    if (is_fractional(x.high)) return multiply_f64(factor, at_zero);
    if (!sign_bit(x.high)) return factor;
    if (smaller(F64(800.0), x.high)) return with_sign(F64(0.0), factor);
    // Scaled last, since the product may be normal where e^x is not.
    int n;
    pair product = two_part_product(factor, two_part_exp(x, n));
    return scale(add(product.high, product.low), n);
}

// factor / (1 + e^-x).
f64 times_sigmoid(f64 factor, pair x) {
    if (!is_moderate(x.high, F64(0x1p-60), F64(600.0))) return gate_limits(factor, x, F64(0.5));
    int n;
    pair e = two_part_exp(pair(negate(x.high), negate(x.low)), n);
    return quotient(two_part(factor), two_part_sum(F64(1.0), two_part_scale(e, n)));
}

// ---- The sigmoid and its products

// Worst: 0.65 ULP at -708.4572802148201.
f64 sigmoid_f64(f64 x) { return times_sigmoid(F64(1.0), two_part(x)); }

// Worst: 0.70 ULP at -715.1967989851942.
f64 silu_f64(f64 x) { return times_sigmoid(x, two_part(x)); }

// x·sigmoid(x·(linear + cubic·x²)), since (1 + tanh u) / 2 = sigmoid(2u), which does not cancel.
// Worst: 0.62 ULP at -19.519793718236354.
f64 gelu_tanh_f64(f64 x) {
    pair square = exact_product(x, x);
    pair slope = plus_scaled(GELU_TANH_LINEAR64_1, F64(1.0), two_part_product(GELU_TANH_CUBIC64_1, square));
    slope.low = add(slope.low, mad(GELU_TANH_CUBIC64_2, square.high, GELU_TANH_LINEAR64_2));
    return times_sigmoid(x, two_part_product(x, slope));
}

// x·p / (p + 2) with p = e^2x + 2e^x, which is x·tanh(ln(1 + e^x)) without the logarithm.
// Worst: 0.80 ULP at 1.678245319912579e-19.
f64 mish_f64(f64 x) {
    if (!is_moderate(x, F64(0x1p-60), F64(300.0))) return gate_limits(x, two_part(x), F64(0.6));
    int n;
    pair e = two_part_exp(reduce_by_ln2(x, n));
    e = two_part_scale(e, n);
    pair p = two_part_product(e.high, ordered_sum(F64(2.0), e.high));
    p.low = mad(e.low, mad(F64(2.0), e.high, F64(2.0)), p.low);
    return quotient(two_part_product(x, p), two_part_sum(F64(2.0), p));
}

// ---- softplus

// ln(1 + e^z) / divisor for |z| <= 600, as max(z, 0) + ln(1 + e^-|z|).
f64 softplus_over(pair z, f64 divisor) {
    bool negative = sign_bit(z.high);
    int n;
    pair e = two_part_exp(pair(negate(magnitude(z.high)), pick(negative, z.low, negate(z.low))), n);
    e = two_part_scale(e, n);
    // 1 + e is taken as a gap from the nearer of 1 and 2.
    bool near_two = e.high.high >= F64(0.5).high;
    f64 base = pick(near_two, F64(2.0), F64(1.0));
    pair logarithm = log_of_gap(pair(add(e.high, sub(F64(1.0), base)), e.low), two_part(base), int(near_two));

    pair sum = ordered_sum(pick(negative, F64(0.0), z.high), logarithm.high);
    f64 rest = add(logarithm.low, add(sum.low, pick(negative, F64(0.0), z.low)));
    return divisor == F64(1.0) ? add(sum.high, rest) : quotient(ordered_sum(sum.high, rest), two_part(divisor));
}

// softplus for any x and beta. Their exponents are set aside, so that only the last step can overflow or underflow.
f64 softplus_rescaled(f64 x, f64 beta) {
    if (is_nan(x) || is_nan(beta)) return NAN64;
    f64 limit = pick(sign_bit(x) == sign_bit(beta), x, with_sign(F64(0.0), beta));
    if (is_inf(x) || is_inf(beta)) return limit;
    int x_exponent = 0, beta_exponent, n;
    f64 x_fraction = is_zero(x) ? x : with_sign(split_exponent(x, x_exponent), x);
    f64 divisor = with_sign(split_exponent(beta, beta_exponent), beta);
    pair z = two_part_scale(exact_product(divisor, x_fraction), clamp(x_exponent + beta_exponent, -100, 12));
    if (smaller(z.high, F64(600.0))) return scale(softplus_over(z, divisor), -beta_exponent);
    if (!sign_bit(z.high) || smaller(F64(1600.0), z.high)) return limit;
    pair e = two_part_exp(z, n);
    return scale(quotient(e, two_part(divisor)), max(n - beta_exponent, -2044));
}

// ln(1 + e^(beta·x)) / beta, with the product exact.
// Worst: 1.06 ULP at -0.042939620349830274 with beta = -7.7.
f64 softplus_f64(f64 x, f64 beta) {
    pair z = exact_product(beta, x);
    bool usual = magnitude_high(z.high) < F64(600.0).high && is_moderate(beta, F64(0x1p-20), F64(0x1p20));
    return usual ? softplus_over(z, beta) : softplus_rescaled(x, beta);
}

// ---- logit

// Clamps x to [eps, 1 - eps], unless eps is NaN. Since 1 - eps would round, the upper end is given as eps, with
// a result of -1 instead of 1: the factor for the logit.
f64 clamp_for_logit(inout f64 x, f64 eps) {
    if (is_nan(eps)) return F64(1.0);
    bool below = less_f64(x, eps), above = !below && less_f64(sub(F64(1.0), x), eps);
    x = pick(below || above, eps, x);
    return pick(above && eps != F64(0.5), F64(-1.0), F64(1.0));
}

// ln(x / (1 - x)), with the difference exact.
// Worst: 0.64 ULP at 0.5561067607223699.
f64 logit_f64(f64 x, f64 eps) {
    f64 sign = clamp_for_logit(x, eps);
    if (sign_bit(x) || !is_moderate(x, F64(0x1p-100), F64(1.0))) {
        return mul(sign, is_fractional(x) ? log_f64(x) : pick(x == F64(1.0), INF64, NAN64));
    }
    return mul(sign, log_of_ratio(two_part(x), ordered_sum(F64(1.0), negate(x))));
}

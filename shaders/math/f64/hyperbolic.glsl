// The hyperbolic functions and their inverses. They subtract nearly equal numbers, so the exponential and the
// logarithm are kept in two parts until the last step. The activations are built on the same helpers.
#include "math/f64/exp.glsl"
#include "math/f64/log.glsl"
#include "math/f64/fits/hyperbolic.glsl"

// ---- Helpers

// low <= |x| < high by their upper words, in one comparison, which NaN fails.
bool is_moderate(f64 x, f64 low, f64 high) { return magnitude_high(x) - low.high < high.high - low.high; }

// |x| < 1.
bool is_fractional(f64 x) { return magnitude_high(x) < F64(1.0).high; }

pair two_part(f64 x) { return pair(x, F64(0.0)); }

// c + power·x for a power of two, where c is the larger term or has no bits below the last place of the sum.
pair plus_scaled(f64 c, f64 power, pair x) {
    f64 sum = mad(power, x.high, c);
    return pair(sum, mad(power, x.low, mad(power, x.high, sub(c, sum))));
}

// e^r for a reduced r, to 55 bits.
pair two_part_exp(pair r) {
    f64 x = add(r.high, r.low);
    f64 rest = mad(mul(x, x), exp_tail(x), r.low);
    f64 high = add(F64(1.0), add(r.high, rest));
    return pair(high, add(add(sub(F64(1.0), high), r.high), rest));
}

// ln(2^n·(b + gap) / b) = n·ln 2 + 2 atanh(u / 2), where u is the gap over the mean of b and b + gap, and is
// within ±0.403. The low part is up to 2% of the high one.
pair log_of_gap(pair gap, pair b, int n) {
    pair mean = plus_scaled(b.high, F64(0.5), gap);
    f64 inverse = rough_reciprocal(mean.high);
    f64 u = mul(gap.high, inverse);
    f64 u_low = mul(mad(negate(u), add(mean.low, b.low), add(residual(u, mean.high, gap.high), gap.low)), inverse);
    f64 whole_u = add(u, u_low), square = mul(whole_u, whole_u), exponent = from_integer(n);
    pair sum = ordered_sum(mul(exponent, LN_2_64_1), u);
    f64 small = mad(exponent, LN_2_64_2, add(sum.low, u_low));
    return pair(sum.high, mad(mul(whole_u, square), log_gap_tail(square), small));
}

// ln(a / b), for a normal a / b > 0 and b in [2^-53, 2]. The division is the one that the series needs anyway.
f64 log_of_ratio(pair a, pair b) {
    int n = int(a.high.high - b.high.high + 0x00080000u) >> 20;
    f64 power = power_of_two64(-n);
    pair gap = ordered_sum(mad(power, a.high, negate(b.high)), mad(power, a.low, negate(b.low)));
    pair logarithm = log_of_gap(gap, b, n);
    return add(logarithm.high, logarithm.low);
}

// ---- sinh, cosh, tanh

// (e^a + sign·e^-a) / 2, for a in [0, 700].
f64 mean_of_exponentials(f64 a, f64 sign) {
    int n;
    pair e = two_part_exp(reduce_by_ln2(a, n));
    f64 inverse = rough_reciprocal(e.high);
    f64 inverse_low = mul(mad(negate(inverse), e.low, residual(inverse, e.high, F64(1.0))), inverse);
    f64 up = power_of_two64(n - 1), down = with_sign(power_of_two64(-n - 1), sign);
    pair sum = plus_scaled(mul(up, e.high), down, pair(inverse, inverse_low));
    return add(sum.high, mad(up, e.low, sum.low));
}

// e^a / 2 for a >= 0 or NaN, which is finite for a while after e^a is not.
f64 halved_exponential(f64 a) {
    if (a.high >= F64(711.0).high) return pick(is_nan(a), a, INF64);
    int n;
    pair e = two_part_exp(reduce_by_ln2(a, n));
    return scale(add(e.high, e.low), n - 1);
}

// (e^x - e^-x) / 2.
// Worst: 0.81 ULP at 0.34661637043166454.
f64 sinh_f64(f64 x) {
    f64 a = magnitude(x);
    if (!is_moderate(x, F64(0x1p-26), F64(700.0))) return is_fractional(x) ? x : with_sign(halved_exponential(a), x);
    return with_sign(mean_of_exponentials(a, F64(-1.0)), x);
}

// (e^x + e^-x) / 2.
// Worst: 0.62 ULP at 707.3828657971286.
f64 cosh_f64(f64 x) {
    f64 a = magnitude(x);
    if (a.high >= F64(700.0).high) return halved_exponential(a);
    return mean_of_exponentials(a, F64(1.0));
}

// (1 - e) / (1 + e) with e = e^(-2|x|).
// Worst: 0.77 ULP at 0.1732868000000231.
f64 tanh_f64(f64 x) {
    if (!is_moderate(x, F64(0x1p-27), F64(40.0))) return pick(is_fractional(x) || is_nan(x), x, with_sign(F64(1.0), x));
    int n;
    pair e = two_part_exp(reduce_by_ln2(mul(F64(-2.0), magnitude(x)), n));
    f64 power = power_of_two64(n);
    return with_sign(quotient(plus_scaled(F64(1.0), negate(power), e), plus_scaled(F64(1.0), power, e)), x);
}

// ---- Their inverses

// ln(larger + smaller + low), where the sum is in [1, 2^32] and `low` is at most 2^-40 of it.
f64 log_of_terms(f64 larger, f64 smaller, f64 low) {
    return log_of_ratio(plus_scaled(larger, F64(1.0), pair(smaller, low)), two_part(F64(1.0)));
}

// ln 2a, which both asinh and acosh come to. For a >= 1 or NaN.
f64 log_of_twice(f64 a) {
    int n;
    f64 f = reduce_by_two(a, n);
    pair logarithm = log_reduced(f, n + 1);
    return pick(is_finite(a), add(logarithm.high, logarithm.low), a);
}

// ln(|x| + sqrt(x² + 1)).
// Worst: 0.62 ULP at -0.23732907037733408.
f64 asinh_f64(f64 x) {
    f64 a = magnitude(x);
    if (!is_moderate(x, F64(0x1p-26), F64(0x1p30))) return is_fractional(x) ? x : with_sign(log_of_twice(a), x);
    pair root = square_root(plus_scaled(F64(1.0), F64(1.0), exact_product(a, a)));
    return with_sign(log_of_terms(root.high, a, root.low), x);
}

// ln(x + sqrt(x² - 1)).
// Worst: 0.63 ULP at 1.027104206974611.
f64 acosh_f64(f64 x) {
    if (x.high - F64(1.0).high >= F64(0x1p30).high - F64(1.0).high) {
        return sign_bit(x) || is_fractional(x) ? NAN64 : log_of_twice(x);
    }
    if (x == F64(1.0)) return F64(0.0);
    pair square = exact_product(x, x);
    pair root = square_root(pair(sub(square.high, F64(1.0)), square.low));
    return log_of_terms(x, root.high, root.low);
}

// ln((1 + x) / (1 - x)) / 2.
// Worst: 0.64 ULP at 0.11221352144473973.
f64 atanh_f64(f64 x) {
    if (!is_moderate(x, F64(0x1p-27), F64(1.0))) {
        return is_fractional(x) ? x : pick(magnitude(x) == F64(1.0), with_sign(INF64, x), NAN64);
    }
    return mul(F64(0.5), log_of_ratio(ordered_sum(F64(1.0), x), ordered_sum(F64(1.0), negate(x))));
}

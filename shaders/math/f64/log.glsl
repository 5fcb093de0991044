// The logarithms.
#include "math/f64/exp.glsl"
#include "math/f64/operators.glsl"
#include "math/f64/fits/log.glsl"

// x = (1 + result) × 2^n exactly, with 1 + result between the square roots of 1/2 and 2. For a normal x > 0.
f64 reduce_by_two(f64 x, out int n) {
    n = int(x.high - F64(0.70710678).high) >> 20;
    return sub(f64(x.low, x.high - (uint(n) << 20)), F64(1.0));
}

// u = 2f / (2 + f) to 80 bits, for a reduced f. The low part may be as much as 2^-42 of the high one.
// ln(1 + f) = 2 atanh(u / 2), an odd series in u.
pair log_series_argument(f64 f) {
    f64 inverse = rough_reciprocal(add(f, F64(2.0)));
    f64 u = mul(add(f, f), inverse);
    f64 shortfall = sub(f, u);
    return pair(u, mul(residual(u, f, add(shortfall, shortfall)), inverse));
}

// ln((1 + f) × 2^n) for a reduced f, as a sum that is good to 57 bits. The low part is up to 1% of the high one.
pair log_reduced(f64 f, int n) {
    pair u = log_series_argument(f);
    f64 whole_u = add(u.high, u.low), square = mul(whole_u, whole_u), exponent = from_integer(n);
    pair sum = ordered_sum(mul(exponent, LN_2_64_1), u.high);
    f64 small = mad(exponent, LN_2_64_2, add(sum.low, u.low));
    return pair(sum.high, mad(mul(whole_u, square), log_tail(square), small));
}

bool is_positive_normal(f64 x) { return x.high - 0x00100000u < INFINITY_HIGH - 0x00100000u; }
bool has_finite_log(f64 x) { return x.high < INFINITY_HIGH && !is_zero(x); }

// A logarithm that is not finite.
f64 log_limit(f64 x) { return pick(is_zero(x), negate(INF64), pick(sign_bit(x), NAN64, x)); }

// ln x = n·ln 2 + ln(1 + f).
// Worst: 0.52 ULP at 1.4142110008492386.
f64 log_f64(f64 x) {
    int n, shift = 0;
    if (!is_positive_normal(x)) {
        if (!has_finite_log(x)) return log_limit(x);
        x = split_exponent(x, shift);
    }
    f64 f = reduce_by_two(x, n);
    pair sum = log_reduced(f, n + shift);
    return add(sum.high, sum.low);
}

// ln x × factor. It is so close before it is rounded that a result which an f64 can hold is exact.
f64 log_times(f64 x, pair factor) {
    int n, shift = 0;
    if (!is_positive_normal(x)) {
        if (!has_finite_log(x)) return log_limit(x);
        x = split_exponent(x, shift);
    }
    f64 f = reduce_by_two(x, n);
    pair sum = log_reduced(f, n + shift);
    pair product = exact_product(sum.high, factor.high);
    return add(product.high, mad(sum.low, factor.high, mad(sum.high, factor.low, product.low)));
}

// Worst: 0.53 ULP at 0.7071067811996701.
f64 log2_f64(f64 x) { return log_times(x, pair(LOG2_PER_LN64_1, LOG2_PER_LN64_2)); }

// Worst: 0.52 ULP at 1.4142135625855086.
f64 log10_f64(f64 x) { return log_times(x, pair(LOG10_PER_LN64_1, LOG10_PER_LN64_2)); }

// ln(1 + x) as a sum, for a finite x > -1 with |x| > 2^-900. The rounded 1 + x only chooses n, and
// f = (2^-n - 1) + x·2^-n.
pair log1p_unrounded(f64 x) {
    int n;
    reduce_by_two(add(F64(1.0), x), n);
    pair f = ordered_sum(sub(power_of_two64(-min(n, 64)), F64(1.0)), f64(x.low, x.high - (uint(n) << 20)));
    pair sum = log_reduced(f.high, n);
    // f has a low part only for x between 0.41 and 0.5, where the slope 1 / (1 + f) is about 1.37.
    return pair(sum.high, mad(f.low, F64(1.37), sum.low));
}

// Worst: 0.52 ULP at 0.4142135623731158.
f64 log1p_f64(f64 x) {
    f64 whole = add(F64(1.0), x);
    if (!is_positive_normal(whole)) return log_limit(whole);
    pair sum = log1p_unrounded(x);
    return pick(magnitude_high(x) < F64(0x1p-54).high, x, add(sum.high, sum.low));
}

// ln(e^x + e^y) = max(x, y) + ln(1 + e^-|x - y|).
// Worst: 1.22 ULP at (-4.026660971114742e-05, -0.441153459702597).
f64 logaddexp_f64(f64 x, f64 y) {
    f64 difference = sub(x, y), larger = pick(sign_bit(difference), y, x);
    // The difference is NaN if an operand is, or if both are the same infinity.
    if (is_nan(difference)) return add(x, y);
    f64 ratio = exp_f64(negate(magnitude(difference)));
    if (ratio.high < F64(0x1p-900).high) return add_f64(larger, ratio);
    pair excess = log1p_unrounded(ratio);
    pair sum = exact_sum(larger, excess.high);
    return add(sum.high, add(sum.low, excess.low));
}

// The logarithms.
#include "f64/primitives.glsl"
#include "fits/f64_exp.glsl"
#include "fits/f64_log.glsl"

// x = (1 + result) × 2^n exactly, with 1 + result between the square roots of 1/2 and 2. For a normal x > 0.
f64 reduce_by_two(f64 x, out int n) {
    n = int(x.high - F64(0.70710678).high) >> 20;
    return sub(f64(x.low, x.high - (uint(n) << 20)), F64(1.0));
}

// ln((1 + f) × 2^n) for a reduced f, as a sum that is good to 57 bits. The low part is up to 1% of the high one.
// With u = 2f / (2 + f), ln(1 + f) = 2 atanh(u / 2), an odd series in u.
pair log_reduced(f64 f, int n) {
    f64 inverse = rough_reciprocal(add(f, F64(2.0)));
    f64 u = mul(add(f, f), inverse);
    f64 shortfall = sub(f, u);
    f64 u_low = mul(residual(u, f, add(shortfall, shortfall)), inverse);
    f64 whole_u = add(u, u_low), square = mul(whole_u, whole_u), exponent = from_integer(n);
    pair sum = ordered_sum(mul(exponent, LN_2_64_1), u);
    f64 small = mad(exponent, LN_2_64_2, add(sum.low, u_low));
    return pair(sum.high, mad(mul(whole_u, square), log_tail(square), small));
}

bool is_positive_normal(f64 x) { return x.high - 0x00100000u < INFINITY_HIGH - 0x00100000u; }

// ln x = n·ln 2 + ln(1 + f).
f64 log_f64(f64 x) {
    int n, shift = 0;
    if (!is_positive_normal(x)) {
        if (is_zero(x)) return negate(INF64);
        if (!is_finite(x) || sign_bit(x)) return pick(sign_bit(x), NAN64, x);
        x = split_exponent(x, shift);
    }
    f64 f = reduce_by_two(x, n);
    pair sum = log_reduced(f, n + shift);
    return add(sum.high, sum.low);
}

// General powers.
#include "math/f64/exact.glsl"
#include "math/f64/log.glsl"
#include "math/f64/fits/pow.glsl"

// ---- C99's special cases

// Such an exponent is NaN, or else is even and takes every base but ±1 to zero or infinity.
bool pow_is_huge(f64 y) { return magnitude_high(y) >= F64(0x1p64).high; }

// (-1)^y: NaN unless y is whole.
f64 pow_of_minus_one(f64 y) {
    if (trunc_f64(y) != y) return NAN64;
    f64 halved = mul(y, F64(0.5));
    return pick(trunc_f64(halved) == halved, F64(1.0), F64(-1.0));
}

// x^y where x is zero, infinite or NaN, or y is huge or NaN.
f64 pow_limit(f64 x, f64 y) {
    if (is_zero(y) || x == F64(1.0)) return F64(1.0);
    if (is_nan(x) || is_nan(y)) return NAN64;
    if (x == F64(-1.0)) return F64(1.0);
    f64 size = pick(smaller(F64(1.0), x) == sign_bit(y), F64(0.0), INF64);
    return pick(pow_of_minus_one(y) == F64(-1.0), with_sign(size, x), size);
}

// ---- Real exponents

// ln((1 + f) × 2^n) to 63 bits for a reduced f, since the exponential magnifies its error up to 745 times.
// With u = 2f / (2 + f), ln(1 + f) = u + u³/12 + u⁵/80 + ..., and the first two terms are kept exactly.
pair pow_log(f64 f, int n) {
    pair u = log_series_argument(f);
    u = ordered_sum(u.high, u.low);

    pair square = exact_product(u.high, u.high);
    pair cube = exact_product(square.high, u.high);
    pair cubic = exact_product(cube.high, POW_TWELFTH64_1);
    f64 slope = mad(square.high, mad(square.high, F64(0.0625), F64(0.25)), F64(1.0));
    f64 small = mad(u.low, slope, mad(mad(square.low, u.high, cube.low), POW_TWELFTH64_1, cubic.low));

    f64 exponent = from_integer(n);
    pair first = ordered_sum(mul(exponent, LN_2_64_1), u.high);
    pair second = ordered_sum(first.high, cubic.high);
    small = add(small, mad(exponent, LN_2_64_2, add(first.low, second.low)));
    f64 tail = mad(square.high, pow_log_tail(square.high), POW_TWELFTH64_2);
    return ordered_sum(second.high, mad(cube.high, tail, small));
}

// e^(y·logarithm).
f64 pow_exp(pair logarithm, f64 y) {
    pair product = exact_product(y, logarithm.high);
    if (magnitude_high(product.high) >= F64(750.0).high) return exp_limit(product.high);
    int n;
    pair r = reduce_by_ln2(product.high, n);
    return scale(expm1_offset(pair(r.high, add(r.low, mad(y, logarithm.low, product.low))), F64(1.0)), n);
}

// x^y = ±e^(y·ln |x|). A result that an f64 can hold is exact, since its exponent is small or its f is zero.
// Worst: 0.77 ULP at (0.7142278673388442, -2026.5931963906323).
f64 pow_f64(f64 x, f64 y) {
    int n, shift = 0;
    f64 sign = F64(1.0);
    if (!is_positive_normal(x) || pow_is_huge(y)) {
        if (is_zero(x) || !is_finite(x) || pow_is_huge(y)) return pow_limit(x, y);
        if (sign_bit(x)) sign = pow_of_minus_one(y);
        if (is_nan(sign)) return sign;
        x = split_exponent(x, shift);
    }
    f64 f = reduce_by_two(x, n);
    return with_sign(pow_exp(pow_log(f, n + shift), y), sign);
}

// ---- Whole exponents

// x^n by squaring, carrying the rounding errors along. From |n| = 64 on the logarithm is as quick. It also takes
// a power near either end of the range, where those errors or the reciprocal would be lost.
// Worst: 0.75 ULP at (8.988465674310138e+307, n = -1).
f64 powi_f64(f64 x, int n) {
    if (n == 0) return F64(1.0);
    if (n > -64 && n < 64) {
        int count = abs(n);
        pair power = pair(x, F64(0.0));
        for (int bit = findMSB(count) - 1; bit >= 0; bit--) {
            pair square = exact_product(power.high, power.high);
            power = pair(square.high, mad(add(power.high, power.high), power.low, square.low));
            if ((count >> bit & 1) != 0) {
                pair product = exact_product(power.high, x);
                power = pair(product.high, mad(power.low, x, product.low));
            }
        }
        power = ordered_sum(power.high, power.low);
        if (magnitude_high(power.high) > F64(0x1p-900).high && magnitude_high(power.high) < F64(0x1p900).high) {
            return n > 0 ? power.high : quotient(pair(F64(1.0), F64(0.0)), power);
        }
    }
    return pow_f64(x, from_integer(n));
}

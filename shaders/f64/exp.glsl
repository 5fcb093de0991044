// The exponential family.
#include "f64/primitives.glsl"
#include "fits/f64_exp.glsl"

// x = result + n·ln 2, with |result| <= 0.347, for |x| < 2800. The high part of the result is exact.
pair reduce_by_ln2(f64 x, out int n) {
    f64 sum = mad(x, LOG2_E64, ROUNDER64);
    f64 whole = sub(ROUNDER64, sum);
    n = rounded_integer(sum);
    return pair(mad(whole, LN_2_64_1, x), mul(whole, LN_2_64_2));
}

// e^r - 1 for a reduced r.
f64 expm1_reduced(pair r) {
    f64 x = add(r.high, r.low);
    return add(r.high, mad(mul(x, x), exp_tail(x), r.low));
}

// e^x = 2^n·(1 + expm1(r)).
f64 exp_f64(f64 x) {
    if (magnitude_high(x) >= F64(750.0).high) return is_nan(x) ? x : sign_bit(x) ? F64(0.0) : INF64;
    int n;
    pair r = reduce_by_ln2(x, n);
    return scale(add(F64(1.0), expm1_reduced(r)), n);
}

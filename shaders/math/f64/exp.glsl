// The exponential family.
#include "math/f64/primitives.glsl"
#include "math/f64/fits/exp.glsl"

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

// offset + e^r - 1 for a reduced r, with one rounding that matters. The offset is zero or at least |r|.
f64 expm1_offset(pair r, f64 offset) {
    f64 x = add(r.high, r.low);
    pair sum = ordered_sum(offset, r.high);
    return add(sum.high, mad(mul(x, x), exp_tail(x), add(r.low, sum.low)));
}

// An exponential of NaN, or of an x so large that the result is 0 or infinite.
f64 exp_limit(f64 x) { return is_nan(x) ? x : sign_bit(x) ? F64(0.0) : INF64; }

// e^x = 2^n·e^r.
// Worst: 0.74 ULP at -708.3965735685806.
f64 exp_f64(f64 x) {
    if (magnitude_high(x) >= F64(750.0).high) return exp_limit(x);
    int n;
    pair r = reduce_by_ln2(x, n);
    return scale(expm1_offset(r, F64(1.0)), n);
}

// e^-|x|.
f64 fading_f64(f64 x) { return exp_f64(negate(magnitude(x))); }

// 2^x = 2^n·e^(f·ln 2), where f = x - n is exact and at most 1/2.
// Worst: 0.75 ULP at -1022.0000001745924.
f64 exp2_f64(f64 x) {
    if (magnitude_high(x) >= F64(1080.0).high) return exp_limit(x);
    f64 sum = add(x, ROUNDER64);
    f64 f = sub(x, sub(sum, ROUNDER64));
    pair r = exact_product(f, LN_2_64_1);
    return scale(expm1_offset(pair(r.high, mad(f, LN_2_64_2, r.low)), F64(1.0)), rounded_integer(sum));
}

// e^x - 1 = 2^n·((1 - 2^-n) + (e^r - 1)), for as long as 1 - 2^-n is exact. Beyond that nothing cancels.
// Worst: 1.04 ULP at 37.0006641870549.
f64 expm1_f64(f64 x) {
    if (magnitude_high(x) >= F64(37.0).high) return sub(exp_f64(x), F64(1.0));
    int n;
    pair r = reduce_by_ln2(x, n);
    f64 result = mul(expm1_offset(r, sub(F64(1.0), power_of_two64(-n))), power_of_two64(n));
    return pick(magnitude_high(x) < F64(0x1p-54).high, x, result);
}

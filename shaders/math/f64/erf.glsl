// The error functions, and gelu. Φ is the normal distribution function: Φ(x) = erfc(-x / √2) / 2.
#include "math/f64/exp.glsl"
#include "math/f64/log.glsl"
#include "math/f64/operators.glsl"
#include "math/f64/fits/erf.glsl"

// Whether |x| is in [2^-60, end), by one comparison of upper words. NaN is not.
bool erf_in_range(f64 x, f64 end) { return magnitude_high(x) - F64(0x1p-60).high < end.high - F64(0x1p-60).high; }

// An odd polynomial below 0.875, and then 1 - e^polynomial, which rounds to 1 from 6 on.
// Worst: 0.93 ULP at 1.0676541709442051.
f64 erf_f64(f64 x) {
    bool near = magnitude_high(x) < ERF_SPLIT64.high;
    if (!erf_in_range(x, F64(6.0))) return near || is_nan(x) ? multiply_f64(x, ERF_SLOPE64) : with_sign(F64(1.0), x);
    if (near) return mad(x, erf_near(mul(x, x)), x);
    int n;
    f64 growth = expm1_reduced(reduce_by_ln2(erf_far(sub(magnitude(x), ERF_SPLIT64)), n));
    return with_sign(mad(add(F64(1.0), growth), power_of_two64(n), F64(-1.0)), x);
}

// 2Φ(-a) = e^(-a²/2) / (1 + a + a·bend), where the bend stays within ±0.24, so that its errors count for little.
// For a in [0, 39], this gives the bend and roughly the inverse of that divisor. Callers find the inverse's
// relative error, and add it to the exponent.
f64 normal_inverse(f64 a, out f64 bend) {
    f64 shifted = add(a, F64(4.0)), t = rough_reciprocal(shifted);
    t = mad(t, mad(negate(shifted), t, F64(1.0)), t);
    bend = normal_bend(mad(t, F64(-8.0), F64(1.0)));
    return rough_reciprocal(mad(a, bend, add(a, F64(1.0))));
}

// factor × e^(high + low), for a high part in [-1400, 0].
f64 normal_scaled(f64 factor, f64 high, f64 low) {
    int n;
    pair r = reduce_by_ln2(high, n);
    return scale(mad(factor, expm1_reduced(pair(r.high, add(r.low, low))), factor), n);
}

// max(x, 0) - |x|·Φ(-|x|). The second term has underflowed by 39.
// Worst: 2.45 ULP at -2.194824308548456.
f64 gelu_f64(f64 x) {
    f64 positive_part = pick(sign_bit(x), F64(-0.0), x);
    if (!erf_in_range(x, F64(39.0))) {
        return magnitude_high(x) < F64(1.0).high || is_nan(x) ? multiply_f64(x, F64(0.5)) : positive_part;
    }
    f64 a = magnitude(x), bend;
    f64 inverse = normal_inverse(a, bend);
    // The shortfall is taken from the rounded ratio, and so makes up for most of that rounding too.
    f64 ratio = mul(a, inverse);
    f64 shortfall = mad(negate(ratio), bend, sub(sub(F64(1.0), inverse), ratio));
    pair exponent = exact_product(mul(a, F64(-0.5)), a);
    f64 tail = normal_scaled(mul(ratio, F64(-0.5)), exponent.high, add(exponent.low, shortfall));
    return pick(sign_bit(x), tail, add(x, tail));
}

// 2Φ(-√2·|x|), or 2 minus that for x < 0. It has underflowed by 27.5.
// Worst: 2.28 ULP at 1.531017567277452.
f64 erfc_f64(f64 x) {
    if (magnitude_high(x) >= F64(27.5).high) return is_nan(x) ? x : sign_bit(x) ? F64(2.0) : F64(0.0);
    f64 size = magnitude(x), bend;
    pair a = exact_product(size, ERFC_ROOT_2_64_1);
    f64 inverse = normal_inverse(a.high, bend);
    f64 rest = mad(a.high, bend, mad(size, ERFC_ROOT_2_64_2, a.low));
    f64 shortfall = mad(negate(inverse), rest, residual(inverse, a.high, sub(F64(1.0), inverse)));
    pair exponent = exact_product(negate(x), x);
    f64 tail = normal_scaled(inverse, exponent.high, add(exponent.low, shortfall));
    return pick(sign_bit(x), sub(F64(2.0), tail), tail);
}

// x times a polynomial in w = -ln(1 - x²), or in its square root for w > 6.25, which is |x| > 0.999.
// Worst: 2.14 ULP at 3.375826845396613e-05.
f64 erfinv_f64(f64 x) {
    int n;
    f64 gap = residual(x, x, F64(1.0));
    f64 f = reduce_by_two(gap, n);
    pair logarithm = log_reduced(f, n);
    if (magnitude_high(x) < F64(0.999034).high) {
        return multiply_f64(x, erfinv_body(sub(sub(F64(-2.0), logarithm.high), logarithm.low)));
    }

    if (magnitude_high(x) >= F64(1.0).high) return pick(is_zero(gap), with_sign(INF64, x), NAN64);
    pair root = square_root(ordered_sum(negate(logarithm.high), negate(logarithm.low)));
    f64 tail = erfinv_tail(add(sub(root.high, F64(4.0)), root.low));
    return mul(x, add(root.high, add(root.low, tail)));
}

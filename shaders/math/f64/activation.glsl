// The activations that are not built on the sigmoid.
#include "math/f64/logistic.glsl"
#include "math/f64/fits/activation.glsl"

// x / (1 + |x|), with the sum exact.
// Worst: 0.50 ULP at -262.3408614520675.
f64 softsign_f64(f64 x) {
    if (!is_moderate(x, F64(0x1p-60), F64(0x1p60))) {
        return pick(is_fractional(x) || is_nan(x), x, with_sign(F64(1.0), x));
    }
    return quotient(two_part(x), exact_sum(F64(1.0), magnitude(x)));
}

f64 times_cube(f64 factor, f64 x) {
    pair cube = two_part_product(x, exact_product(x, x));
    return mad(cube.high, factor, mul(cube.low, factor));
}

// x - tanh x. Below 1 it is x³ times a polynomial, and from there |x| - 1 + 2e / (1 + e) with e = e^(-2|x|).
// Worst: 1.93 ULP at 5.427824156393754e-06.
f64 tanhshrink_f64(f64 x) {
    f64 a = magnitude(x);
    int n;
    if (!is_moderate(x, F64(0x1p-300), F64(300.0))) {
        if (!is_fractional(x)) return with_sign(sub(a, F64(1.0)), x);
        if (smaller(x, F64(0x1p-400))) return with_sign(F64(0.0), x);
        // The result may be subnormal.
        f64 fraction = split_exponent(x, n);
        return with_sign(scale(times_cube(tanhshrink_ratio(F64(0.0)), fraction), 3 * n), x);
    }
    if (is_fractional(x)) return times_cube(tanhshrink_ratio(mul(x, x)), x);
    f64 e = add(F64(1.0), expm1_reduced(reduce_by_ln2(mul(F64(-2.0), a), n)));
    e = mul(e, power_of_two64(n));
    return with_sign(mad(F64(2.0), quotient(two_part(e), ordered_sum(F64(1.0), e)), sub(a, F64(1.0))), x);
}

// slope·x if x > 0, else depth·(e^x - 1).
f64 exponential_linear(f64 x, f64 slope, f64 depth) {
    if (!is_moderate(x, F64(0x1p-60), F64(700.0))) {
        if (less_f64(x, F64(-1.0))) return negate(depth);
        return multiply_f64(pick(less_f64(F64(0.0), x), slope, depth), x);
    }
    if (!sign_bit(x)) return mul(slope, x);
    int n;
    pair e = two_part_exp(reduce_by_ln2(x, n));
    pair less_one = plus_scaled(F64(-1.0), power_of_two64(n), e);
    return multiply_f64(depth, add(less_one.high, less_one.low));
}

// Worst: 1.58 ULP at -0.29651349650747766 with alpha = 1.9.
f64 elu_f64(f64 x, f64 alpha) { return exponential_linear(x, F64(1.0), alpha); }

// Worst: 1.43 ULP at -0.3185286234709106.
f64 selu_f64(f64 x) { return exponential_linear(x, SELU_SLOPE64, SELU_DEPTH64); }

// (x + 3) / 6 on [-3, 3], with the sum exact.
// Worst: 0.50 ULP at 0.9166885169290925.
f64 hardsigmoid_f64(f64 x) {
    if (magnitude_high(x) >= F64(3.0).high) return pick(is_nan(x), x, pick(sign_bit(x), F64(0.0), F64(1.0)));
    return quotient(ordered_sum(F64(3.0), x), two_part(F64(6.0)));
}

// x·(x + 3) / 6 on [-3, 3], with one rounding.
// Worst: 0.50 ULP at 2.999999999999997.
f64 hardswish_f64(f64 x) {
    if (magnitude_high(x) >= F64(3.0).high) return pick(sign_bit(x) && !is_nan(x), F64(-0.0), x);
    if (magnitude_high(x) < F64(0x1p-60).high) return multiply_f64(F64(0.5), x);
    return quotient(two_part_product(x, ordered_sum(F64(3.0), x)), two_part(F64(6.0)));
}

// a × b + c with one rounding, whether or not the device's fma is fused.
#include "math/f64/rescale.glsl"

// A rounded sum and its error, as one number that is truncated and has its last bit set if anything was lost.
// Rounding that to fewer bits gives what a single rounding would.
f64 odd_from_sum(pair sum) {
    f64 truncated = places_away(sum.high, int(sum.high.high ^ sum.low.high) >> 31);
    return pick(is_zero(sum.low), sum.high, f64(truncated.low | 1u, truncated.high));
}

// The rounded a × b + c, and a number with the sign of its error, while nothing overflows or underflows.
// This is Boldo and Melquiond's method: the two small parts are added with rounding to odd.
pair emulated_fma(f64 a, f64 b, f64 c) {
    pair product = exact_product(a, b);
    pair sum = exact_sum(product.high, c);
    return exact_sum(sum.high, odd_from_sum(exact_sum(sum.low, product.low)));
}

f64 extreme_fma(f64 a, f64 b, f64 c) {
    f64 unit = mul(unit_or_special(a), unit_or_special(b));
    if (!is_finite_nonzero(unit) || !is_finite(c)) return pick(is_zero(unit) && !is_zero(c), c, add(unit, c));

    int a_exponent, b_exponent, c_exponent;
    f64 p = mul(unit, split_exponent(a, a_exponent)), q = split_exponent(b, b_exponent);
    int exponent = a_exponent + b_exponent;
    f64 addend = F64(0.0);
    if (!is_zero(c)) {
        // A term far below the other's last bit only breaks ties, so it may be moved closer.
        addend = with_sign(split_exponent(c, c_exponent), c);
        exponent = max(exponent, c_exponent - 60);
        addend = mul(addend, power_of_two64(max(c_exponent - exponent, -120)));
    }
    pair sum = emulated_fma(p, q, addend);
    return is_zero(sum.high) ? F64(0.0) : scale_pair(sum, exponent);
}

f64 native_fma(f64 a, f64 b, f64 c) {
    if (FUSED_FMA && F64_SUBNORMALS) return mad(a, b, c);
    if (!(has_moderate_size(a) && has_moderate_size(b) && has_moderate_size(c))) return extreme_fma(a, b, c);
    return FUSED_FMA ? mad(a, b, c) : emulated_fma(a, b, c).high;
}

// Worst: 0.5 ULP.
f64 fma_f64(f64 a, f64 b, f64 c) { return SOFTWARE_F64 ? software_mad(a, b, c) : native_fma(a, b, c); }

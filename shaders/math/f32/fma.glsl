// a × b + c with one rounding, whether or not the device's fma is fused.
#include "math/f32/rescale.glsl"

// A rounded sum and its error, as one number that is truncated and has its last bit set if anything was lost.
// Rounding that to fewer bits gives what a single rounding would.
float odd_from_sum(vec2 sum) {
    int truncated = floatBitsToInt(sum.x) + ((floatBitsToInt(sum.x) ^ floatBitsToInt(sum.y)) >> 31);
    return sum.y != 0.0 ? intBitsToFloat(truncated | 1) : sum.x;
}

// The rounded a × b + c, and a number with the sign of its error, while nothing overflows or underflows.
// This is Boldo and Melquiond's method: the two small parts are added with rounding to odd.
vec2 emulated_fma(float a, float b, float c) {
    vec2 product = exact_product(a, b);
    vec2 sum = exact_sum(product.x, c);
    return exact_sum(sum.x, odd_from_sum(exact_sum(sum.y, product.y)));
}

float extreme_fma(float a, float b, float c, bool to_odd) {
    float unit = unit_or_special(a) * unit_or_special(b);
    if (!is_finite_nonzero(unit) || !is_finite(c)) return is_zero(unit) && !is_zero(c) ? c : unit + c;

    int a_exponent, b_exponent, c_exponent;
    float p = unit * split_exponent(a, a_exponent), q = split_exponent(b, b_exponent);
    int exponent = a_exponent + b_exponent;
    float addend = 0.0;
    if (!is_zero(c)) {
        // A term far below the other's last bit only breaks ties, so it may be moved closer.
        addend = with_sign(split_exponent(c, c_exponent), c);
        exponent = max(exponent, c_exponent - 30);
        addend *= power_of_two(max(c_exponent - exponent, -60));
    }
    vec2 sum = emulated_fma(p, q, addend);
    return is_zero(sum.x) ? 0.0 : scale_once(sum, exponent, to_odd);
}

bool may_be_read_as_zero(float x) { return magnitude_bits(x) - 1u < 0x007FFFFFu; }

// Worst: 0.5 ULP.
float fma_f32(float a, float b, float c) {
    if (FUSED_FMA) {
        if (!may_be_read_as_zero(a) && !may_be_read_as_zero(b) && !may_be_read_as_zero(c)) return fma(a, b, c);
    } else if (has_moderate_size(a) && has_moderate_size(b) && has_moderate_size(a * b) && has_moderate_size(c)) {
        return emulated_fma(a, b, c).x;
    }
    return extreme_fma(a, b, c, false);
}

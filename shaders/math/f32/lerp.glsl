// Linear interpolation, for any weight. Its errors are in ULP of the largest of the ends and the result.
#include "math/f32/operators.glsl"
#include "math/f32/rescale.glsl"

// base + weight × (end - start), with the errors of all three steps added back at the end.
float compensated_lerp(float base, float start, float end, float weight) {
    vec2 span = exact_sum(end, -start);
    vec2 product = exact_product(weight, span.x);
    vec2 sum = exact_sum(base, product.x);
    return sum.x + (sum.y + fma(weight, span.y, product.y));
}

// Where an operand is infinite, the limit if there is one.
float limit_of_lerp(float start, float end, float weight) {
    if (is_finite(start) && is_finite(end)) {
        return equal_f32(start, end) ? NAN : less_f32(start, end) ? weight : -weight;
    }
    return (is_inf(start) ? (1.0 - weight) * start : 0.0) + (is_inf(end) ? unit_or_special(weight) * end : 0.0);
}

float extreme_lerp(float start, float end, float weight) {
    if (is_nan(start) || is_nan(end) || is_nan(weight)) return NAN;
    if (is_zero(weight) || weight == 1.0) return is_zero(weight) ? start : end;
    if (!is_finite(start) || !is_finite(end) || !is_finite(weight)) return limit_of_lerp(start, end, weight);
    if (equal_f32(start, end)) return start;

    // The weight is scaled to 1 and the larger end to 2^32, so that the lesser is still normal wherever it counts.
    int exponent, weight_exponent;
    float fraction = with_sign(split_exponent(weight, weight_exponent), weight);
    split_exponent(uintBitsToFloat(max(magnitude_bits(start), magnitude_bits(end))), exponent);
    exponent -= 32;
    float base = rescaled(start, -exponent - weight_exponent);
    if (abs(base) >= power_of_two(100)) return start;
    float scaled = compensated_lerp(base, rescaled(start, -exponent), rescaled(end, -exponent), fraction);
    return rescaled(scaled, exponent + weight_exponent);
}

// Worst: 0.75 ULP at (2.031251e-38, -1.7190628e-38, 0.23803918). Only subnormal results round twice.
float lerp_f32(float start, float end, float weight) {
    if (has_moderate_size(abs(start) + abs(end)) && has_moderate_size(weight)) {
        return weight == 1.0 ? end : compensated_lerp(start, start, end, weight);
    }
    return extreme_lerp(start, end, weight);
}

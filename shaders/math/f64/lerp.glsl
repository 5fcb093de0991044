// Linear interpolation, for any weight. Its errors are in ULP of the largest of the ends and the result.
#include "math/f64/operators.glsl"
#include "math/f64/rescale.glsl"

// base + weight × (end - start), with the errors of all three steps added back at the end.
f64 compensated_lerp(f64 base, f64 start, f64 end, f64 weight) {
    pair span = exact_sum(end, negate(start));
    pair product = exact_product(weight, span.high);
    pair sum = exact_sum(base, product.high);
    return add(sum.high, add(sum.low, mad(weight, span.low, product.low)));
}

// Where an operand is infinite, the limit if there is one.
f64 limit_of_lerp(f64 start, f64 end, f64 weight) {
    if (is_finite(start) && is_finite(end)) {
        return pick(equal_f64(start, end), NAN64, pick(less_f64(start, end), weight, negate(weight)));
    }
    f64 from_start = pick(is_inf(start), mul(sub(F64(1.0), weight), start), F64(0.0));
    return add(from_start, pick(is_inf(end), mul(unit_or_special(weight), end), F64(0.0)));
}

f64 extreme_lerp(f64 start, f64 end, f64 weight) {
    if (is_nan(start) || is_nan(end) || is_nan(weight)) return NAN64;
    if (is_zero(weight) || weight == F64(1.0)) return pick(is_zero(weight), start, end);
    if (!is_finite(start) || !is_finite(end) || !is_finite(weight)) return limit_of_lerp(start, end, weight);
    if (equal_f64(start, end)) return start;

    // The weight is scaled to 1 and the larger end to 2^64, so that the lesser is still normal wherever it counts.
    int exponent, weight_exponent;
    f64 fraction = with_sign(split_exponent(weight, weight_exponent), weight);
    split_exponent(pick(smaller(start, end), end, start), exponent);
    exponent -= 64;
    f64 base = rescaled(start, -exponent - weight_exponent);
    if (magnitude_high(base) >= F64(0x1p200).high) return start;
    f64 scaled = compensated_lerp(base, rescaled(start, -exponent), rescaled(end, -exponent), fraction);
    return rescaled(scaled, exponent + weight_exponent);
}

// Worst: 0.74 ULP at (1.416092486581974e-309, -1.8884278130410874e-308, 1.0501989526168205), a subnormal case.
f64 lerp_f64(f64 start, f64 end, f64 weight) {
    if (has_moderate_size(f64(0u, max(magnitude_high(start), magnitude_high(end)))) && has_moderate_size(weight)) {
        return pick(weight == F64(1.0), end, compensated_lerp(start, start, end, weight));
    }
    return extreme_lerp(start, end, weight);
}

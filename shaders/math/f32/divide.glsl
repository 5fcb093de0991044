// Division, correctly rounded whatever the device's own is.
#include "math/f32/rescale.glsl"

bool suit_division(float a, float b) { return all(bvec2(has_moderate_size(a), has_moderate_size(b))); }

// a / b to within 0.5 + 2^-18 ULP, for moderate operands: one Newton step from the built-in.
float close_quotient(float a, float b) {
    float inverse = 1.0 / b;
    float first = a * inverse;
    return fma(residual(first, b, a), inverse, first);
}

// The exact quotient lies between the close one and a neighbour. The residuals of both are exact, and the
// nearer has the smaller. There are no ties: a midpoint times b has more bits than a.
float nearest_quotient(float a, float b) {
    float close = close_quotient(a, b);
    float rest = residual(close, b, a);
    float other = places_away(close, (floatBitsToInt(rest) ^ floatBitsToInt(a)) >> 31 | 1);
    return abs(residual(other, b, a)) < abs(rest) ? other : close;
}

float extreme_quotient(float a, float b) {
    if (!is_finite_nonzero(a) || !is_finite_nonzero(b)) {
        float inverse = is_zero(b) ? INF : is_inf(b) ? 0.0 : unit_or_special(b);
        return unit_or_special(a) * with_sign(inverse, b);
    }
    int a_exponent, b_exponent;
    float n = split_exponent(a, a_exponent), d = split_exponent(b, b_exponent);
    float nearest = nearest_quotient(n, d);
    float result = scale_once(vec2(nearest, residual(nearest, d, n)), a_exponent - b_exponent, false);
    return signs_differ(a, b) ? negate(result) : result;
}

// Worst: 0.5 ULP.
float divide_f32(float a, float b) {
    if (is_rare(!suit_division(a, b))) return extreme_quotient(a, b);
    return nearest_quotient(a, b);
}

// part / whole for counts, to within 2.5 ULP, and 0 if there are none.
float share_f32(float part, float whole) { return part / max(whole, 1.0); }

// Division, correctly rounded whatever the device's own is.
#include "math/f64/rescale.glsl"

// For moderate operands. One Newton step comes within 0.501 ULP, so the exact quotient lies between that and a
// neighbour. The residuals of both are exact, and the nearer has the smaller. There are no ties: a midpoint
// times b has more bits than a.
f64 nearest_quotient(f64 a, f64 b) {
    f64 inverse = rough_reciprocal(b);
    f64 first = mul(a, inverse);
    f64 close = mad(residual(first, b, a), inverse, first);
    f64 rest = residual(close, b, a);
    f64 other = places_away(close, int(rest.high ^ a.high) >> 31 | 1);
    return pick(smaller(residual(other, b, a), rest), other, close);
}

f64 extreme_quotient(f64 a, f64 b) {
    if (!is_finite_nonzero(a) || !is_finite_nonzero(b)) {
        f64 inverse = pick(is_zero(b), INF64, pick(is_inf(b), F64(0.0), unit_or_special(b)));
        return mul(unit_or_special(a), with_sign(inverse, b));
    }
    int a_exponent, b_exponent;
    f64 n = split_exponent(a, a_exponent), d = split_exponent(b, b_exponent);
    f64 nearest = nearest_quotient(n, d);
    f64 result = scale_pair(pair(nearest, residual(nearest, d, n)), a_exponent - b_exponent);
    return pick(signs_differ(a, b), negate(result), result);
}

f64 native_divide(f64 a, f64 b) {
    if (has_moderate_size(a) && has_moderate_size(b)) return nearest_quotient(a, b);
    return extreme_quotient(a, b);
}

// Worst: 0.5 ULP.
f64 divide_f64(f64 a, f64 b) { return SOFTWARE_F64 ? software_divide(a, b) : native_divide(a, b); }

// Moving along the grid of floats: to a neighbour, or by a power of two. All are exact, subnormals included.
#include "math/f64/operators.glsl"
#include "math/f64/rescale.glsl"

f64 nextafter_f64(f64 x, f64 y) {
    if (!ordered(x, y)) return NAN64;
    if (equal_f64(x, y)) return y;
    if (is_zero(x)) return with_sign(f64(1u, 0u), y);
    return places_away(x, less_f64(x, y) != sign_bit(x) ? 1 : -1);
}

f64 ldexp_f64(f64 x, int n) { return rescaled(x, n); }

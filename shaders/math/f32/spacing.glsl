// Moving along the grid of floats: to a neighbour, or by a power of two. All are exact, subnormals included.
#include "math/f32/operators.glsl"
#include "math/f32/rescale.glsl"

// The neighbour of x toward y, neither of them NaN. All are the bits of a format that has its sign at the top of the
// word, and `unit` as its last place.
uint neighbour_bits(uint x, uint y, int unit) {
    int size = int(x & MAGNITUDE), goal = max(int(y ^ x & SIGN), 0);  // A y of the other sign pulls as zero does.
    return size == 0 ? y & SIGN | min(y & MAGNITUDE, uint(unit)) : x + uint(clamp(goal - size, -unit, unit));
}

float nextafter_f32(float x, float y) {
    return ordered(x, y) ? uintBitsToFloat(neighbour_bits(floatBitsToUint(x), floatBitsToUint(y), 1)) : NAN;
}

float ldexp_f32(float x, int n) {
    uint field = magnitude_bits(x) >> 23;
    bool stays_normal = max(field - 1u, field - 1u + uint(n)) < 254u;
    if (is_rare(!stays_normal)) return rescaled(x, n);
    return places_away(x, n << 23);
}

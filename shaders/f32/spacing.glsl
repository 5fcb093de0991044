// Moving along the grid of floats: to a neighbour, or by a power of two. All are exact, subnormals included.
#include "f32/operators.glsl"
#include "f32/rescale.glsl"

// The neighbour of x toward y, given and returned as the bits of a format whose sign bit is `sign`.
uint neighbour_bits(uint bits, uint sign, float x, float y) {
    if (is_zero(x)) return sign_bit(y) ? sign + 1u : 1u;
    return less_f32(x, y) != sign_bit(x) ? bits + 1u : bits - 1u;
}

float neighbour_unless_equal(float neighbour, float x, float y) {
    return !ordered(x, y) ? NAN : equal_f32(x, y) ? y : neighbour;
}

float nextafter_f32(float x, float y) {
    return neighbour_unless_equal(uintBitsToFloat(neighbour_bits(floatBitsToUint(x), SIGN, x, y)), x, y);
}

float ldexp_f32(float x, int n) { return rescaled(x, n); }

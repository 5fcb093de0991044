// The neighbours of a half.
#include "lib/cast.glsl"
#include "math/f32/spacing.glsl"

float nextafter_f16(float x, float y) {
    uint both = pack_f16(x, y);
    return ordered(x, y) ? unpack_f16(neighbour_bits(both << 16, both & 0xFFFF0000u, 1 << 16), 16) : NAN;
}

float nextafter_bf16(float x, float y) {
    uvec2 rounded = uvec2(bf16_in_upper_half(x), bf16_in_upper_half(y)) & 0xFFFF0000u;
    return ordered(x, y) ? uintBitsToFloat(neighbour_bits(rounded.x, rounded.y, 1 << 16)) : NAN;
}

// The neighbours of a half.
#include "dtypes/cast.glsl"
#include "f32/spacing.glsl"

float nextafter_f16(float x, float y) {
    x = round_to_f16(x), y = round_to_f16(y);
    return neighbour_unless_equal(f16_value(neighbour_bits(f16_bits(x), 0x8000u, x, y)), x, y);
}

float nextafter_bf16(float x, float y) {
    x = round_to_bf16(x), y = round_to_bf16(y);
    return neighbour_unless_equal(uintBitsToFloat(neighbour_bits(floatBitsToUint(x) >> 16, 0x8000u, x, y) << 16), x, y);
}

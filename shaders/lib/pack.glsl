// Moving elements between a buffer's words and registers. `unpack` takes the element that starts at bit `shift`
// of a word; `pack` takes all the elements of one.
#include "math/f32/primitives.glsl"

float f16_value(uint bits) {
    uint magnitude = (bits & 0x7FFFu) << 13;
    uint rebiased = magnitude + (magnitude >= 0x0F800000u ? 224u << 23 : 112u << 23);
    // A subnormal has no leading one: give it one, and subtract it again.
    float subnormal = uintBitsToFloat(magnitude + (113u << 23)) - 1.0 / 16384.0;
    return uintBitsToFloat((magnitude < 0x00800000u ? floatBitsToUint(subnormal) : rebiased) | (bits & 0x8000u) << 16);
}

uint f16_bits(float value) {
    uint bits = floatBitsToUint(value);
    uint magnitude = bits & MAGNITUDE;
    uint normal = min((magnitude - (112u << 23) + 0xFFFu + (magnitude >> 13 & 1u)) >> 13, 0x7C00u);
    // The last place of 0.5 is the least f16, so this addition does the rounding.
    uint subnormal = floatBitsToUint(uintBitsToFloat(magnitude) + 0.5) - floatBitsToUint(0.5);
    uint result = magnitude > INFINITY_BITS ? 0x7E00u : magnitude < 113u << 23 ? subnormal : normal;
    return result | bits >> 16 & 0x8000u;
}

// Rounding to bf16 could carry a NaN's payload into its sign, or cut it down to an infinity. This NaN has none.
float quieted(float value) { return is_nan(value) ? with_sign(NAN, value) : value; }

// Rounds a quieted value. The nearest bf16 is the upper half of the result; the lower half is left over.
uint bf16_in_upper_half(float value) {
    uint bits = floatBitsToUint(value);
    return (bits & 0x17FFFu) == 0u ? bits : bits + 0x8000u;  // A tie above an even number rounds down.
}

bool unpack_bool(uint word, int shift) { return (word & 0xFFu << shift) != 0u; }
uint unpack_u8(uint word, int shift) { return bitfieldExtract(word, shift, 8); }
uint unpack_i8(uint word, int shift) { return uint(bitfieldExtract(int(word), shift, 8)); }
uint unpack_u16(uint word, int shift) { return bitfieldExtract(word, shift, 16); }
uint unpack_i16(uint word, int shift) { return uint(bitfieldExtract(int(word), shift, 16)); }
uint unpack_u32(uint word, int shift) { return word; }
uint unpack_i32(uint word, int shift) { return word; }
float unpack_f32(uint word, int shift) { return uintBitsToFloat(word); }
float unpack_bf16(uint word, int shift) { return uintBitsToFloat(shift == 0 ? word << 16 : word & 0xFFFF0000u); }
uvec2 unpack_u64(uint low, uint high) { return uvec2(low, high); }
uvec2 unpack_i64(uint low, uint high) { return uvec2(low, high); }
f64 unpack_f64(uint low, uint high) { return f64(low, high); }

float unpack_f16(uint word, int shift) {
    if (!EXACT_HALF) return f16_value(word >> shift);
    float value = shift == 0 ? unpackHalf2x16(word).x : unpackHalf2x16(word).y;
    return SIGN_OF_NAN_MATTERS ? with_sign(value, uintBitsToFloat(word << 16 - shift)) : value;
}

uint pack_f16(float a, float b) {
    if (!EXACT_HALF) return f16_bits(a) | f16_bits(b) << 16;
    uint signs = floatBitsToUint(a) >> 16 & 0x8000u | floatBitsToUint(b) & SIGN;
    return SIGN_OF_NAN_MATTERS ? packHalf2x16(vec2(a, b)) & 0x7FFF7FFFu | signs : packHalf2x16(vec2(a, b));
}

uint pack_u8(uint a, uint b, uint c, uint d) { return a | b << 8 | c << 16 | d << 24; }
uint pack_i8(uint a, uint b, uint c, uint d) { return pack_u8(a & 0xFFu, b & 0xFFu, c & 0xFFu, d); }
uint pack_bool(bool a, bool b, bool c, bool d) { return pack_u8(uint(a), uint(b), uint(c), uint(d)); }
uint pack_u16(uint a, uint b) { return a | b << 16; }
uint pack_i16(uint a, uint b) { return a & 0xFFFFu | b << 16; }
uint pack_quiet_bf16(float a, float b) { return bf16_in_upper_half(a) >> 16 | bf16_in_upper_half(b) & 0xFFFF0000u; }
uint pack_bf16(float a, float b) { return pack_quiet_bf16(quieted(a), quieted(b)); }
uint pack_u32(uint a) { return a; }
uint pack_i32(uint a) { return a; }
uint pack_f32(float a) { return floatBitsToUint(a); }
uvec2 pack_u64(uvec2 a) { return a; }
uvec2 pack_i64(uvec2 a) { return a; }
uvec2 pack_f64(f64 a) { return uvec2(a.low, a.high); }

// Casts between the 32- and 64-bit types, on which krnl/_codegen/function.py builds all the others.
// They work on bits wherever a device could round otherwise or flush a subnormal, and need no feature.
//
// A cast to a half goes through an `odd_f32`: truncated, with its last bit set if anything was lost.
// Rounding that again gives what a single rounding would.
#include "lib/pack.glsl"
#include "math/int64/words.glsl"

// Not packHalf2x16: compilers remove a round trip through it.
float round_to_f16(float value) { return f16_value(f16_bits(value)); }
float round_to_bf16(float value) { return uintBitsToFloat(bf16_in_upper_half(quieted(value)) & 0xFFFF0000u); }

// ---- Integer to integer

uint u32_from_u64(uvec2 value) { return value.x; }
uint u32_from_i64(uvec2 value) { return value.x; }
uint i32_from_u64(uvec2 value) { return value.x; }
uint i32_from_i64(uvec2 value) { return value.x; }
uvec2 u64_from_u32(uint value) { return uvec2(value, 0u); }
uvec2 i64_from_u32(uint value) { return uvec2(value, 0u); }
uvec2 i64_from_i32(uint value) { return uvec2(value, uint(int(value) >> 31)); }
uvec2 u64_from_i32(uint value) { return i64_from_i32(value); }

// ---- To f32

// The f32 of significand × 2^(exponent - 31). The significand has its top bit set, and its lowest
// too if bits were dropped below it.
float compose_single(uint sign, int exponent, uint significand, bool to_odd) {
    int dropped = 8 + max(-126 - exponent, 0);
    uint kept = dropped < 32 ? significand >> dropped : 0u;
    uint rest = dropped <= 32 ? significand << (32 - dropped) : 1u;
    kept = to_odd ? kept | uint(rest != 0u) : kept + uint((rest | kept & 1u) > SIGN);
    // The leading one adds itself to the exponent field, and so does a carry.
    uint magnitude = (uint(max(exponent + 126, 0)) << 23) + kept;
    return uintBitsToFloat(sign | (exponent > 127 ? INFINITY_BITS : magnitude));
}

float single_from_integer(uint sign, uvec2 magnitude, bool to_odd) {
    int top = top_bit64(magnitude);
    uvec2 aligned = shift_left64(magnitude, 63 - max(top, 0));
    return top < 0 ? 0.0 : compose_single(sign, top, aligned.y | uint(aligned.x != 0u), to_odd);
}

float single_from_double(f64 value, bool to_odd) {
    uint sign = value.high & SIGN;
    uint magnitude = value.high & MAGNITUDE | uint(value.low != 0u);
    if (magnitude == 0u) return uintBitsToFloat(sign);
    if (magnitude > 0x7FF00000u) return uintBitsToFloat(sign | 0x7FC00000u);
    uint significand = SIGN | value.high << 11 | value.low >> 21 | uint(value.low << 11 != 0u);
    return compose_single(sign, int(magnitude >> 20) - 1023, significand, to_odd);
}

// Both halves convert exactly, which leaves one rounding, in the addition.
float f32_from_u32(uint value) { return fma(float(value >> 16), 65536.0, float(value & 0xFFFFu)); }
float f32_from_i32(uint value) { return fma(float(int(value) >> 16), 65536.0, float(value & 0xFFFFu)); }
float f32_from_u64(uvec2 value) { return single_from_integer(0u, value, false); }
float f32_from_i64(uvec2 value) { return single_from_integer(value.y & SIGN, magnitude64(value), false); }
float f32_from_f64(f64 value) { return single_from_double(value, false); }

// From 2^24 on, a half keeps none of the last 8 bits, so one sticky bit can stand for them.
float odd_f32_from_u32(uint value) {
    return float(value < 1u << 24 ? value : (value | (value & 0xFFu) + 0xFFu) & ~0xFFu);
}
float odd_f32_from_i32(uint value) {
    return uintBitsToFloat(value & SIGN | floatBitsToUint(odd_f32_from_u32(int(value) < 0 ? 0u - value : value)));
}
float odd_f32_from_u64(uvec2 value) { return single_from_integer(0u, value, true); }
float odd_f32_from_i64(uvec2 value) { return single_from_integer(value.y & SIGN, magnitude64(value), true); }
float odd_f32_from_f64(f64 value) { return single_from_double(value, true); }

// ---- To f64

// The f64 of magnitude × 2^scale, which must be zero or normal.
f64 double_from_integer(uint sign, uvec2 magnitude, int scale) {
    int top = top_bit64(magnitude);
    uvec2 aligned = shift_left64(magnitude, 63 - max(top, 0));
    uvec2 kept = shift_right64(aligned, 11);
    kept = add64(kept, uvec2(uint((aligned.x << 21 | kept.x & 1u) > SIGN), uint(top + scale + 1022) << 20));
    return f64(kept.x, sign | (top < 0 ? 0u : kept.y));
}

f64 f64_from_u64(uvec2 value) { return double_from_integer(0u, value, 0); }
f64 f64_from_i64(uvec2 value) { return double_from_integer(value.y & SIGN, magnitude64(value), 0); }
f64 f64_from_u32(uint value) { return f64_from_u64(u64_from_u32(value)); }
f64 f64_from_i32(uint value) {
    return double_from_integer(value & SIGN, uvec2(int(value) < 0 ? 0u - value : value, 0u), 0);
}

f64 f64_from_f32(float value) {
    uint bits = floatBitsToUint(value);
    uint magnitude = bits & MAGNITUDE;
    if (magnitude < 0x00800000u) return double_from_integer(bits & SIGN, uvec2(magnitude, 0u), -149);
    uint rebias = magnitude >= INFINITY_BITS ? 0x70000000u : 0x38000000u;
    uint quiet = magnitude > INFINITY_BITS ? 0x00080000u : 0u;
    return f64(bits << 29, bits & SIGN | (magnitude >> 3) + rebias | quiet);
}

// ---- Float to integer: truncate and saturate; NaN gives 0

uint u32_from_f32(float value) {
    uint bits = floatBitsToUint(value);
    // As unsigned bits, negatives and NaNs all lie above infinity.
    return bits < 0x4F800000u ? uint(value) : bits <= INFINITY_BITS ? ~0u : 0u;
}

uint i32_from_f32(float value) {
    uint bits = floatBitsToUint(value);
    uint magnitude = bits & MAGNITUDE;
    return magnitude < 0x4F000000u ? uint(int(value)) : magnitude <= INFINITY_BITS ? MAGNITUDE + (bits >> 31) : 0u;
}

// |value|, truncated, and saturated at 2^64 - 1.
uvec2 whole_magnitude(f64 value) {
    uint magnitude = value.high & MAGNITUDE | uint(value.low != 0u);
    int exponent = int(magnitude >> 20) - 1023;
    if (exponent < 0 || magnitude > 0x7FF00000u) return uvec2(0u);
    if (exponent > 63) return uvec2(~0u);
    return shift_right64(uvec2(value.low << 11, SIGN | value.high << 11 | value.low >> 21), 63 - exponent);
}

uvec2 u64_from_f64(f64 value) { return value.high >= SIGN ? uvec2(0u) : whole_magnitude(value); }

uvec2 i64_from_f64(f64 value) {
    uvec2 magnitude = whole_magnitude(value);
    if (value.high >= SIGN) return magnitude.y >= SIGN ? uvec2(0u, SIGN) : negate64(magnitude);
    return magnitude.y >= SIGN ? uvec2(~0u, MAGNITUDE) : magnitude;
}

uint u32_from_f64(f64 value) {
    uvec2 wide = u64_from_f64(value);
    return wide.y != 0u ? ~0u : wide.x;
}

uint i32_from_f64(f64 value) {
    uvec2 magnitude = whole_magnitude(value);
    uint narrow = min(magnitude.y != 0u ? ~0u : magnitude.x, MAGNITUDE + (value.high >> 31));
    return value.high >= SIGN ? 0u - narrow : narrow;
}

uvec2 u64_from_f32(float value) { return u64_from_f64(f64_from_f32(value)); }
uvec2 i64_from_f32(float value) { return i64_from_f64(f64_from_f32(value)); }

uint saturate_unsigned(uint value, int width) { return min(value, (1u << width) - 1u); }
uint saturate_signed(uint value, int width) {
    return uint(clamp(int(value), -(1 << (width - 1)), (1 << (width - 1)) - 1));
}

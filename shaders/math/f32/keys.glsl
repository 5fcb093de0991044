// Unsigned integers that lie in the order of floats, with every NaN at the top.
#include "math/f32/primitives.glsl"

// The NaNs with a sign would lie below -inf. Subtracting their number wraps them around, and makes -inf 0.
const uint NEGATIVE_NANS = 0x007FFFFFu;

uint to_key_f32(float x) { return (floatBitsToUint(x) ^ (uint(floatBitsToInt(x) >> 31) | SIGN)) - NEGATIVE_NANS; }

float from_key_u32(uint key) {
    key += NEGATIVE_NANS;
    return uintBitsToFloat(key >= SIGN ? key ^ SIGN : ~key);
}

// Here both zeros have one key, and so have all NaNs.
uint tying_key_f32(float x) {
    uint size = min(magnitude_bits(x), INFINITY_BITS + 1u);
    return floatBitsToInt(x) <= int(SIGN | INFINITY_BITS) ? SIGN - size : SIGN + size;
}

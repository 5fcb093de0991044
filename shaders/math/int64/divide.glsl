// Quotients and remainders of 64-bit integers, as in NumPy: a divisor of 0 gives 0, and MIN // -1 wraps.
#include "math/int64/words.glsl"

const float WORD_RADIX = 4294967296.0;

// Within 2^-22 of a, however the device rounds its conversions.
float rough_float64(uvec2 a) { return fma(float(a.y), WORD_RADIX, float(a.x)); }

// a = result × b + rest. Each step takes off a multiple of b that f32 arithmetic estimates to 19 bits, so small
// quotients need one or two steps, and none needs more than five.
uvec2 long_division64(uvec2 a, uvec2 b, out uvec2 rest) {
    uvec2 whole = uvec2(0u);
    rest = uvec2(0u);
    if (b == uvec2(0u)) return whole;
    // Too small by more than all the errors, so that the rest never turns negative.
    float inverse = (1.0 - 1.0 / 1048576.0) / rough_float64(b);
    rest = a;
    while (!below64(rest, b)) {
        float estimate = max(rough_float64(rest) * inverse, 1.0);
        uint high = uint(estimate * (1.0 / WORD_RADIX));
        uvec2 part = uvec2(uint(fma(float(high), -WORD_RADIX, estimate)), high);
        whole = add64(whole, part);
        rest = subtract64(rest, multiply64(part, b));
    }
    return whole;
}

uvec2 floor_divide_u64(uvec2 a, uvec2 b) {
    uvec2 rest;
    return long_division64(a, b, rest);
}

uvec2 fmod_u64(uvec2 a, uvec2 b) {
    uvec2 rest;
    long_division64(a, b, rest);
    return rest;
}

uvec2 remainder_u64(uvec2 a, uvec2 b) { return fmod_u64(a, b); }

// With the sign of a.
uvec2 fmod_i64(uvec2 a, uvec2 b) {
    uvec2 rest = fmod_u64(magnitude64(a), magnitude64(b));
    return is_negative64(a) ? negate64(rest) : rest;
}

// With the sign of b.
uvec2 remainder_i64(uvec2 a, uvec2 b) {
    uvec2 rest = fmod_i64(a, b);
    return rest != uvec2(0u) && is_negative64(a ^ b) ? add64(rest, b) : rest;
}

uvec2 floor_divide_i64(uvec2 a, uvec2 b) {
    uvec2 rest, whole = long_division64(magnitude64(a), magnitude64(b), rest);
    if (!is_negative64(a ^ b)) return whole;
    return rest == uvec2(0u) ? negate64(whole) : ~whole;  // ~n is -n - 1.
}

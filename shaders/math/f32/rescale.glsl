// For arithmetic that is right over the whole range. Operands of moderate size are used as they are; the rest
// are split into significands and exponents, and the result is put together by bits, so nothing is flushed.
#include "lib/cast.glsl"
#include "math/f32/primitives.glsl"

// A product or quotient of two such numbers is far from overflow and underflow.
bool has_moderate_size(float x) { return abs(x) >= power_of_two(-48) && abs(x) < power_of_two(48); }

bool is_finite_nonzero(float x) { return magnitude_bits(x) - 1u < INFINITY_BITS - 1u; }
bool signs_differ(float a, float b) { return sign_bit(a) != sign_bit(b); }

// ±1 for a finite x other than zero: all that matters of it next to a zero, an infinity or NaN.
float unit_or_special(float x) { return is_finite_nonzero(x) ? with_sign(1.0, x) : x; }

// The number so many places further from zero.
float places_away(float x, int places) { return intBitsToFloat(floatBitsToInt(x) + places); }

// (x.x + x.y) × 2^n with one rounding, for any n. x.x is normal, and is the sum rounded; of x.y only the sign counts.
float scale_once(vec2 x, int n, bool to_odd) {
    uint bits = floatBitsToUint(x.x);
    uint side = is_zero(x.y) ? 0u : signs_differ(x.x, x.y) ? ~0u : 1u;
    return compose_single(bits & SIGN, int(magnitude_bits(x.x) >> 23) - 127 + n, (SIGN | bits << 8) + side, to_odd);
}

// x × 2^n, for any x and n.
float rescaled(float x, int n) {
    if (!is_finite_nonzero(x)) return x;
    int exponent;
    float significand = with_sign(split_exponent(x, exponent), x);
    return scale_once(vec2(significand, 0.0), exponent + n, false);
}

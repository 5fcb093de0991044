// Signs, classes and rounding to whole numbers. All are exact, and read subnormals at their value.
#include "math/f32/primitives.glsl"

float abs_f32(float x) { return magnitude(x); }
float copysign_f32(float x, float sign) { return with_sign(x, sign); }
bool signbit_f32(float x) { return sign_bit(x); }
bool isnan_f32(float x) { return is_nan(x); }
bool isinf_f32(float x) { return is_inf(x); }
bool isfinite_f32(float x) { return is_finite(x); }

// From here on every f32 is whole. Below, adding it rounds to nearest even.
const float ALL_WHOLE = 8388608.0;

bool may_have_fraction(float x) { return magnitude_bits(x) < floatBitsToUint(ALL_WHOLE); }

float round_f32(float x) {
    return may_have_fraction(x) ? with_sign((abs(x) + ALL_WHOLE) - ALL_WHOLE, x) : x;
}

float trunc_f32(float x) {
    return may_have_fraction(x) ? with_sign(trunc(x), x) : x;
}

float floor_f32(float x) {
    float whole = trunc_f32(x);
    return sign_bit(x) && floatBitsToUint(whole) != floatBitsToUint(x) ? whole - 1.0 : whole;
}

float ceil_f32(float x) { return negate(floor_f32(negate(x))); }

float frac_f32(float x) {
    // Below 1 the result is x itself, but subtracting could flush it.
    if (magnitude_bits(x) < floatBitsToUint(1.0)) return is_zero(x) ? 0.0 : x;
    return is_finite(x) ? x - trunc_f32(x) : NAN;
}

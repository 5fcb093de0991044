// The exponential family, to the 18 bits that f16 and bf16 need.
#include "f32/primitives.glsl"
#include "fits/f32_exp.glsl"

float exp_half(float x) {
    x = x < -100.0 ? -100.0 : x > 90.0 ? 90.0 : x;
    // The square root first, so that the built-in never has to give a subnormal or an infinity.
    float root = exp2(x * (0.5 * LOG2_E));
    return is_nan(x) ? x : root * root;
}

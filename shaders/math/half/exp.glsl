// The exponential family, to the 18 bits that f16 and bf16 need.
#include "math/f32/primitives.glsl"
#include "math/f32/fits/exp.glsl"
#include "math/half/fits/exp.glsl"

// The built-in, whose promise is worth 0.005 ULP of either half type.
// Worst: 0.5002 ULP at -0.11468506, in f16.
float exp2_half(float x) {
    if (!is_rare(!(abs(x) < 126.0))) return exp2(x);  // In this order, NVIDIA makes less of the branch.
    // The square root first, so that the built-in never has to give a subnormal or an infinity.
    float root = exp2(0.5 * clamp(x, -160.0, 160.0));
    return is_nan(x) ? x : root * root;
}

// Worst: 0.5003 ULP at -0.04724121, in f16.
float exp_half(float x) { return exp2_half(x * LOG2_E); }

// A polynomial for |x| < 1/4, where the subtraction would cancel.
// Worst: 0.5002 ULP at 31.125, in bf16.
float expm1_half(float x) {
    float near = x * expm1_near_zero(x), far = exp_half(x) - 1.0;
    return abs(x) < 0.25 ? near : far;
}

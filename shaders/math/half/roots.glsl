// Square roots, cube roots and hypot, to the bits that f16 and bf16 need.
#include "math/f32/roots.glsl"

// The root of an f16 is more than 0.5 + 2^-13 ULP of an f32 from any midpoint, so one Newton step is enough.
// Worst: 0.5 ULP.
float sqrt_f16(float x) {
    if (is_rare(!suits_square_root(x))) return extreme_square_root(x);
    return close_square_root(vec2(x, -0.0));
}

// The root of a bf16 is more than 32 ULP of an f32 from any midpoint, so the built-in is enough.
// Worst: 0.5 ULP.
float sqrt_bf16(float x) {
    if (is_rare(!suits_square_root(x))) return extreme_square_root(x);
    return x * inversesqrt(x);
}

// Worst: 0.4996 ULP at 6.0976e-5 in f16.
float rsqrt_half(float x) {
    if (is_rare(!suits_square_root(x))) return extreme_inverse_root(x);
    return inversesqrt(x);
}

// The built-ins promise 2^-17.9 over the range of f16, and 2^-17 for any moderate x.
// Worst: 0.5001 ULP at 2.3758e-4 in f16.
float cbrt_half(float x) {
    if (has_moderate_size(x)) return with_sign(exp2(log2(abs(x)) * CUBE_ROOT_POWER), x);
    return extreme_cube_root(x);
}

// Worst: 0.5002 ULP at (0.014122, 0.006256) in f16.
float hypot_half(float x, float y) {
    float sum = fma(x, x, y * y);
    if (suits_square_root(sum)) return sum * inversesqrt(sum);
    return hypot_f32(x, y);
}

// Sine, cosine and tangent, to the 18 bits that f16 and bf16 need. Large angles and NaN go the way of f32.
#include "math/f32/trig.glsl"
#include "math/half/fits/trig.glsl"

// x - n·unit·π/2, where the unit is 1 or 2.
float minus_quadrants(float x, float n, float unit) {
    return fma(-n, unit * QUADRANT_3, residual(n, unit * QUADRANT_2, residual(n, unit * QUADRANT_1, x)));
}

// sin(r + n·π) for |r| <= 1.596, where `sum` is n + ROUNDER.
float sin_in_semicircle(float r, float sum) {
    float square = r * r;
    return flip_by_top_bit(r * fma(square, short_sin_tail(square), 1.0), floatBitsToUint(sum) << 31);
}

// x = r + n·π, so that one polynomial serves.
// Worst: 0.502 ULP at 790.0, in f16.
float sin_half(float x) {
    if (!(abs(x) < LARGE_ANGLE)) return sin_f32(x);
    float sum = fma(x, 0.5 * QUADRANTS_PER_RADIAN, ROUNDER);
    return sin_in_semicircle(minus_quadrants(x, sum - ROUNDER, 2.0), sum);
}

// x + π/2 = r + n·π.
// Worst: 0.502 ULP at 3.5585938, in f16.
float cos_half(float x) {
    if (!(abs(x) < LARGE_ANGLE)) return cos_f32(x);
    float sum = fma(x, 0.5 * QUADRANTS_PER_RADIAN, 0.5) + ROUNDER;
    return sin_in_semicircle(minus_quadrants(x, (sum - ROUNDER) - 0.5, 2.0), sum);
}

// x = r + n·π/2. Then tan r by a polynomial, or for an odd n, -1 / tan r.
// Worst: 0.508 ULP at 0.2376709, in f16.
float tan_half(float x) {
    if (!(abs(x) < LARGE_ANGLE)) return tan_f32(x);
    float sum = fma(x, QUADRANTS_PER_RADIAN, ROUNDER);
    float r = minus_quadrants(x, sum - ROUNDER, 1.0), square = r * r;
    float tangent = r * fma(square, short_tan_tail(square), 1.0), turned = -1.0 / tangent;
    return (floatBitsToUint(sum) & 1u) == 0u ? tangent : turned;
}

// The inverses of sine, cosine and tangent, to the 18 bits that f16 and bf16 need. Each finds the sine and the cosine
// of an angle θ in [-π/2, π/2]. Then θ is its sine times a polynomial in its cosine, with nothing to choose.
#include "math/f32/inverse_trig.glsl"
#include "math/half/fits/inverse_trig.glsl"

// The sine is x, and the cosine √(1 - x²).
// Worst: 0.502 ULP at 0.04498291, in f16.
float asin_half(float x) {
    if (!(abs(x) < 1.0)) return asin_at_edge(x);
    return x * angle_over_sine(sqrt(fma(-x, x, 1.0)));
}

// acos |x|, or π minus that. The square of the sine is a product, which does not cancel.
// Worst: 0.504 ULP at -2.3841858e-07, in f16.
float acos_half(float x) {
    float a = abs(x), gap = 1.0 - a;
    if (!(a < 1.0)) return RIGHT_ANGLE - asin_at_edge(x);
    float angle = sqrt(fma(gap, a, gap)) * angle_over_sine(a);
    return x < 0.0 ? 2.0 * RIGHT_ANGLE - angle : angle;
}

// The cosine is 1 / √(1 + x²).
// Worst: 0.504 ULP at 0.0284729, in f16.
float atan_half(float x) {
    if (!(abs(x) < 1e15)) return is_nan(x) ? x : with_sign(RIGHT_ANGLE, x);
    float cosine = inversesqrt(fma(x, x, 1.0));
    return x * (cosine * angle_over_sine(cosine));
}

// The angle of (|x|, y), or ±π minus that. Where anything could overflow or underflow, this goes the way of f32.
// Worst: 0.505 ULP at (-8.9765625, 6.8398438), in f16.
float atan2_half(float y, float x) {
    float square = fma(x, x, y * y);
    if (!(square < 1e30 && abs(y) > 1e-15)) return atan2_f32(y, x);
    float inverse = inversesqrt(square);
    float angle = y * inverse * angle_over_sine(abs(x) * inverse);
    return x < 0.0 ? with_sign(2.0 * RIGHT_ANGLE, y) - angle : angle;
}

// The error functions, and gelu. Φ is the normal distribution function: Φ(x) = erfc(-x / √2) / 2.
#include "math/f32/exp.glsl"
#include "math/f32/log.glsl"
#include "math/f32/fits/erf.glsl"

// erf x = 2x / √π. By bits, since a subnormal can have a normal result.
float erf_tiny(float x) {
    if (is_zero(x)) return x;
    int exponent;
    float fraction = split_exponent(x, exponent);
    return with_sign(scale(fma(fraction, erf_near(0.0), fraction), exponent), x);
}

// An odd polynomial below 0.875, and then 1 - e^polynomial, which rounds to 1 from 4 on.
// Worst: 1.10 ULP at 0.8743661.
float erf_f32(float x) {
    float a = abs(x);
    if (a < 1e-30) return erf_tiny(x);
    int n;
    float growth = expm1_reduced(reduce_by_ln2(erf_far(min(a, 4.0) - ERF_SPLIT), n));
    float far = fma(1.0 + growth, -power_of_two(n), 1.0);
    return a >= ERF_SPLIT ? with_sign(far, x) : fma(x, erf_near(x * x), x);
}

// 2Φ(-a) = e^(-a²/2) / (1 + a + a·bend), where the bend stays within ±0.21, so that its errors count for little.
// For a in [0, GELU_END], this gives the bend and roughly the inverse of that divisor. Callers find the inverse's
// relative error, and add it to the exponent.
float normal_inverse(float a, out float bend) {
    bend = normal_bend(fma(1.0 / (a + 4.0), -8.0, 1.0));
    return 1.0 / fma(a, bend, a + 1.0);
}

// factor × e^(high + low) × 2^64, for a high part in [-130, 0]. The lift keeps it from underflowing early.
float normal_lifted(float factor, float high, float low) {
    int n;
    vec2 r = reduce_by_ln2(high, n);
    return fma(factor, expm1_reduced(vec2(r.x, r.y + low)), factor) * power_of_two(n + 64);
}

const float NORMAL_UNLIFT = 1.0 / 4294967296.0 / 4294967296.0;

// x·Φ(-|x|) for x < 0, and otherwise x·(1 - Φ(-x)).
// Worst: 2.62 ULP at 0.059380278.
float gelu_f32(float x) {
    float a = min(abs(x), GELU_END), bend;
    float inverse = normal_inverse(a, bend);
    // The shortfall is taken from the rounded ratio, and so makes up for most of that rounding too.
    float ratio = a * inverse;
    float shortfall = fma(-ratio, bend, (1.0 - inverse) - ratio);
    vec2 exponent = exact_product(-0.5 * a, a);
    float tail = normal_lifted(x < 0.0 ? ratio : inverse, exponent.x, exponent.y + shortfall);
    return x < 0.0 ? tail * (-0.5 * NORMAL_UNLIFT) : x * fma(tail, -0.5 * NORMAL_UNLIFT, 1.0);
}

// 2Φ(-√2·|x|), or 2 minus that for x < 0. It has underflowed by 10.25.
// Worst: 2.49 ULP at 7.0360265.
float erfc_f32(float x) {
    float size = abs(x) > 10.25 ? 10.25 : magnitude(x), bend;
    vec2 a = exact_product(size, ERFC_ROOT_2_1);
    float inverse = normal_inverse(a.x, bend);
    float rest = fma(a.x, bend, fma(size, ERFC_ROOT_2_2, a.y));
    float shortfall = fma(-inverse, rest, residual(inverse, a.x, 1.0 - inverse));
    vec2 exponent = exact_product(-size, size);
    float tail = normal_lifted(inverse, exponent.x, exponent.y + shortfall) * NORMAL_UNLIFT;
    return x < 0.0 ? 2.0 - tail : tail;
}

// x times a polynomial in w = -ln(1 - x²), or in its square root for w > 6.25, which is |x| > 0.999.
// Worst: 2.38 ULP at 0.034049116.
float erfinv_f32(float x) {
    int n;
    float gap = residual(x, x, 1.0);
    float f = reduce_by_two(gap, n);
    vec2 logarithm = log_reduced(f, n);
    if (gap > 0.001931) return x * erfinv_body((-2.0 - logarithm.x) - logarithm.y);

    if (!(gap > 0.0)) return gap == 0.0 ? with_sign(INF, x) : NAN;
    vec2 root = square_root(ordered_sum(-logarithm.x, -logarithm.y));
    return x * (root.x + (root.y + erfinv_tail(root.x - 3.0)));
}

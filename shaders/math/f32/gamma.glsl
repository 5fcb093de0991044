// lgamma and digamma. Both have a polynomial on [1, 3] with the roots factored out, step up to it from below, and
// use Stirling's series above. Negative x is reflected.
#include "math/f32/log.glsl"
#include "math/f32/fits/gamma.glsl"

// Whether x is in [2^-60, 2^126), where 1 / x is safe to take and to refine.
bool gamma_in_range(float x) { return floatBitsToUint(x) - (67u << 23) < 186u << 23; }

// ln x as a sum, for a normal x > 0.
vec2 gamma_log(float x) {
    int n;
    float f = reduce_by_two(x, n);
    return log_reduced(f, n);
}

// a minus the nearest whole number, for a >= 0. From 2^23 on, every float is whole.
float gamma_fraction(float a) { return a < 8388608.0 ? a - ((a + 8388608.0) - 8388608.0) : 0.0; }

// Below 1, lgamma(x) = lgamma(x + 1) - ln x. So too at 1, which then gives +0.
float lgamma_positive(float x) {
    vec2 logarithm = gamma_log(x);
    bool stepped = x <= 1.0;
    float from_one = stepped ? x : x - 1.0, from_two = from_one - 1.0;
    float roots = from_one * from_two, factor = lgamma_near(from_two);
    float near = stepped ? fma(roots, factor, -logarithm.x) - logarithm.y : roots * factor;

    float inverse = 1.0 / x;
    float series = fma(inverse, lgamma_far(inverse * inverse), STIRLING_BASE);
    float far = fma(x - 0.5, (logarithm.x - 1.0) + logarithm.y, series);
    return x < 3.0 ? near : far;
}

// lgamma(-a), for an a in range.
float lgamma_negative(float a) {
    if (a > 16.0) {
        float r = gamma_fraction(a);
        if (r == 0.0) return INF;
        return -log_f32(abs(a * r * lgamma_sinc(r * r))) - lgamma_positive(a);
    }
    // The reflection's two terms would cancel here, so step up to [1, 2] by Γ(x) = Γ(x + 1) / x. A pole takes ln 0.
    float product = 1.0;
    for (; a > 1.0; a -= 1.0) product *= a;
    float roots = a * (1.0 - a);
    return -fma(roots, lgamma_near(-a), log_f32(product * roots));
}

// Worst: 2.32 ULP at 1.1269178.
// For x < 0, in ULP of max(|result|, 1): 2.75 at -17.988573.
float lgamma_f32(float x) {
    if (gamma_in_range(x)) return lgamma_positive(x);
    float a = magnitude(x);
    if (gamma_in_range(a)) return lgamma_negative(a);
    return a >= 1.0 ? INF : -log_f32(a);
}

// 1 / x as a sum, for |x| in range.
vec2 digamma_inverse(float x) {
    float inverse = 1.0 / x;
    return vec2(inverse, residual(inverse, x, 1.0) * inverse);
}

// digamma(x) as a sum, so that the reflection can cancel its high part. Below 1, it is digamma(x + 1) - 1 / x.
vec2 digamma_positive(float x) {
    vec2 inverse = digamma_inverse(x);
    bool stepped = x < 1.0;
    float from_two = x - (stepped ? 1.0 : 2.0);
    float factor = digamma_near(from_two);
    float near = fma(from_two + DIGAMMA_GAP_1, factor, stepped ? -inverse.y : DIGAMMA_GAP_2 * factor);

    vec2 logarithm = gamma_log(x);
    float series = fma(inverse.x, digamma_far(inverse.x * inverse.x), -0.5);
    vec2 far = vec2(logarithm.x, fma(inverse.x, series, logarithm.y));
    return x < 3.0 ? vec2(stepped ? -inverse.x : 0.0, near) : far;
}

// digamma(-a) = digamma(a) + 1 / a + π cot(πa), for an a in range.
float digamma_negative(float a) {
    float r = gamma_fraction(a);
    if (r == 0.0) return NAN;
    vec2 reflected = digamma_positive(a), inverse = digamma_inverse(a), pole = digamma_inverse(r);
    float low = fma(r, digamma_cotangent(r * r), (reflected.y + pole.y) + inverse.y);
    return ((reflected.x + pole.x) + inverse.x) + low;
}

// Worst: 2.31 ULP at 1.0538563.
// For x < 0, in ULP of max(|result|, 1): 4.25 at -0.5003292.
float digamma_f32(float x) {
    if (gamma_in_range(x)) {
        vec2 sum = digamma_positive(x);
        return sum.x + sum.y;
    }
    float a = magnitude(x);
    if (gamma_in_range(a)) return digamma_negative(a);
    // ln x for a huge x, which is also NaN for a negative one, and -1 / x for a tiny one.
    if (!(a < 1.0)) return log_f32(x);
    if (is_zero(x)) return with_sign(INF, negate(x));
    int exponent;
    vec2 inverse = digamma_inverse(split_exponent(x, exponent));
    return with_sign(scale(inverse.x + inverse.y, -exponent), negate(x));
}

// lgamma and digamma, to the 18 bits that f16 needs and the 15 that bf16 does. With its roots factored out, each
// is one polynomial in log2 x on [2^-7, 16). Stirling's series takes over above, and the f32 routine elsewhere.
#include "math/f32/gamma.glsl"
#include "math/half/fits/gamma.glsl"

// Whether x is in [2^-7, 16).
bool gamma_is_moderate(float x) { return floatBitsToUint(x) - (120u << 23) < 11u << 23; }

// Whether x is in [16, 2^126).
bool gamma_is_large(float x) { return floatBitsToUint(x) - (131u << 23) < 122u << 23; }

// (x - 1)(x - 2) × factor, in a form that gives +0 at both roots.
float lgamma_with_roots(float x, float factor) {
    float from_one = x - 1.0;
    return residual(-from_one, from_one, -from_one) * factor;
}

float lgamma_beyond(float x) {
    if (!gamma_is_large(x)) return lgamma_f32(x);
    return fma(x - 0.5, fma(log2(x), LN_2_1 + LN_2_2, -1.0), (1.0 / 12.0) / x + STIRLING_BASE);
}

// Worst: 0.501 ULP at 0.037079.
float lgamma_f16(float x) {
    return gamma_is_moderate(x) ? lgamma_with_roots(x, lgamma_f16_factor(log2(x))) : lgamma_beyond(x);
}

// Worst: 0.503 ULP at 0.018555.
float lgamma_bf16(float x) {
    return gamma_is_moderate(x) ? lgamma_with_roots(x, lgamma_bf16_factor(log2(x))) : lgamma_beyond(x);
}

// (x - root) × factor / x.
float digamma_with_root(float x, float factor) { return ((x - DIGAMMA_ROOT_1) - DIGAMMA_ROOT_2) * factor / x; }

float digamma_beyond(float x) {
    if (!gamma_is_large(x)) return digamma_f32(x);
    float inverse = 1.0 / x;
    return fma(log2(x), LN_2_1 + LN_2_2, inverse * fma(inverse, -1.0 / 12.0, -0.5));
}

// Worst: 0.502 ULP at 0.93652.
float digamma_f16(float x) {
    return gamma_is_moderate(x) ? digamma_with_root(x, digamma_f16_factor(log2(x))) : digamma_beyond(x);
}

// Worst: 0.501 ULP at 2.1875.
float digamma_bf16(float x) {
    return gamma_is_moderate(x) ? digamma_with_root(x, digamma_bf16_factor(log2(x))) : digamma_beyond(x);
}

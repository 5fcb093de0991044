// The error functions and gelu, to the 18 bits that f16 needs and the 15 that bf16 does.
#include "math/f32/erf.glsl"
#include "math/half/fits/erf.glsl"

// x × erf(x) / x. Past the end of its polynomial the ratio stays as it is, so the product soon reaches ±1.
float erf_from_ratio(float x, float ratio) {
    float product = x * ratio;
    return abs(product) > 1.0 ? with_sign(1.0, x) : product;
}

// An odd polynomial up to 3, centred so that its terms do not cancel.
// Worst: 0.501 ULP at 0.00010145.
float erf_f16(float x) { return erf_from_ratio(x, erf_f16_ratio(min(fma(x, x, -ERF_F16_REACH), ERF_F16_REACH))); }

// The same up to 2.45.
// Worst: 0.501 ULP at 0.050781.
float erf_bf16(float x) {
    if (abs(x) < 1e-30) return erf_tiny(x);
    return erf_from_ratio(x, erf_bf16_ratio(min(fma(x, x, -ERF_BF16_REACH), ERF_BF16_REACH)));
}

// x·Φ(x), where Φ(-a) = tail × unlift for a = |x|. The lift keeps exp2 from underflowing before the result does,
// and its argument near 0, where it is most accurate.
float gelu_from_tail(float x, float a, float tail, float unlift) {
    return x < 0.0 ? a * tail * -unlift : x * fma(tail, -unlift, 1.0);
}

// Φ(-|x|) = 2^polynomial, all the way to underflow.
// Worst: 0.503 ULP at -0.12976.
float gelu_f16(float x) {
    float a = min(abs(x), GELU_END);
    return gelu_from_tail(x, a, exp2(gelu_f16_exponent(a)), 1.0 / 256.0);
}

// Worst: 0.500 ULP at 0.037109.
float gelu_bf16(float x) {
    float a = min(abs(x), GELU_END);
    return gelu_from_tail(x, a, exp2(gelu_bf16_exponent(a)), NORMAL_UNLIFT);
}

// erfc x = 2Φ(-√2·x), from gelu's polynomials.
float erfc_from_tail(float x, float tail) { return x < 0.0 ? 2.0 - tail : x >= 0.0 ? tail : x; }

// Worst: 0.503 ULP at 0.098328.
float erfc_f16(float x) {
    return erfc_from_tail(x, exp2(gelu_f16_exponent(min(abs(x) * ERFC_ROOT_2_1, GELU_END))) * (2.0 / 256.0));
}

// Worst: 0.500 ULP at 0.36328.
float erfc_bf16(float x) {
    return erfc_from_tail(x, exp2(gelu_bf16_exponent(min(abs(x) * ERFC_ROOT_2_1, GELU_END))) * (2.0 * NORMAL_UNLIFT));
}

// x times a polynomial in log2(1 - x²), which reaches the last f16 below 1.
// Worst: 0.501 ULP at 0.033539 in f16, and 0.500 ULP at 0.02417 in bf16.
float erfinv_half(float x) {
    float gap = (1.0 - x) * (1.0 + x);
    if (!(gap > 0.00095)) return erfinv_f32(x);
    return x * erfinv_half_ratio(log2(gap));
}

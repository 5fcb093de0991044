// a × b + c with one rounding to the half: the f32 result is rounded to odd.
#include "math/f32/fma.glsl"

// The product of two halves is an f32, so its low part is zero and the pair below is exact. The low part is there
// for the unrounded operands of a fused chain.
// Worst: 0.5 ULP.
float fma_half(float a, float b, float c) {
    if (!(has_moderate_size(a) && has_moderate_size(b) && has_moderate_size(c))) return extreme_fma(a, b, c, true);
    vec2 product = exact_product(a, b);
    vec2 sum = exact_sum(product.x, c);
    return odd_from_sum(ordered_sum(sum.x, sum.y + product.y));
}

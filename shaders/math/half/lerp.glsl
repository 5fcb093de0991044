// Linear interpolation. The plain formula is within 4 ULP of an f32, of the largest of the ends and the result.
#include "math/f32/lerp.glsl"

// Worst: 0.5002 ULP at (-25856, 0.73975, 3.373) in f16.
float lerp_half(float start, float end, float weight) {
    float span = end - start;
    float result = weight == 1.0 ? end : fma(weight, span, start);
    if (has_moderate_size(span) && abs(result) >= power_of_two(-48)) return result;
    return extreme_lerp(start, end, weight);
}

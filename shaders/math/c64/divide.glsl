// Complex division, by Smith's method, which squares nothing.
#include "math/f32/divide.glsl"

// Scaling both operands alike keeps the sums from overflowing, and the products from underflowing, wherever the
// quotient itself does neither. A real divisor gives correctly rounded parts, and either zero counts as +0.
vec2 divide_c64(vec2 a, vec2 b) {
    if (magnitude_bits(b.x) < magnitude_bits(b.y)) {
        a = vec2(a.y, negate(a.x));
        b = vec2(b.y, negate(b.x));
    }
    float divisor = is_zero(b.x) ? 0.0 : b.x;
    if (!is_zero(b.y)) {
        uint top = max(max(magnitude_bits(a.x), magnitude_bits(a.y)), magnitude_bits(b.x));
        float factor = top > floatBitsToUint(power_of_two(60)) ? 0.25 : power_of_two(60);
        float ratio = divide_f32(b.y, b.x);
        a *= factor;
        b *= factor;
        a = vec2(a.x + a.y * ratio, a.y - a.x * ratio);
        divisor = b.x + b.y * ratio;
    }
    return vec2(divide_f32(a.x, divisor), divide_f32(a.y, divisor));
}

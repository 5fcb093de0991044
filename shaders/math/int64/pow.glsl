// Wrapping powers, by squaring. The exponent is read as unsigned.
#include "math/int64/words.glsl"

uvec2 pow_int64(uvec2 x, uvec2 y) {
    uvec2 power = uvec2(1u, 0u);
    for (; y != uvec2(0u); y = shift_right64(y, 1), x = multiply64(x, x)) {
        if ((y.x & 1u) != 0u) power = multiply64(power, x);
    }
    return power;
}

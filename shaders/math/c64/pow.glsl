// Whole powers.
#include "math/c64/operators.glsl"

// x^n for n > 0, by squaring. It starts from x and not from 1, whose zero would turn an infinity into NaN.
vec2 whole_power_c64(vec2 x, int n) {
    vec2 power = x;
    for (int bit = findMSB(n) - 1; bit >= 0; bit--) {
        power = multiply_c64(power, power);
        if ((n >> bit & 1) != 0) power = multiply_c64(power, x);
    }
    return power;
}

// Whole powers.
#include "math/c128/operators.glsl"

// x^n for n > 0, by squaring. It starts from x and not from 1, whose zero would turn an infinity into NaN.
c128 whole_power_c128(c128 x, int n) {
    c128 power = x;
    for (int bit = findMSB(n) - 1; bit >= 0; bit--) {
        power = multiply_c128(power, power);
        if ((n >> bit & 1) != 0) power = multiply_c128(power, x);
    }
    return power;
}

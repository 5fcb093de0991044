// Complex division, by the method of math/c64/divide.glsl.
#include "lib/complex.glsl"
#include "math/f64/divide.glsl"

c128 divide_c128(c128 a, c128 b) {
    if (smaller(b.x, b.y)) {
        a = c128(a.y, negate(a.x));
        b = c128(b.y, negate(b.x));
    }
    f64 divisor = pick(is_zero(b.x), F64(0.0), b.x);
    if (!is_zero(b.y)) {
        uint top = max(max(magnitude_high(a.x), magnitude_high(a.y)), magnitude_high(b.x));
        f64 factor = pick(top > F64(0x1p500).high, F64(0.25), F64(0x1p500));
        f64 ratio = divide_f64(b.y, b.x), x = mul(a.x, factor), y = mul(a.y, factor);
        a = c128(mad(y, ratio, x), mad(negate(x), ratio, y));
        divisor = mad(mul(b.y, factor), ratio, mul(b.x, factor));
    }
    return c128(divide_f64(a.x, divisor), divide_f64(a.y, divisor));
}

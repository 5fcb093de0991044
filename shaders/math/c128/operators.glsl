// The expression language's operators on c128.
#include "lib/complex.glsl"
#include "math/f64/operators.glsl"

c128 negative_c128(c128 a) { return c128(negate(a.x), negate(a.y)); }
c128 conj_c128(c128 a) { return c128(a.x, negate(a.y)); }
c128 add_c128(c128 a, c128 b) { return c128(add_f64(a.x, b.x), add_f64(a.y, b.y)); }
c128 subtract_c128(c128 a, c128 b) { return add_c128(a, negative_c128(b)); }

// Without fma, the product commutes, and a number times its conjugate is real.
c128 multiply_c128(c128 a, c128 b) {
    return c128(subtract_f64(multiply_f64(a.x, b.x), multiply_f64(a.y, b.y)),
                add_f64(multiply_f64(a.x, b.y), multiply_f64(a.y, b.x)));
}

bool equal_c128(c128 a, c128 b) { return equal_f64(a.x, b.x) && equal_f64(a.y, b.y); }

// part / whole for counts, to within 2 ULP, and 0 if there are none. It is a fraction of divide_f64's code.
#include "math/f64/primitives.glsl"

f64 share_f64(f64 part, f64 whole) {
    whole = pick(is_zero(whole), F64(1.0), whole);
    f64 inverse = rough_reciprocal(whole);
    return mul(part, mad(inverse, mad(negate(whole), inverse, F64(1.0)), inverse));
}

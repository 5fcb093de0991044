// part / whole for counts, to within 2 ULP, and 0 if there are none. With Float64 it is a fraction of divide_f64's code.
#include "math/f64/primitives.glsl"

f64 native_share(f64 part, f64 whole) {
    f64 inverse = rough_reciprocal(whole);
    return mul(part, mad(inverse, mad(negate(whole), inverse, F64(1.0)), inverse));
}

f64 share_of_some(f64 part, f64 whole) { return SOFTWARE_F64 ? software_divide(part, whole) : native_share(part, whole); }

f64 share_f64(f64 part, f64 whole) { return share_of_some(part, pick(is_zero(whole), F64(1.0), whole)); }

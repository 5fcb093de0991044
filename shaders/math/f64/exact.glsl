// Signs, classes and rounding to whole numbers. All are exact. They avoid the built-in trunc and
// roundEven, which some drivers get wrong for doubles.
#include "math/f64/primitives.glsl"

f64 abs_f64(f64 x) { return magnitude(x); }
f64 copysign_f64(f64 x, f64 sign) { return with_sign(x, sign); }
bool signbit_f64(f64 x) { return sign_bit(x); }
bool isnan_f64(f64 x) { return is_nan(x); }
bool isinf_f64(f64 x) { return is_inf(x); }
bool isfinite_f64(f64 x) { return is_finite(x); }

f64 round_f64(f64 x) {
    // From here on every f64 is whole. Below, adding it rounds to nearest even.
    const f64 all_whole = F64(0x1p52);
    return pick(magnitude_high(x) < all_whole.high, with_sign(sub(add(magnitude(x), all_whole), all_whole), x), x);
}

f64 trunc_f64(f64 x) {
    int exponent = int(magnitude_high(x) >> 20) - 1023;
    uvec2 kept = exponent < 0 ? uvec2(0u, SIGN) : shift_left64(uvec2(~0u), max(52 - exponent, 0));
    return f64(x.low & kept.x, x.high & kept.y);
}

f64 floor_f64(f64 x) {
    f64 whole = trunc_f64(x);
    return pick(sign_bit(x) && whole != x, sub(whole, F64(1.0)), whole);
}

f64 ceil_f64(f64 x) { return negate(floor_f64(negate(x))); }

f64 frac_f64(f64 x) {
    if (magnitude_high(x) < F64(1.0).high) return pick(is_zero(x), F64(0.0), x);
    return pick(is_finite(x), sub(x, trunc_f64(x)), NAN64);
}

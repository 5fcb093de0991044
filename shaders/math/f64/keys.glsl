// Unsigned integers that lie in the order of f64s, with every NaN at the top. See math/f32/keys.glsl.
#include "math/f64/operators.glsl"

const uvec2 NEGATIVE_NANS64 = uvec2(~0u, 0x000FFFFFu);

uvec2 to_key_f64(f64 x) {
    uint flip = uint(int(x.high) >> 31);
    return subtract64(uvec2(x.low ^ flip, x.high ^ (flip | SIGN)), NEGATIVE_NANS64);
}

f64 from_key_u64(uvec2 key) {
    key = add64(key, NEGATIVE_NANS64);
    uint flip = ~uint(int(key.y) >> 31);
    return f64(key.x ^ flip, key.y ^ (flip | SIGN));
}

uvec2 tying_key_f64(f64 x) { return is_nan(x) ? uvec2(~0u) : rank(x); }

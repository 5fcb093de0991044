// Shifts as in NumPy: by 64 or more, or by a negative count, every bit is shifted out.
#include "math/int64/words.glsl"

bool is_below_width(uvec2 places) { return places.y == 0u && places.x < 64u; }

uvec2 left_shift_int64(uvec2 x, uvec2 places) {
    return is_below_width(places) ? shift_left64(x, int(places.x)) : uvec2(0u);
}

uvec2 right_shift_u64(uvec2 x, uvec2 places) {
    return is_below_width(places) ? shift_right64(x, int(places.x)) : uvec2(0u);
}

uvec2 right_shift_i64(uvec2 x, uvec2 places) {
    uint signs = uint(int(x.y) >> 31);
    return right_shift_u64(x ^ signs, places) ^ signs;
}

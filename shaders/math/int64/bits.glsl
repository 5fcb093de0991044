// Counting the bits of a 64-bit integer. `width` is there to match math/int32/bits.glsl.
#include "math/int64/words.glsl"

uvec2 popcount_int64(uvec2 x, int width) { return uvec2(bitCount(x.x) + bitCount(x.y), 0u); }
uvec2 clz_int64(uvec2 x, int width) { return uvec2(width - 1 - top_bit64(x), 0u); }
uvec2 ctz_int64(uvec2 x, int width) { return uvec2(x.x != 0u ? findLSB(x.x) : x.y != 0u ? 32 + findLSB(x.y) : width, 0u); }

// The expression language's operators on 64-bit integers.
#include "lib/registers.glsl"
#include "math/int64/words.glsl"

uvec2 negative_int64(uvec2 a) { return negate64(a); }
uvec2 add_int64(uvec2 a, uvec2 b) { return add64(a, b); }
uvec2 subtract_int64(uvec2 a, uvec2 b) { return subtract64(a, b); }
uvec2 multiply_int64(uvec2 a, uvec2 b) { return multiply64(a, b); }

uvec2 bitwise_not_int64(uvec2 a) { return ~a; }
uvec2 bitwise_and_int64(uvec2 a, uvec2 b) { return a & b; }
uvec2 bitwise_or_int64(uvec2 a, uvec2 b) { return a | b; }
uvec2 bitwise_xor_int64(uvec2 a, uvec2 b) { return a ^ b; }

bool equal_int64(uvec2 a, uvec2 b) { return a == b; }
bool less_u64(uvec2 a, uvec2 b) { return below64(a, b); }
bool less_i64(uvec2 a, uvec2 b) { return below64(a ^ uvec2(0u, SIGN), b ^ uvec2(0u, SIGN)); }
bool less_equal_u64(uvec2 a, uvec2 b) { return !less_u64(b, a); }
bool less_equal_i64(uvec2 a, uvec2 b) { return !less_i64(b, a); }

// The expression language's operators on c64.
#include "math/f32/operators.glsl"

vec2 negative_c64(vec2 a) { return vec2(negate(a.x), negate(a.y)); }
vec2 conj_c64(vec2 a) { return vec2(a.x, negate(a.y)); }
vec2 add_c64(vec2 a, vec2 b) { return a + b; }
vec2 subtract_c64(vec2 a, vec2 b) { return a - b; }

// Without fma, the product commutes, and a number times its conjugate is real.
vec2 multiply_c64(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

bool equal_c64(vec2 a, vec2 b) { return equal_f32(a.x, b.x) && equal_f32(a.y, b.y); }

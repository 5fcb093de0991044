// How complex numbers are held, packed into words and cast. In both, x is the real part and y the imaginary one.
// A c64 is a vec2.
#include "lib/cast.glsl"

struct c128 {
    f64 x;
    f64 y;
};

vec2 unpack_c64(uint x, uint y) { return uintBitsToFloat(uvec2(x, y)); }
c128 unpack_c128(uint x_low, uint x_high, uint y_low, uint y_high) { return c128(f64(x_low, x_high), f64(y_low, y_high)); }
uvec2 pack_c64(vec2 a) { return floatBitsToUint(a); }
uvec4 pack_c128(c128 a) { return uvec4(a.x.low, a.x.high, a.y.low, a.y.high); }

vec2 c64_from_c128(c128 a) { return vec2(f32_from_f64(a.x), f32_from_f64(a.y)); }
c128 c128_from_c64(vec2 a) { return c128(f64_from_f32(a.x), f64_from_f32(a.y)); }

// Taking a c128 apart, and putting one together.
#include "lib/complex.glsl"

c128 complex_f64(f64 x, f64 y) { return c128(x, y); }
f64 real_c128(c128 a) { return a.x; }
f64 imag_c128(c128 a) { return a.y; }

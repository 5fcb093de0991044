// Taking a c64 apart, and putting one together.

vec2 complex_f32(float x, float y) { return vec2(x, y); }
float real_c64(vec2 a) { return a.x; }
float imag_c64(vec2 a) { return a.y; }

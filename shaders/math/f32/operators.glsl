// The expression language's operators on f32 and the halves.
#include "math/f32/primitives.glsl"

float negative_f32(float a) { return negate(a); }
float add_f32(float a, float b) { return a + b; }
float subtract_f32(float a, float b) { return a - b; }
float multiply_f32(float a, float b) { return a * b; }

// Comparisons go by bits, since a device may take a subnormal for zero. This orders all but NaN.
int rank(float a) { return sign_bit(a) ? -int(magnitude_bits(a)) : floatBitsToInt(a); }
bool ordered(float a, float b) { return max(magnitude_bits(a), magnitude_bits(b)) <= INFINITY_BITS; }

bool equal_f32(float a, float b) { return rank(a) == rank(b) && !is_nan(b); }
bool less_f32(float a, float b) { return rank(a) < rank(b) && ordered(a, b); }
bool less_equal_f32(float a, float b) { return rank(a) <= rank(b) && ordered(a, b); }

// a - b, but 0 between equal infinities too.
float gap_f32(float a, float b) { return a == b ? 0.0 : a - b; }

// A count, in the dtype of the second argument.
float float_of_f32(int n, float like) { return float(n); }

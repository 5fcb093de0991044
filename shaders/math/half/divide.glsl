// Division, close enough to round to the right half. A quotient of two numbers of p bits is either a midpoint
// between halves, which takes a subnormal result, or more than 2^-(2p + 1) of itself away from one.
#include "math/f32/divide.glsl"

// Within 2^-23, and exact where the quotient is a midpoint.
// Worst: 0.5 ULP.
float divide_f16(float a, float b) {
    if (is_rare(!suit_division(a, b))) return extreme_quotient(a, b);
    return close_quotient(a, b);
}

// The built-in is well within 2^-17, and a quotient of moderate numbers is not subnormal.
// Worst: 0.5 ULP.
float divide_bf16(float a, float b) {
    if (is_rare(!suit_division(a, b))) return extreme_quotient(a, b);
    return a / b;
}

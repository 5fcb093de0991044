// General powers, to the 18 bits that f16 and bf16 need.
#include "math/f32/pow.glsl"
#include "math/half/fits/pow.glsl"
#include "math/half/exp.glsl"

// x^y = ±2^(y·log2 |x|). The logarithm needs 22 bits, which the built-in does not promise.
// Worst: 0.5019 ULP at (0.99316406, 1016.5), in f16.
float pow_half(float x, float y) {
    int n, shift = 0;
    float sign = 1.0;
    if (!pow_is_ordinary(x, y)) {
        if (pow_is_limit(x, y)) return pow_limit(x, y);
        if (sign_bit(x)) sign = pow_of_minus_one(y);
        x = split_exponent(x, shift);
    }
    float f = reduce_by_two(x, n);
    return sign * exp2_half(y * fma(f, pow_log2_ratio(f), float(n + shift)));
}

// x^n by squaring, which loses up to 6 of a float's 24 bits. A large n goes by the logarithm, and so does a power
// that is out of the range of division.
// Worst: 0.5001 ULP at (0.9921875, n = 63), in f16.
float powi_half(float x, int n) {
    if (powi_is_small(n)) {
        uint count = uint(abs(n));
        // The two lowest bits come first, so that the usual exponents never enter the loop.
        float square = x * x, power = (count & 1u) != 0u ? x : 1.0;
        if ((count & 2u) != 0u) power *= square;
        for (count >>= 2; count != 0u; count >>= 1) {
            square *= square;
            if ((count & 1u) != 0u) power *= square;
        }
        if (n >= 0) return power;
        if (abs(power) > 1e-37 && abs(power) < 1e37) return 1.0 / power;
    }
    float size = pow_half(magnitude(x), float(n));
    return (n & 1) != 0 ? with_sign(size, x) : size;
}

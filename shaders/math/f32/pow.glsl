// General powers.
#include "math/f32/exact.glsl"
#include "math/f32/log.glsl"
#include "math/f32/fits/pow.glsl"

// ---- C99's special cases

// An exponent from here on is even, and takes every base but ±1 to zero or infinity.
const float POW_HUGE_EXPONENT = 1e19;

// (-1)^y: NaN unless y is whole.
float pow_of_minus_one(float y) {
    if (floatBitsToUint(trunc_f32(y)) != floatBitsToUint(y)) return NAN;
    return trunc(0.5 * y) == 0.5 * y ? 1.0 : -1.0;
}

bool pow_is_ordinary(float x, float y) { return is_positive_normal(x) && abs(y) < POW_HUGE_EXPONENT; }
bool pow_is_limit(float x, float y) { return is_zero(x) || !is_finite(x) || !(abs(y) < POW_HUGE_EXPONENT); }

// x^y where x is zero, infinite or NaN, or y is huge or NaN.
float pow_limit(float x, float y) {
    if (is_zero(y) || x == 1.0) return 1.0;
    if (is_nan(x) || is_nan(y)) return NAN;
    float size = x == -1.0 ? 1.0 : (abs(x) > 1.0) == sign_bit(y) ? 0.0 : INF;
    return abs(y) < POW_HUGE_EXPONENT && pow_of_minus_one(y) < 0.0 ? with_sign(size, x) : size;
}

// ---- Real exponents

// ln((1 + f) × 2^n) to 34 bits for a reduced f, since the exponential magnifies its error up to 104 times.
// With u = 2f / (2 + f), ln(1 + f) = u + u³/12 + u⁵/80 + ..., and the first two terms are kept exactly.
vec2 pow_log(float f, int n) {
    float inverse = 1.0 / fma(0.5, f, 1.0);
    float u = f * inverse;
    float u_low = residual(u, 0.5 * f, f - u) * inverse;

    vec2 square = exact_product(u, u);
    vec2 cube = exact_product(square.x, u);
    vec2 cubic = exact_product(cube.x, POW_TWELFTH_1);
    float slope = fma(square.x, fma(square.x, 0.0625, 0.25), 1.0);
    float small = fma(u_low, slope, fma(fma(square.y, u, cube.y), POW_TWELFTH_1, cubic.y));
    small = fma(cube.x, fma(square.x, pow_log_tail(square.x), POW_TWELFTH_2), small);

    vec2 first = ordered_sum(float(n) * LN_2_1, u);
    vec2 second = ordered_sum(first.x, cubic.x);
    return ordered_sum(second.x, fma(float(n), LN_2_2, first.y + second.y) + small);
}

// e^(y·logarithm).
float pow_exp(vec2 logarithm, float y) {
    int n;
    vec2 product = exact_product(y, logarithm.x);
    vec2 r = reduce_by_ln2(product.x, n);
    return exp_scaled(vec2(r.x, r.y + fma(y, logarithm.y, product.y)), n, product.x * LOG2_E);
}

// x^y = ±e^(y·ln |x|). It is so close before it is rounded that a result which a float can hold is exact.
// Worst: 0.79 ULP at (0.9907026, 9391.61).
float pow_f32(float x, float y) {
    int n, shift = 0;
    float sign = 1.0;
    if (!pow_is_ordinary(x, y)) {
        if (pow_is_limit(x, y)) return pow_limit(x, y);
        if (sign_bit(x)) sign = pow_of_minus_one(y);
        x = split_exponent(x, shift);
    }
    float f = reduce_by_two(x, n);
    return sign * pow_exp(pow_log(f, n + shift), y);
}

// ---- Whole exponents

// Beyond these, squaring takes as long as a logarithm does.
bool powi_is_small(int n) { return n > -64 && n < 64; }

// |x|^n by the logarithm, for any x and any n but 0.
float powi_by_log(float x, int n) {
    // A float cannot hold every n.
    vec2 y = ordered_sum(float(n & ~0xFF), float(n & 0xFF));
    if (pow_is_limit(x, y.x)) return pow_limit(magnitude(x), y.x);
    int exponent, shift;
    float f = reduce_by_two(split_exponent(x, shift), exponent);
    vec2 logarithm = pow_log(f, exponent + shift);
    return pow_exp(vec2(logarithm.x, fma(logarithm.x, y.y / y.x, logarithm.y)), y.x);
}

// x^n by squaring, carrying the rounding errors along. A large n goes by the logarithm, and so does a power
// near either end of the range, where those errors or the reciprocal would be lost.
// Worst: 0.78 ULP at (-2.0338597e-13, n = 3).
float powi_f32(float x, int n) {
    if (n == 0) return 1.0;
    if (powi_is_small(n)) {
        uint count = uint(abs(n));
        vec2 power = vec2(x, 0.0);
        for (int bit = findMSB(count) - 1; bit >= 0; bit--) {
            vec2 square = exact_product(power.x, power.x);
            power = vec2(square.x, fma(power.x + power.x, power.y, square.y));
            if ((count >> bit & 1u) != 0u) {
                vec2 product = exact_product(power.x, x);
                power = vec2(product.x, fma(power.y, x, product.y));
            }
        }
        power = ordered_sum(power.x, power.y);
        if (abs(power.x) > 1e-27 && abs(power.x) < 1e27) return n > 0 ? power.x : quotient(vec2(1.0, 0.0), power);
    }
    float size = powi_by_log(x, n);
    return (n & 1) != 0 ? with_sign(size, x) : size;
}

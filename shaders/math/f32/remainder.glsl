// fmod, which is exact, and remainder and floor_divide, which give NumPy's bits.
#include "math/f32/divide.glsl"
#include "math/f32/exact.glsl"

// So many bits of a quotient can be had from the built-in division at once.
const int QUOTIENT_DIGIT_BITS = 19;

bool has_short_quotient(float x, float y) {
    return has_moderate_size(y) && abs(x) >= power_of_two(-48) && abs(x) < abs(y) * power_of_two(QUOTIENT_DIGIT_BITS);
}

// x = whole × y + result exactly, with the result in [0, y). For x >= 0, y > 0 and a short quotient.
float short_division(float x, float y, out float whole) {
    // Too large by more than all its errors, so that `whole` is right or one too many.
    float inverse = (1.0 + power_of_two(-20)) / y;
    whole = (fma(x, inverse, -0.5) + ROUNDER) - ROUNDER;
    float rest = residual(whole, y, x);
    float excess = rest < 0.0 ? 1.0 : 0.0;
    whole -= excess;
    return fma(excess, y, rest);
}

// fmod of any operands, by long division of the significands in at most 16 steps.
float long_remainder(float x, float y) {
    if (!is_finite(x) || is_nan(y) || is_zero(y)) return NAN;
    if (magnitude_bits(x) < magnitude_bits(y)) return x;
    int x_exponent, y_exponent;
    float rest = split_exponent(x, x_exponent), divisor = split_exponent(y, y_exponent), digit;
    int gap = x_exponent - y_exponent;
    do {
        int places = min(gap, QUOTIENT_DIGIT_BITS - 1);
        rest = short_division(rest * power_of_two(places), divisor, digit);
        gap -= places;
    } while (gap > 0);
    return with_sign(rescaled(rest, y_exponent), x);
}

// a + b for |a| >= |b|, even where the device flushes subnormals. Next to 2^-100 they change nothing.
float unflushed_sum(float a, float b) {
    return abs(a) < power_of_two(-100) ? rescaled(rescaled(a, 64) + rescaled(b, 64), -64) : a + b;
}

// Worst: 0 ULP.
float fmod_f32(float x, float y) {
    float whole;
    if (has_short_quotient(x, y)) return with_sign(short_division(abs(x), abs(y), whole), x);
    return long_remainder(x, y);
}

// fmod, plus y where their signs differ. Only that sum rounds.
// Worst: 0.5 ULP.
float remainder_f32(float x, float y) {
    if (has_short_quotient(x, y)) {
        float whole, rest = short_division(abs(x), abs(y), whole);
        return with_sign(signs_differ(x, y) && rest != 0.0 ? abs(y) - rest : rest, y);
    }
    float rest = long_remainder(x, y);
    return signs_differ(x, y) && !is_zero(rest) ? unflushed_sum(y, rest) : with_sign(rest, y);
}

// (x - fmod(x, y)) / y, less 1 where remainder adds y, to the nearest whole number. That is the exact floor
// below 2^22; beyond, the roundings are NumPy's.
// Worst: 2 ULP at (8460663, -1.902992).
float floor_divide_f32(float x, float y) {
    bool negative = signs_differ(x, y);
    if (has_short_quotient(x, y)) {
        float whole, rest = short_division(abs(x), abs(y), whole);
        return negative ? negate(rest != 0.0 ? whole + 1.0 : whole) : whole;
    }
    float rest = is_zero(y) ? 0.0 : long_remainder(x, y);
    float ratio = extreme_quotient(unflushed_sum(x, negate(rest)), y);
    if (negative && !is_zero(rest)) ratio -= 1.0;
    float whole = floor_f32(ratio);
    return with_sign(ratio - whole > 0.5 ? whole + 1.0 : whole, negative ? -1.0 : 1.0);
}

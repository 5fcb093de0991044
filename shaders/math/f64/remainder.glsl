// fmod, which is exact, and remainder and floor_divide, which give NumPy's bits.
#include "math/f64/divide.glsl"
#include "math/f64/exact.glsl"
#include "math/f64/operators.glsl"

// So many bits of a quotient can be had from a rough reciprocal at once.
const int QUOTIENT_DIGIT_BITS64 = 39;

bool has_short_quotient(f64 x, f64 y) {
    return has_moderate_size(y) && magnitude_high(x) >= F64(0x1p-400).high
        && magnitude_high(x) < magnitude_high(y) + (uint(QUOTIENT_DIGIT_BITS64) << 20);
}

// x = whole × y + result exactly, with the result in [0, y). For x >= 0, y > 0 and a short quotient.
f64 short_division(f64 x, f64 y, out f64 whole) {
    // Too large by more than all its errors, so that `whole` is right or one too many.
    f64 inverse = mul(rough_reciprocal(y), F64(0x1.0000000001p0));
    whole = sub(add(mad(x, inverse, F64(-0.5)), ROUNDER64), ROUNDER64);
    f64 rest = residual(whole, y, x);
    f64 excess = pick(sign_bit(rest), F64(1.0), F64(0.0));
    whole = sub(whole, excess);
    return mad(excess, y, rest);
}

// fmod of any operands, by long division of the significands in at most 56 steps.
f64 long_remainder(f64 x, f64 y) {
    if (!is_finite(x) || is_nan(y) || is_zero(y)) return NAN64;
    if (smaller(x, y)) return x;
    int x_exponent, y_exponent;
    f64 rest = split_exponent(x, x_exponent), divisor = split_exponent(y, y_exponent), digit;
    int gap = x_exponent - y_exponent;
    do {
        int places = min(gap, QUOTIENT_DIGIT_BITS64 - 1);
        rest = short_division(mul(rest, power_of_two64(places)), divisor, digit);
        gap -= places;
    } while (gap > 0);
    return with_sign(rescaled(rest, y_exponent), x);
}

// Worst: 0 ULP.
f64 fmod_f64(f64 x, f64 y) {
    f64 whole;
    if (has_short_quotient(x, y)) return with_sign(short_division(magnitude(x), magnitude(y), whole), x);
    return long_remainder(x, y);
}

// fmod, plus y where their signs differ. Only that sum rounds.
// Worst: 0.5 ULP.
f64 remainder_f64(f64 x, f64 y) {
    f64 rest = fmod_f64(x, y);
    return pick(signs_differ(x, y) && !is_zero(rest), add_f64(rest, y), with_sign(rest, y));
}

// (x - fmod(x, y)) / y, less 1 where remainder adds y, to the nearest whole number. That is the exact floor
// below 2^51; beyond, the roundings are NumPy's.
// Worst: 2 ULP at (3.862512380023237e-301, -8.8233613e-317).
f64 floor_divide_f64(f64 x, f64 y) {
    bool negative = signs_differ(x, y);
    if (has_short_quotient(x, y)) {
        f64 whole, rest = short_division(magnitude(x), magnitude(y), whole);
        return pick(negative, negate(pick(is_zero(rest), whole, add(whole, F64(1.0)))), whole);
    }
    f64 rest = pick(is_zero(y), F64(0.0), long_remainder(x, y));
    f64 ratio = extreme_quotient(subtract_f64(x, rest), y);
    if (negative && !is_zero(rest)) ratio = sub(ratio, F64(1.0));
    f64 whole = floor_f64(ratio);
    if (less_f64(F64(0.5), sub(ratio, whole))) whole = add(whole, F64(1.0));
    return with_sign(whole, f64(0u, x.high ^ y.high));
}

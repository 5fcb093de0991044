// The logarithms.
#include "math/f32/exp.glsl"
#include "math/f32/fits/log.glsl"

// x = (1 + result) × 2^n exactly, with 1 + result between the square roots of 1/2 and 2. For a normal x > 0.
float reduce_by_two(float x, out int n) {
    n = (floatBitsToInt(x) - floatBitsToInt(0.70710677)) >> 23;
    return intBitsToFloat(floatBitsToInt(x) - (n << 23)) - 1.0;
}

// ln((1 + f) × 2^n) for a reduced f, as a sum that is good to 25 bits. The low part is up to a fifth of the high one.
vec2 log_reduced(float f, int n) {
    vec2 sum = ordered_sum(float(n) * LN_2_1, f);
    return vec2(sum.x, fma(f * f, fma(f, log_tail(f), -0.5), fma(float(n), LN_2_2, sum.y)));
}

// The same to 27 bits, for six more instructions: the term f²/2 is exact. The low part is up to 6% of the high one.
vec2 log_reduced_closely(float f, int n) {
    vec2 square = exact_product(f, f);
    vec2 first = ordered_sum(float(n) * LN_2_1, f);
    vec2 second = ordered_sum(first.x, -0.5 * square.x);
    float small = fma(float(n), LN_2_2, fma(-0.5, square.y, first.y + second.y));
    return vec2(second.x, fma(square.x, f * log_tail(f), small));
}

bool is_positive_normal(float x) { return floatBitsToUint(x) - 0x00800000u < INFINITY_BITS - 0x00800000u; }
bool has_finite_log(float x) { return floatBitsToUint(x) - 1u < INFINITY_BITS - 1u; }

// A logarithm that is not finite.
float log_limit(float x) { return is_zero(x) ? -INF : sign_bit(x) ? NAN : x; }

// ln x = n·ln 2 + ln(1 + f).
// Worst: 0.64 ULP at 1.4133617.
float log_f32(float x) {
    int n, shift = 0;
    if (!is_positive_normal(x)) {
        if (!has_finite_log(x)) return log_limit(x);
        x = split_exponent(x, shift);
    }
    float f = reduce_by_two(x, n);
    vec2 sum = log_reduced_closely(f, n + shift);
    return sum.x + sum.y;
}

// ln x × factor. It is so close before it is rounded that a result which a float can hold is exact.
float log_times(float x, vec2 factor) {
    int n, shift = 0;
    if (!is_positive_normal(x)) {
        if (!has_finite_log(x)) return log_limit(x);
        x = split_exponent(x, shift);
    }
    float f = reduce_by_two(x, n);
    vec2 sum = log_reduced_closely(f, n + shift);
    vec2 product = exact_product(sum.x, factor.x);
    return product.x + fma(sum.y, factor.x, fma(sum.x, factor.y, product.y));
}

// Worst: 0.70 ULP at 1.4133252.
float log2_f32(float x) { return log_times(x, vec2(LOG2_PER_LN_1, LOG2_PER_LN_2)); }

// Worst: 0.63 ULP at 0.70700663.
float log10_f32(float x) { return log_times(x, vec2(LOG10_PER_LN_1, LOG10_PER_LN_2)); }

// ln(1 + x) as a sum, for a finite x > -1. The rounded 1 + x only chooses n, and f = (2^-n - 1) + x·2^-n.
vec2 log1p_unrounded(float x) {
    int n;
    reduce_by_two(1.0 + x, n);
    vec2 f = ordered_sum(power_of_two(-min(n, 64)) - 1.0, intBitsToFloat(floatBitsToInt(x) - (n << 23)));
    vec2 sum = log_reduced_closely(f.x, n);
    // f has a low part only for x between 0.41 and 0.5, where the slope 1 / (1 + f) is about 1.37.
    return vec2(sum.x, fma(f.y, 1.37, sum.y));
}

// Worst: 0.64 ULP at 0.41336167.
float log1p_f32(float x) {
    if (!is_positive_normal(1.0 + x)) return log_limit(1.0 + x);
    vec2 sum = log1p_unrounded(x);
    return with_sign(sum.x + sum.y, x);
}

// logaddexp where e^-|x - y| is zero, or is NaN because an operand is or both are the same infinity.
float logaddexp_limit(float x, float y) {
    float larger = x > y ? x : y;
    return is_nan(x - y) ? x + y : is_zero(larger) ? 0.0 : larger;
}

// ln(e^x + e^y) = max(x, y) + ln(1 + e^-|x - y|).
// Worst: 1.43 ULP at (0.013330672, -0.49794376).
float logaddexp_f32(float x, float y) {
    float ratio = exp_f32(-abs(x - y));
    // A tiny ratio is its own log1p, and one addition keeps the sign of a sum that is flushed.
    if (!(ratio > 1e-18)) return ratio > 0.0 ? max(x, y) + ratio : logaddexp_limit(x, y);
    vec2 excess = log1p_unrounded(ratio);
    vec2 sum = exact_sum(max(x, y), excess.x);
    return sum.x + (sum.y + excess.y);
}

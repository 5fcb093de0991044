// The logarithms.
#include "f32/primitives.glsl"
#include "fits/f32_exp.glsl"
#include "fits/f32_log.glsl"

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

bool is_positive_normal(float x) { return floatBitsToUint(x) - 0x00800000u < INFINITY_BITS - 0x00800000u; }

// ln x = n·ln 2 + ln(1 + f).
float log_f32(float x) {
    int n, shift = 0;
    if (!is_positive_normal(x)) {
        if (is_zero(x)) return -INF;
        if (!is_finite(x) || sign_bit(x)) return sign_bit(x) ? NAN : x;
        x = split_exponent(x, shift);
    }
    float f = reduce_by_two(x, n);
    vec2 sum = log_reduced(f, n + shift);
    return sum.x + sum.y;
}

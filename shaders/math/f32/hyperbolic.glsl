// The hyperbolic functions and their inverses. They subtract nearly equal numbers, so the exponential and the
// logarithm are kept in two parts until the last step. The activations are built on the same helpers.
#include "math/f32/exp.glsl"
#include "math/f32/log.glsl"
#include "math/f32/fits/hyperbolic.glsl"

// ---- Helpers

// low <= |x| < high in one comparison, which NaN fails.
bool is_moderate(float x, float low, float high) {
    return magnitude_bits(x) - floatBitsToUint(low) < floatBitsToUint(high) - floatBitsToUint(low);
}

// c + power·x for a power of two, where c is the larger term or has no bits below the last place of the sum.
vec2 plus_scaled(float c, float power, vec2 x) {
    float sum = fma(power, x.x, c);
    return vec2(sum, fma(power, x.y, fma(power, x.x, c - sum)));
}

// e^r for a reduced r, to 26 bits.
vec2 two_part_exp(vec2 r) {
    float x = r.x + r.y;
    float rest = fma(x * x, exp_tail(x), r.y);
    float high = 1.0 + (r.x + rest);
    return vec2(high, ((1.0 - high) + r.x) + rest);
}

// ln(a / b), for a normal a / b > 0 and b in [2^-24, 2]. The division is the one that the series needs anyway:
// with a scaled to be near b, and u their difference over their mean, ln(a / b) = 2 atanh(u / 2).
float log_of_ratio(vec2 a, vec2 b) {
    int n = (floatBitsToInt(a.x) - floatBitsToInt(b.x) + 0x00400000) >> 23;
    float power = power_of_two(-n), exponent = float(n);
    vec2 gap = ordered_sum(fma(power, a.x, -b.x), fma(power, a.y, -b.y));
    vec2 mean = plus_scaled(b.x, 0.5, gap);

    float inverse = 1.0 / mean.x;
    float u = gap.x * inverse;
    float u_low = fma(-u, mean.y + b.y, residual(u, mean.x, gap.x) + gap.y) * inverse;
    float square = u * u;
    vec2 sum = ordered_sum(exponent * LN_2_1, u);
    return sum.x + fma(u * square, log_gap_tail(square), fma(exponent, LN_2_2, sum.y + u_low));
}

// ---- sinh, cosh, tanh

// (e^a + sign·e^-a) / 2, for a in [0, 40].
float mean_of_exponentials(float a, float sign) {
    int n;
    vec2 e = two_part_exp(reduce_by_ln2(a, n));
    float inverse = 1.0 / e.x;
    float inverse_low = fma(-inverse, e.y, residual(inverse, e.x, 1.0)) * inverse;
    float up = power_of_two(n - 1), down = sign * power_of_two(-n - 1);
    vec2 sum = plus_scaled(up * e.x, down, vec2(inverse, inverse_low));
    return sum.x + fma(up, e.y, sum.y);
}

// e^a / 2 for a >= 0 or NaN, which is finite for a while after e^a is not.
float halved_exponential(float a) {
    if (!(a < 90.0)) return a * INF;
    int n;
    vec2 e = two_part_exp(reduce_by_ln2(a, n));
    return scale(e.x + e.y, n - 1);
}

// (e^x - e^-x) / 2.
// Worst: 1.03 ULP at 0.3484765.
float sinh_f32(float x) {
    float a = magnitude(x);
    if (!is_moderate(x, 2.0e-4, 40.0)) return a < 1.0 ? x : with_sign(halved_exponential(a), x);
    return with_sign(mean_of_exponentials(a, -1.0), x);
}

// (e^x + e^-x) / 2.
// Worst: 0.69 ULP at 59.265125.
float cosh_f32(float x) {
    float a = magnitude(x);
    if (!(a < 40.0)) return halved_exponential(a);
    return mean_of_exponentials(a, 1.0);
}

// u / (2 - u), with u = 1 - e^(-2|x|) = (1 - 2^n) - 2^n·(e^r - 1) in two parts. 1 - 2^n is exact while |x| < 8.4, and
// beyond that so little is taken from 1 that the built-in will do.
// Worst: 0.89 ULP at 0.17308758.
float tanh_f32(float x) {
    if (is_rare(!all(bvec2(abs(x) >= 2.0e-4, abs(x) < 8.4)))) {
        return abs(x) > 1.0 ? with_sign(1.0 - 2.0 * exp2(-2.0 * LOG2_E * min(abs(x), 20.0)), x) : x;
    }
    int n;
    vec2 r = reduce_by_ln2(-2.0 * abs(x), n);
    float reduced = r.x + r.y, tail = fma(reduced * reduced, exp_tail(reduced), r.y);
    float minus_power = minus_power_of_two(n), whole = 1.0 + minus_power;
    float u = fma(minus_power, r.x + tail, whole), u_low = fma(minus_power, tail, fma(minus_power, r.x, whole - u));

    float inverse = 1.0 / (2.0 - u), first = u * inverse;
    float rest = fma(u_low, 1.0 + first, residual(-first, u, fma(-2.0, first, u)));
    return with_sign(fma(rest, inverse, first), x);
}

// ---- Their inverses

// ln(larger + smaller + low), where the sum is in [1, 2^32] and `low` is a few of its ULP at most.
float log_of_terms(float larger, float smaller, float low) {
    vec2 sum = ordered_sum(larger, smaller);
    int n;
    float f = reduce_by_two(sum.x, n);
    vec2 logarithm = log_reduced(f, n);
    return logarithm.x + fma(sum.y + low, 1.0 / sum.x, logarithm.y);
}

// ln 2a, which both asinh and acosh come to. For a >= 1 or NaN.
float log_of_twice(float a) {
    int n;
    float f = reduce_by_two(a, n);
    vec2 logarithm = log_reduced(f, n + 1);
    return is_finite(a) ? logarithm.x + logarithm.y : a;
}

// ln(|x| + sqrt(x² + 1)).
// Worst: 0.91 ULP at 0.3526229.
float asinh_f32(float x) {
    float a = magnitude(x);
    if (!is_moderate(x, 2.0e-4, 1.0e9)) return a < 1.0 ? x : with_sign(log_of_twice(a), x);
    vec2 root = square_root(plus_scaled(1.0, 1.0, exact_product(a, a)));
    return with_sign(log_of_terms(root.x, a, root.y), x);
}

// ln(x + sqrt(x² - 1)).
// Worst: 0.92 ULP at 1.0593483.
float acosh_f32(float x) {
    if (!(x > 1.0 && x < 1.0e9)) return x == 1.0 ? 0.0 : x < 1.0 ? NAN : log_of_twice(x);
    vec2 square = exact_product(x, x);
    vec2 root = square_root(vec2(square.x - 1.0, square.y));
    return log_of_terms(x, root.x, root.y);
}

// ln((1 + x) / (1 - x)) / 2.
// Worst: 0.57 ULP at -0.1719368.
float atanh_f32(float x) {
    if (!is_moderate(x, 2.0e-4, 1.0)) return magnitude(x) < 1.0 ? x : magnitude(x) == 1.0 ? with_sign(INF, x) : NAN;
    return 0.5 * log_of_ratio(ordered_sum(1.0, x), ordered_sum(1.0, -x));
}

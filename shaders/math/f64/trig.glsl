// Sine, cosine and tangent. Each writes x = r + n·π/2, with |r| <= 0.7854, and works on r.
#include "math/f64/primitives.glsl"
#include "math/f64/fits/trig.glsl"
#include "math/int32/turns.glsl"

// ---- Reduction. Of n, only the last two bits are right.

// word × 2^n, exactly.
f64 word_at_place(uint word, int n) {
    f64 offset = power_of_two64(n + 52);
    return sub(f64(word, offset.high), offset);
}

// Payne and Hanek's method, for |x| >= 2^31. With |x| = m × 2^e, the bits of 1/2π down to 2^-e add only
// whole turns, so m is multiplied by the next 192. No f64 is within 2^-61 of a multiple of π/2.
uint[6] fraction_of_turn(f64 x) {
    int skipped = int(magnitude_high(x) >> 20) - 1075 + 32;
    uvec3 upper = word_window(turn_bits64(skipped >> 5), skipped & 31);
    uvec3 lower = word_window(turn_bits64((skipped >> 5) + 3), skipped & 31);
    uint window[6] = {upper.x, upper.y, upper.z, lower.x, lower.y, lower.z};
    uint turn[6], m_high = x.high & 0x000FFFFFu | 0x00100000u, carry = 0u;
    [[unroll]] for (int i = 5; i >= 0; i--) turn[i] = multiply_word(x.low, window[i], 0u, carry);
    carry = 0u;
    [[unroll]] for (int i = 4; i >= 0; i--) turn[i] = multiply_word(m_high, window[i + 1], turn[i], carry);
    return turn;
}

pair reduce_large_angle(f64 x, out int n) {
    uint turn[6] = fraction_of_turn(x);
    n = sign_bit(x) ? -nearest_quadrant(turn[0]) : nearest_quadrant(turn[0]);

    // The signed rest, in quadrants.
    pair top = ordered_sum(mul(from_integer(int(turn[0] << 2)), F64(0x1p-32)), word_at_place(turn[1], -62));
    pair rest = ordered_sum(top.high, word_at_place(turn[2], -94));
    rest = ordered_sum(rest.high, add(add(top.low, rest.low), word_at_place(turn[3], -126)));
    f64 quadrant = pick(is_finite(x), with_sign(QUADRANT64_1, x), NAN64);
    pair r = exact_product(rest.high, quadrant);
    return ordered_sum(r.high, mad(rest.high, with_sign(QUADRANT64_2, x), mad(rest.low, quadrant, r.low)));
}

// Cody and Waite's method. The low part is within an ULP of the high one, unless that is tiny.
pair reduce_angle(f64 x, out int n) {
    if (magnitude_high(x) >= F64(0x1p31).high) return reduce_large_angle(x, n);
    f64 sum = mad(x, QUADRANTS_PER_RADIAN64, ROUNDER64);
    f64 whole = sub(sum, ROUNDER64);
    n = rounded_integer(sum);
    // The residual is exact. Even where it is the smaller term, it has no bits that the sum's error could lose.
    pair second = exact_product(whole, negate(QUADRANT64_2));
    pair r = ordered_sum(residual(whole, QUADRANT64_1, x), second.high);
    return pair(r.high, add(r.low, mad(whole, negate(QUADRANT64_3), second.low)));
}

// ---- The functions

// Then sin x and tan x round to x, which arithmetic might flush, or rob of the sign of its zero.
bool is_tiny_angle(f64 x) { return magnitude_high(x) < F64(0x1p-27).high; }

// sin(r + n·π/2). Two polynomials cost less than choosing the coefficients of one.
f64 sin_in_quadrant(pair r, int n) {
    f64 square = mul(r.high, r.high), halved = mul(F64(-0.5), r.high);
    f64 parabola = mad(halved, r.high, F64(1.0));
    f64 rounded_off = mad(halved, r.high, sub(F64(1.0), parabola));
    f64 cosine = add(parabola, mad(mul(square, square), cos_tail(square), mad(negate(r.high), r.low, rounded_off)));
    f64 sine = add(r.high, mad(mul(r.high, square), sin_tail(square), mul(r.low, parabola)));
    f64 chosen = pick((n & 1) == 0, sine, cosine);
    return f64(chosen.low, chosen.high ^ uint(n) << 30 & SIGN);
}

// ±sin r or ±cos r, by the quadrant.
// Worst: 0.76 ULP at 2.3561944898462825.
f64 sin_f64(f64 x) {
    int n;
    pair r = reduce_angle(x, n);
    return pick(is_tiny_angle(x), x, sin_in_quadrant(r, n));
}

// cos x = sin(x + π/2).
// Worst: 0.77 ULP at 1420476486.559936.
f64 cos_f64(f64 x) {
    int n;
    pair r = reduce_angle(x, n);
    return sin_in_quadrant(r, n + 1);
}

// tan r by a polynomial, or in odd quadrants -1 / tan r.
// Worst: 1.08 ULP at 1084660771.603262.
f64 tan_f64(f64 x) {
    if (is_tiny_angle(x)) return x;
    int n;
    pair r = reduce_angle(x, n);
    f64 square = mul(r.high, r.high);
    f64 cube = mul(r.high, square), tail = tan_tail(square);
    f64 rough = mad(cube, tail, r.high);
    pair tangent = ordered_sum(r.high, mad(cube, tail, mul(r.low, mad(rough, rough, F64(1.0)))));
    return pick((n & 1) == 0, tangent.high, quotient(pair(F64(-1.0), F64(0.0)), tangent));
}

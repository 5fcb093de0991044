// Sine, cosine and tangent. Each writes x = r + n·π/2, with |r| <= 0.798, and works on r.
#include "math/f32/primitives.glsl"
#include "math/f32/fits/trig.glsl"
#include "math/int32/turns.glsl"

// ---- Reduction. Of n, only the last two bits are right.

const float LARGE_ANGLE = 131072.0;

// Payne and Hanek's method, for x >= LARGE_ANGLE. With x = m × 2^e, the bits of 1/2π down to 2^-e add only
// whole turns, so m is multiplied by the next 96. No f32 is within 2^-30 of a multiple of π/2.
vec2 reduce_large_angle(float x, out int n) {
    uint bits = floatBitsToUint(x);
    int skipped = int(bits >> 23) - 150 + 32;
    uvec3 window = word_window(turn_bits(skipped >> 5), skipped & 31);
    uint m = bits & 0x007FFFFFu | 0x00800000u, carry = 0u;
    multiply_word(m, window.z, 0u, carry);
    uint low = multiply_word(m, window.y, 0u, carry);
    uint high = multiply_word(m, window.x, 0u, carry);
    n = nearest_quadrant(high);

    // The signed rest, in quadrants, from three pieces that convert exactly.
    vec2 rest = ordered_sum(float(int(high << 2) >> 10), float((high & 0xFFu) << 16 | low >> 16) * power_of_two(-24));
    rest = ordered_sum(rest.x, fma(float(low & 0xFFFFu), power_of_two(-40), rest.y)) * power_of_two(-22);
    vec2 r = exact_product(rest.x, QUADRANT_1);
    r = ordered_sum(r.x, fma(rest.x, QUADRANT_2, fma(rest.y, QUADRANT_1, r.y)));
    return is_finite(x) ? r : vec2(NAN);
}

// Cody and Waite's method, for x >= 0. The low part is within an ULP of the high one, unless that is tiny.
vec2 reduce_angle(float x, out int n) {
    if (!(x < LARGE_ANGLE)) return reduce_large_angle(x, n);
    float sum = fma(x, QUADRANTS_PER_RADIAN, ROUNDER);
    float whole = sum - ROUNDER;
    n = floatBitsToInt(sum);
    // The residual is exact. Even where it is the smaller term, it has no bits that the sum's error could lose.
    vec2 second = exact_product(whole, -QUADRANT_2);
    vec2 r = ordered_sum(residual(whole, QUADRANT_1, x), second.x);
    return vec2(r.x, r.y + fma(whole, -QUADRANT_3, second.y));
}

// ---- The functions

// x, negated if the top bit of `flip` is set.
float flip_by_top_bit(float x, uint flip) { return uintBitsToFloat(floatBitsToUint(x) ^ flip & SIGN); }

// sin(r + n·π/2). Two polynomials cost less than choosing the coefficients of one.
float sin_in_quadrant(vec2 r, int n) {
    float square = r.x * r.x, halved = -0.5 * r.x;
    float parabola = fma(halved, r.x, 1.0);
    float rounded_off = fma(halved, r.x, 1.0 - parabola);
    float cosine = parabola + fma(square * square, cos_tail(square), fma(-r.x, r.y, rounded_off));
    float sine = r.x + fma(r.x * square, sin_tail(square), r.y * parabola);
    return flip_by_top_bit((n & 1) == 0 ? sine : cosine, uint(n) << 30);
}

// sin |x| from its quadrant, and then the sign of x.
// Worst: 0.77 ULP at -5.478547e+37.
float sin_f32(float x) {
    int n;
    vec2 r = reduce_angle(magnitude(x), n);
    return flip_by_top_bit(sin_in_quadrant(r, n), floatBitsToUint(x));
}

// cos x = sin(|x| + π/2).
// Worst: 0.78 ULP at 232962.44.
float cos_f32(float x) {
    int n;
    vec2 r = reduce_angle(magnitude(x), n);
    return sin_in_quadrant(r, n + 1);
}

// tan r by a polynomial, or in odd quadrants -1 / tan r.
// Worst: 1.15 ULP at 34299.125.
float tan_f32(float x) {
    int n;
    vec2 r = reduce_angle(magnitude(x), n);
    float square = r.x * r.x;
    float cube = r.x * square, tail = tan_tail(square);
    float rough = fma(cube, tail, r.x);
    vec2 tangent = ordered_sum(r.x, fma(cube, tail, r.y * fma(rough, rough, 1.0)));
    float turned = quotient(vec2(-1.0, 0.0), tangent);
    return flip_by_top_bit((n & 1) == 0 ? tangent.x : turned, floatBitsToUint(x));
}

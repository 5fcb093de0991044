// IEEE 754 add, multiply, fma, divide and sqrt in 32-bit words, rounded to nearest even, for devices without Float64.
// Drivers inline every call, so these are short and have no loop. A NaN result has no payload.
//
// Each forms its result in a uvec4, low word first, whose top bit is worth what a leading one is at a given
// biased exponent. Bit 0 is sticky: it is set if anything below it was lost. The window is wide enough that
// subnormal operands need no normalizing.
#include "math/f64/bits.glsl"

// A subnormal has the exponent of the least normal number.
int exponent_field(f64 x) { return max(int(magnitude_high(x) >> 20), 1); }

// With the place of the leading one at bit 62.
uvec2 significand_field(f64 x) {
    uint high = magnitude_high(x) - (uint(exponent_field(x) - 1) << 20);
    return uvec2(x.low << 10, high << 10 | x.low >> 22);
}

// 0 for a zero, INFINITY_HIGH for an infinity, and more for NaN.
uint class_word(f64 x) { return magnitude_high(x) | min(x.low, 1u); }

// With the place of 1 × 1 at bit 124. The factors have 63 bits, so the middle terms' sum cannot overflow.
uvec4 significand_product(f64 a, f64 b) {
    uvec2 p = significand_field(a), q = significand_field(b);
    uvec4 high, low;
    umulExtended(p.xxyy, q.xyxy, high, low);
    uvec2 middle = add64(add64(uvec2(low.y, high.y), uvec2(low.z, high.z)), uvec2(high.x, 0u));
    return uvec4(low.x, middle.x, add64(uvec2(low.w, high.w), uvec2(middle.y, 0u)));
}

int product_exponent(f64 a, f64 b) { return exponent_field(a) + exponent_field(b) - 1023 + 3; }

uvec4 either(bool condition, uvec4 a, uvec4 b) { return condition ? a : b; }

// For a value below 2^127, and any count that is not negative.
uvec4 shift_right_sticky(uvec4 value, int places) {
    places = min(places, 127);
    value = either(places >= 64, uvec4(value.z | min(value.x | value.y, 1u), value.w, 0u, 0u), value);
    value = either((places & 32) != 0, uvec4(value.y | min(value.x, 1u), value.zw, 0u), value);
    uvec4 spilled = value << 1 << (~places & 31);
    return value >> (places & 31) | uvec4(spilled.y | min(spilled.x, 1u), spilled.zw, 0u);
}

// a + b + carry, for a carry of 0 or 1.
uvec4 add128(uvec4 a, uvec4 b, uint carry) {
    uvec4 carries, sum = uaddCarry(a, b, carries), ripples;
    sum.x = uaddCarry(sum.x, carry, ripples.x);
    sum.y = uaddCarry(sum.y, carries.x | ripples.x, ripples.y);
    sum.z = uaddCarry(sum.z, carries.y | ripples.y, ripples.z);
    return uvec4(sum.xyz, sum.w + (carries.z | ripples.z));
}

// The magnitude nearest to a value other than zero, for an exponent from 1 to 4000. Normalizing stops at
// exponent 1, which leaves a subnormal.
uvec2 nearest_magnitude(uvec4 value, int exponent) {
    int room = exponent - 1;
    bool by_two_words = all(bvec2((value.w | value.z) == 0u, room >= 64));
    value = either(by_two_words, uvec4(0u, 0u, value.xy), value);
    room -= int(by_two_words) << 6;
    bool by_a_word = all(bvec2(value.w == 0u, room >= 32));
    value = either(by_a_word, uvec4(0u, value.xyz), value);
    room -= int(by_a_word) << 5;
    int places = min(31 - findMSB(value.w | 1u), room);
    uvec2 top = value.zw << places | value.yz >> 1 >> (31 - places);

    uint rest = top.x << 21 | min(value.y << places | value.x, 1u);
    uvec2 kept = uvec2(top.x >> 11 | top.y << 21, top.y >> 11);
    // The leading one adds itself to the exponent field, and so does a carry.
    return add64(kept, uvec2(uint((rest | kept.x & 1u) > SIGN), uint(room - places) << 20));
}

// The same for a value below 2^127, and any exponent up to 4000.
uvec2 nearest_or_tiny_magnitude(uvec4 value, int exponent) {
    return nearest_magnitude(shift_right_sticky(value, max(1 - exponent, 0)), max(exponent, 1));
}

f64 assembled(uint sign, uvec2 size, bool vanishes, bool is_infinite, bool is_invalid) {
    uint kept = vanishes ? 0u : ~0u;
    size &= kept;
    bool is_special = any(bvec3(size.y >= INFINITY_HIGH, is_infinite, is_invalid));
    return pick(is_special, pick(is_invalid, NAN64, f64(0u, sign & SIGN | INFINITY_HIGH)), f64(size.x, sign & SIGN | size.y));
}

f64 software_add(f64 a, f64 b) {
    uvec2 p = pack_f64(magnitude(a)), q = pack_f64(magnitude(b));
    bool swaps = int(subtract64(p, q).y) < 0;
    f64 larger = pick(swaps, b, a), lesser = pick(swaps, a, b);
    uint opposed = uint(int(a.high ^ b.high) >> 31);

    // Only the upper half of the window is needed, so the sticky bit is at its end.
    int places = min(exponent_field(larger) - exponent_field(lesser), 63);
    uvec2 addend = significand_field(lesser);
    addend = either(places >= 32, uvec4(addend.y | min(addend.x, 1u), 0u, 0u, 0u), uvec4(addend, 0u, 0u)).xy;
    uvec2 spilled = addend << 1 << (~places & 31);
    addend = addend >> (places & 31) | uvec2(spilled.y | min(spilled.x, 1u), 0u);
    // x - y is ~(~x + y).
    uvec2 sum = add64(significand_field(larger) ^ opposed, addend) ^ opposed;

    bool vanishes = (sum.x | sum.y) == 0u;
    bool is_infinite = !is_finite(larger);
    bool is_invalid = any(bvec2(class_word(larger) > INFINITY_HIGH, (magnitude_high(lesser) & opposed) >= INFINITY_HIGH));
    uint common_sign = a.high & b.high, sign = larger.high;
    uvec2 size = nearest_magnitude(uvec4(0u, 0u, sum), exponent_field(larger) + 1);
    return assembled(vanishes ? common_sign : sign, size, vanishes, is_infinite, is_invalid);
}

f64 software_sub(f64 a, f64 b) { return software_add(a, negate(b)); }

f64 software_mul(f64 a, f64 b) {
    uvec2 size = nearest_or_tiny_magnitude(significand_product(a, b), product_exponent(a, b));
    uint most = max(class_word(a), class_word(b));
    bool vanishes = min(class_word(a), class_word(b)) == 0u;
    return assembled(a.high ^ b.high, size, vanishes, most == INFINITY_HIGH, most + uint(vanishes) > INFINITY_HIGH);
}

// The term with the lower exponent is shifted down. It loses bits only where it is too small to cancel the other.
f64 software_mad(f64 a, f64 b, f64 c) {
    uint most = max(class_word(a), class_word(b));
    bool has_zero_factor = min(class_word(a), class_word(b)) == 0u;
    int of_product = product_exponent(a, b) * int(!has_zero_factor), of_addend = exponent_field(c) + 1;
    uvec4 product = significand_product(a, b), addend = uvec4(0u, 0u, significand_field(c));
    uint product_sign = a.high ^ b.high, addend_sign = c.high, opposed = uint(int(product_sign ^ addend_sign) >> 31);

    bool product_leads = of_product > of_addend;
    uvec4 trailing = shift_right_sticky(either(product_leads, addend, product), abs(of_product - of_addend));
    // x - y is ~(~x + y). If that is negative, the sum inside is y - x - 1.
    uvec4 sum = add128(either(product_leads, product, addend) ^ opposed, trailing, 0u);
    uint flips = opposed & ~uint(int(sum.w) >> 31);
    sum = add128(sum ^ (opposed ^ flips), uvec4(0u), flips & 1u);

    bool vanishes = (sum.x | sum.y | sum.z | sum.w) == 0u;
    bool product_is_infinite = most == INFINITY_HIGH, is_infinite = max(most, class_word(c)) == INFINITY_HIGH;
    uint infinite_sign = product_is_infinite ? product_sign : addend_sign, common_sign = product_sign & addend_sign;
    uint sign = (product_leads ? product_sign : addend_sign) ^ flips;
    sign = vanishes ? common_sign : sign;
    bool is_invalid = any(bvec2(
        max(most + uint(has_zero_factor), class_word(c)) > INFINITY_HIGH, (min(most, class_word(c)) & opposed) == INFINITY_HIGH));
    uvec2 size = nearest_magnitude(sum, max(of_product, of_addend));
    return assembled(is_infinite ? infinite_sign : sign, size, vanishes, is_infinite, is_invalid);
}

// ---- Quotients and roots
//
// Both are long division. Each digit is estimated in f32, which Vulkan keeps within 2^-20 of its size, and may be
// negative. The remainder is exact, and so makes up for that. It stays small, so its upper bits are never formed.

// |x| = result × 2^(exponent - 52), with the result in [2^52, 2^53). For finite x other than zero.
uvec2 whole_significand(f64 x, out int exponent) {
    f64 significand = split_exponent(x, exponent);
    return uvec2(significand.low, significand.high & 0x001FFFFFu);
}

// A signed number over 2^places, where that is below 2^31.
float leading_part(uvec2 number, int places) { return float(int(number.x >> places | number.y << (32 - places))); }

uvec2 nearest_digit(float estimate) { return i64_from_i32(uint(int(round(estimate)))); }

// Twice a result that is less than 1 from the exact one, and a sticky bit for the side on which that lies.
uvec2 with_sticky_bit(uvec2 result, uvec2 remainder) {
    uint side = uint(int(remainder.y) >> 31) | min(remainder.x | remainder.y, 1u);
    return add64(shift_left64(result, 1), i64_from_i32(side));
}

// Takes 18 more bits. The remainder was less than twice the divisor, and ends less than the divisor.
void divide_further(inout uvec2 result, inout uvec2 remainder, uvec2 divisor, float inverse) {
    uvec2 digit = nearest_digit(leading_part(remainder, 24) * inverse);
    result = add64(shift_left64(result, 18), digit);
    remainder = subtract64(shift_left64(remainder, 18), multiply64(digit, divisor));
}

f64 software_divide(f64 a, f64 b) {
    int of_a, of_b;
    uvec2 result = uvec2(0u), remainder = whole_significand(a, of_a), divisor = whole_significand(b, of_b);
    float inverse = float(1 << 18) / leading_part(divisor, 24);
    divide_further(result, remainder, divisor, inverse);
    divide_further(result, remainder, divisor, inverse);
    divide_further(result, remainder, divisor, inverse);
    // The place of 1 is now 8 below the top bit.
    uvec2 size = nearest_or_tiny_magnitude(uvec4(0u, 0u, with_sticky_bit(result, remainder)), of_a - of_b + 1023 + 8);

    uint above = class_word(a), below = class_word(b);
    bool vanishes = any(bvec2(above == 0u, below == INFINITY_HIGH)), is_infinite = any(bvec2(above == INFINITY_HIGH, below == 0u));
    bool is_invalid = any(bvec2(max(above, below) > INFINITY_HIGH, all(bvec2(vanishes, is_infinite))));
    return assembled(a.high ^ b.high, size, vanishes, is_infinite, is_invalid);
}

f64 software_reciprocal(f64 x) { return software_divide(F64(1.0), x); }

// Takes 14 more places, by a step of Newton's method. The root has `places` after the point, and the square twice that.
uvec2 root_further(uvec2 square, uvec2 root, int places, float inverse) {
    float remainder = leading_part(subtract64(square, multiply64(root, root)), places - 20);
    return add64(shift_left64(root, 14), nearest_digit(remainder * inverse));
}

// For a square in [1, 4) with 60 places after the point. The root has 55, of which the last is sticky.
uvec2 sticky_root(uvec2 square) {
    float rough = float(square.y), inverse = inversesqrt(rough) * float(1 << 7);
    // The three roots are within 100, 2 and 0.6 of their last places.
    uvec2 root = nearest_digit(rough * inverse * float(1 << 5));
    root = root_further(shift_right64(square, 8), root, 26, inverse);
    root = root_further(shift_left64(square, 20), root, 40, inverse);
    return with_sticky_bit(root, subtract64(shift_left64(square, 48), multiply64(root, root)));
}

f64 software_sqrt(f64 x) {
    int exponent;
    uvec2 square = whole_significand(x, exponent);
    // A root is never subnormal, and never a tie. So it is enough to know the first bit that is dropped.
    uvec2 root = shift_right64(add64(sticky_root(shift_left64(square, 8 + (exponent & 1))), uvec2(4u, 0u)), 3);
    f64 result = f64(root.x, root.y + (uint((exponent >> 1) + 1022) << 20));
    return pick(is_zero(x), x, pick(any(bvec2(sign_bit(x), is_nan(x))), NAN64, pick(is_finite(x), result, x)));
}

// The upper half of a square, less up to 3, for a number below 2^63.
uvec2 upper_square(uvec2 number) {
    uvec2 high, low;
    umulExtended(number, number.yy, high, low);
    return add64(uvec2(low.y, high.y), uvec2(high.x << 1, 0u));
}

// The sum of squares is kept to 2^-58, which leaves the result within 0.55 ULP.
f64 software_hypot(f64 x, f64 y) {
    bool swaps = smaller(x, y);
    f64 larger = pick(swaps, y, x), lesser = pick(swaps, x, y);
    int exponent, of_lesser;
    uvec2 p = shift_left64(whole_significand(larger, exponent), 10), q = shift_left64(whole_significand(lesser, of_lesser), 10);
    uvec2 sum = add64(upper_square(p), upper_square(shift_right64(q, min(exponent - of_lesser, 63))));
    int doubles = int(sum.y >> 30);  // The root is 2 or more.
    uvec2 root = sticky_root(shift_right64(sum, 2 * doubles));
    uvec2 size = nearest_or_tiny_magnitude(uvec4(0u, 0u, root), exponent + doubles + 1023 + 8);
    bool is_infinite = any(bvec2(class_word(x) == INFINITY_HIGH, class_word(y) == INFINITY_HIGH));
    return assembled(0u, size, is_zero(larger), is_infinite, all(bvec2(is_nan(larger), !is_infinite)));
}

// ---- Polynomials

// A partial sum. In software, `value` holds a sign and a significand_field, whose lowest bits are not rounded off.
struct Horner {
    f64 value;
    int exponent;
};

Horner software_horner_start(f64 term) {
    uvec2 field = significand_field(term);
    return Horner(f64(field.x, field.y | term.high & SIGN), exponent_field(term));
}

// p × x + term, to 2^-58 of the larger of the two. An infinite x counts as 2^1024.
Horner software_horner_step(Horner p, f64 x, f64 term) {
    uvec2 factor = significand_field(x);
    uvec3 high, low;
    umulExtended(uvec3(p.value.low, uvec2(magnitude_high(p.value))), factor.yxy, high, low);
    uvec2 product = add64(uvec2(low.z, high.z), uvec2(high.x + high.y, 0u));
    uvec2 addend = shift_right64(significand_field(term), 1);
    int of_product = p.exponent + exponent_field(x) - 1023 + 2, of_addend = exponent_field(term) + 1;

    bool product_leads = of_product > of_addend;
    uvec2 trailing = shift_right64(product_leads ? addend : product, min(abs(of_product - of_addend), 63));
    uint product_sign = p.value.high ^ x.high, opposed = uint(int(product_sign ^ term.high) >> 31);
    // x - y is ~(~x + y). If that is negative, its complement is only a last place short of its size.
    uvec2 sum = add64((product_leads ? product : addend) ^ opposed, trailing) ^ opposed;
    uint flips = uint(int(sum.y) >> 31), sign = (product_leads ? product_sign : term.high) ^ flips;
    sum ^= flips;

    int exponent = max(of_product, of_addend), places = min(30 - findMSB(sum.y | 1u), exponent - 1);
    return Horner(f64(sum.x << places, sum.y << places | sum.x >> 1 >> (31 - places) | sign & SIGN), exponent - places);
}

f64 software_horner_end(Horner p, f64 x) {
    f64 field = magnitude(p.value);
    uvec2 size = nearest_magnitude(uvec4(0u, 0u, pack_f64(field)), min(p.exponent + 1, 4000));
    return assembled(p.value.high, size, is_zero(field), false, is_nan(x));
}

// IEEE 754 add, multiply and fma in 32-bit integers, rounded to nearest even, for devices without Float64.
// Drivers inline every call, so these are short and have no branch or loop. A NaN result has no payload.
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
    int exponent = product_exponent(a, b);
    uvec2 size = nearest_magnitude(shift_right_sticky(significand_product(a, b), max(1 - exponent, 0)), max(exponent, 1));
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

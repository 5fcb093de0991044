// For arithmetic that is right over the whole range. Operands of moderate size are used as they are; the rest
// are split into significands and exponents, and the result is put together by bits, so nothing is flushed.
#include "math/f64/primitives.glsl"

// A product or quotient of two such numbers is far from overflow and underflow, and so is its rounding error.
bool has_moderate_size(f64 x) { return magnitude_high(x) - F64(0x1p-400).high < 800u << 20; }

bool signs_differ(f64 a, f64 b) { return int(a.high ^ b.high) < 0; }

// ±1 for a finite x other than zero: all that matters of it next to a zero, an infinity or NaN.
f64 unit_or_special(f64 x) { return pick(is_finite_nonzero(x), with_sign(F64(1.0), x), x); }

// The number so many places further from zero.
f64 places_away(f64 x, int places) {
    uvec2 bits = add64(pack_f64(x), i64_from_i32(uint(places)));
    return f64(bits.x, bits.y);
}

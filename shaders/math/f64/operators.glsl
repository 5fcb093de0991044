// The expression language's operators on f64.
#include "math/f64/primitives.glsl"

f64 negative_f64(f64 a) { return negate(a); }

// x × 2^128, for a small x that may be subnormal.
f64 enlarged(f64 x) {
    if (is_zero(x)) return x;
    int exponent;
    f64 fraction = with_sign(split_exponent(x, exponent), x);
    return scale(fraction, exponent + 128);
}

f64 native_gradual_add(f64 a, f64 b) {
    // Next to anything larger than this, a subnormal changes nothing.
    if (!F64_SUBNORMALS && max(magnitude_high(a), magnitude_high(b)) < F64(0x1p-960).high) {
        return scale(add(enlarged(a), enlarged(b)), -128);
    }
    return add(a, b);
}

f64 add_f64(f64 a, f64 b) { return SOFTWARE_F64 ? software_add(a, b) : native_gradual_add(a, b); }
f64 subtract_f64(f64 a, f64 b) { return add_f64(a, negate(b)); }

f64 native_gradual_mul(f64 a, f64 b) {
    f64 product = mul(a, b);
    bool may_be_flushed = !F64_SUBNORMALS && (is_zero(product) || is_nan(product));
    if (!may_be_flushed || is_zero(a) || is_zero(b) || is_nan(a) || is_nan(b)) return product;
    uint sign = (a.high ^ b.high) & SIGN;
    if (is_inf(a) || is_inf(b)) return f64(0u, sign | INFINITY_HIGH);
    int a_exponent, b_exponent;
    pair exact = exact_product(split_exponent(a, a_exponent), split_exponent(b, b_exponent));
    f64 result = scale_pair(exact, a_exponent + b_exponent);
    return f64(result.low, sign | result.high);
}

f64 multiply_f64(f64 a, f64 b) { return SOFTWARE_F64 ? software_mul(a, b) : native_gradual_mul(a, b); }

// An unsigned number that orders all but NaN, with both zeros equal.
uvec2 rank(f64 a) { return sign_bit(a) ? subtract64(uvec2(0u), pack_f64(a)) : uvec2(a.low, a.high | SIGN); }
bool ordered(f64 a, f64 b) { return !is_nan(a) && !is_nan(b); }

bool equal_f64(f64 a, f64 b) { return rank(a) == rank(b) && !is_nan(b); }
bool less_f64(f64 a, f64 b) { return below64(rank(a), rank(b)) && ordered(a, b); }
bool less_equal_f64(f64 a, f64 b) { return !below64(rank(b), rank(a)) && ordered(a, b); }

// a - b, but 0 between equal infinities too.
f64 gap_f64(f64 a, f64 b) { return pick(is_inf(a) && a == b, F64(0.0), sub(a, b)); }

// A count, in the dtype of the second argument.
f64 float_of_f64(int n, f64 like) { return f64_from_i32(uint(n)); }

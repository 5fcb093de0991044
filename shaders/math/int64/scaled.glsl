// Products of 128 bits, and the random integers that they give.
#include "math/int32/turns.glsl"
#include "math/int64/words.glsl"

// a × b + c, lowest word first.
uvec4 multiply_add128(uvec2 a, uvec2 b, uvec2 c) {
    uvec4 result;
    uint carry = 0u;
    result.x = multiply_word(a.x, b.x, c.x, carry);
    uint middle = multiply_word(a.y, b.x, c.y, carry), upper = carry;
    carry = 0u;
    result.y = multiply_word(a.x, b.y, middle, carry);
    result.z = multiply_word(a.y, b.y, upper, carry);
    result.w = carry;
    return result;
}

// The whole part of (last + 1) × the fraction whose 128 bits are `high` and `low`.
uvec2 scaled_u64(uvec2 high, uvec2 low, uvec2 last) {
    uvec2 count = add64(last, uvec2(1u, 0u));
    uvec2 whole = multiply_add128(high, count, multiply_add128(low, count, uvec2(0u)).zw).zw;
    return count == uvec2(0u) ? high : whole;
}

// A 64-bit integer is a uvec2 of (low, high) on every device, so it needs no feature.

bool is_negative64(uvec2 a) { return int(a.y) < 0; }

bool below64(uvec2 a, uvec2 b) {
    bool high_is_below = a.y < b.y, highs_tie = a.y == b.y, low_is_below = a.x < b.x;
    bool tie_is_below = highs_tie && low_is_below;  // On plain variables, && and || make no branches.
    return high_is_below || tie_is_below;
}

uvec2 add64(uvec2 a, uvec2 b) {
    uint carry;
    uint low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

uvec2 subtract64(uvec2 a, uvec2 b) {
    uint borrow;
    uint low = usubBorrow(a.x, b.x, borrow);
    return uvec2(low, a.y - b.y - borrow);
}

uvec2 negate64(uvec2 a) { return subtract64(uvec2(0u), a); }

uvec2 magnitude64(uvec2 a) { return is_negative64(a) ? negate64(a) : a; }

uvec2 multiply64(uvec2 a, uvec2 b) {
    uint high, low;
    umulExtended(a.x, b.x, high, low);
    return uvec2(low, high + a.x * b.y + a.y * b.x);
}

// Shifts by 0 to 63 places. A word is never shifted by 32, which Vulkan leaves undefined.
uvec2 shift_left64(uvec2 a, int places) {
    int within = places & 31;
    uint low = a.x << within;
    return places < 32 ? uvec2(low, a.y << within | a.x >> 1 >> (31 - within)) : uvec2(0u, low);
}

uvec2 shift_right64(uvec2 a, int places) {
    int within = places & 31;
    uint high = a.y >> within;
    return places < 32 ? uvec2(a.x >> within | a.y << 1 << (31 - within), high) : uvec2(high, 0u);
}

// The place of the highest set bit, or -1.
int top_bit64(uvec2 a) { return a.y != 0u ? 32 + findMSB(a.y) : findMSB(a.x); }

// Fractions of a turn in fixed point, as several words, for reducing large angles.

// The 96 bits that start 0 to 31 places into four words. The highest word is first.
uvec3 word_window(uvec4 words, int places) { return words.xyz << places | words.yzw >> 1 >> (31 - places); }

// A step of long multiplication: the low word of a × b + c + carry. The high word is the next carry.
uint multiply_word(uint a, uint b, uint c, inout uint carry) {
    uint high, low, first, second;
    umulExtended(a, b, high, low);
    low = uaddCarry(uaddCarry(low, c, first), carry, second);
    carry = high + first + second;
    return low;
}

// From the highest word of a fraction of a turn. What is left over is the other 30 bits, read as signed.
int nearest_quadrant(uint turn) { return int((turn + 0x20000000u) >> 30); }

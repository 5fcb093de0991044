// Wrapping powers, by squaring. The exponent is read as unsigned.

uint pow_int32(uint x, uint y) {
    uint power = 1u;
    for (; y != 0u; y >>= 1, x *= x) power *= (y & 1u) != 0u ? x : 1u;
    return power;
}

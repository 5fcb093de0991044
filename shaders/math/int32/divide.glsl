// Quotients and remainders of integers of up to 32 bits, as in NumPy: a divisor of 0 gives 0, and MIN // -1 wraps.
// The signed ones divide magnitudes, since Vulkan leaves the remainder of a negative number undefined.

uint floor_divide_u32(uint a, uint b) { return b == 0u ? 0u : a / max(b, 1u); }
uint fmod_u32(uint a, uint b) { return a % max(b, 1u); }
uint remainder_u32(uint a, uint b) { return fmod_u32(a, b); }

uint magnitude32(uint a) { return int(a) < 0 ? 0u - a : a; }

// With the sign of a.
uint fmod_i32(uint a, uint b) {
    uint rest = fmod_u32(magnitude32(a), magnitude32(b));
    return int(a) < 0 ? 0u - rest : rest;
}

// With the sign of b.
uint remainder_i32(uint a, uint b) {
    uint rest = fmod_i32(a, b);
    return rest != 0u && int(a ^ b) < 0 ? rest + b : rest;
}

// A negative quotient is rounded away from zero. The sum fits, since neither magnitude is above 2^31.
uint floor_divide_i32(uint a, uint b) {
    bool negative = int(a ^ b) < 0;
    uint divisor = magnitude32(b);
    uint whole = floor_divide_u32(magnitude32(a) + (negative ? divisor - 1u : 0u), divisor);
    return negative ? 0u - whole : whole;
}

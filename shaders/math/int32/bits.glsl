// Counting the bits of an integer that is `width` bits wide.

uint own_bits(uint x, int width) { return x & ~0u >> (32 - width); }

uint popcount_int32(uint x, int width) { return uint(bitCount(own_bits(x, width))); }
uint clz_int32(uint x, int width) { return uint(width - 1 - findMSB(own_bits(x, width))); }
uint ctz_int32(uint x, int width) { return x == 0u ? uint(width) : uint(findLSB(x)); }

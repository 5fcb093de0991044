// How values are held while a kernel works on them.

const uint SIGN = 0x80000000u;
const uint MAGNITUDE = 0x7FFFFFFFu;
const uint INFINITY_BITS = 0x7F800000u;  // Of an f32.

// An f64 is its bits, so that only arithmetic on it needs the Float64 feature.
struct f64 {
    uint low;
    uint high;
};

// An 8- or 16-bit integer is held in a uint, extended as its signedness says.
uint wrap_unsigned(uint value, int width) {
    return value & ((1u << width) - 1u);
}

uint wrap_signed(uint value, int width) {
    return uint(int(value << (32 - width)) >> (32 - width));
}

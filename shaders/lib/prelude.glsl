// What every kernel starts with. The runtime sets these constants when it creates a pipeline.

layout(local_size_x_id = 0) in;

// Vulkan promises none of these, so kernels/probe.comp tries them on each device.
layout(constant_id = 1) const bool FUSED_FMA = false;  // fma() rounds once.
layout(constant_id = 2) const bool EXACT_HALF = false;  // (un)packHalf2x16 are exact or round to nearest even.
layout(constant_id = 3) const bool F64_SUBNORMALS = false;  // f64 arithmetic does not flush them.

// A routine asks is_rare() before it leaves its main path. A kernel may then take a vector by the fast path, with none of
// those branches, and again by the slow path only if an element needed one. See kernels/map/base.jinja.
bool in_fast_path = false, needs_slow_path = false;

bool is_rare(bool condition) {
    needs_slow_path = needs_slow_path || condition;
    return condition && !in_fast_path;
}

// Grids have two axes, because one may hold only 65,535 groups.
uint group_in_grid() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

// Divides `index`, which is below 2^31, by `length`, and returns the remainder. Multiplying by the host's
// `divider` is several times quicker than dividing.
uint take_remainder(inout uint index, uint length, uint divider) {
    uint high, low;
    umulExtended(index, divider, high, low);
    uint quotient = (high + index) >> (findMSB(length - 1u) + 1);
    uint remainder = index - quotient * length;
    index = quotient;
    return remainder;
}

// Of the word that starts at byte `at`, the bits that lie in the bytes from `first` up to `end`.
uint byte_mask(uint at, uint first, uint end) {
    uint low = clamp(first, at, at + 4u) - at, high = clamp(end, at, at + 4u) - at;
    return high > low ? ~0u >> (32u - 8u * (high - low)) << 8u * low : 0u;
}

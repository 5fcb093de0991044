// The Philox generators (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"), and the state that feeds them.
#include "math/int64/scaled.glsl"

// A krnl.random.Generator, as five u64. NumPy's stream is one of 64-bit words, of which an f32 takes half.
struct Generator {
    uvec2 key0, key1;
    uvec2 words;  // How many of NumPy's have been used.
    uvec2 spare;  // The half that an f32 left over, and whether there is one.
    uvec2 draws;  // How many calls have drawn from it.
};

uvec4 philox4x32(uvec4 counter, uvec2 key) {
    for (uint round = 0; round < 10; round++) {
        uvec2 high, low;
        umulExtended(uvec2(0xD2511F53u, 0xCD9E8D57u), counter.xz, high, low);
        counter = uvec4(high.y ^ counter.y ^ key.x, low.y, high.x ^ counter.w ^ key.y, low.x);
        key += uvec2(0x9E3779B9u, 0xBB67AE85u);
    }
    return counter;
}

// Its counter is 64 bits here. The result is in halves, each low one first.
uint[8] philox4x64(uvec2 counter, uvec2 key0, uvec2 key1) {
    uvec2 a = counter, b = uvec2(0u), c = uvec2(0u), d = uvec2(0u);
    for (uint round = 0; round < 10; round++) {
        uvec4 first = multiply_add128(uvec2(0xE14C6C93u, 0xD2E7470Eu), a, uvec2(0u));
        uvec4 second = multiply_add128(uvec2(0x95121157u, 0xCA5A8263u), c, uvec2(0u));
        a = second.zw ^ b ^ key0;
        b = second.xy;
        c = first.zw ^ d ^ key1;
        d = first.xy;
        key0 = add64(key0, uvec2(0x7F4A7C15u, 0x9E3779B9u));
        key1 = add64(key1, uvec2(0x84CAA73Bu, 0xBB67AE85u));
    }
    return uint[](a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y);
}

// Eight halves of NumPy's stream, from the one at `position`. Its first block has the counter 1.
uint[8] numpy_halves(Generator generator, uvec2 position) {
    uint skipped = position.x % 8;
    uint halves[16];
    [[unroll]] for (uint i = 0; i < 8; i++) halves[i] = 0;
    [[dont_unroll]] for (uint blocks = skipped == 0 ? 1 : 2; blocks > 0; blocks--) {
        uint block[8] = philox4x64(add64(shift_right64(position, 3), uvec2(blocks, 0u)), generator.key0, generator.key1);
        [[unroll]] for (uint i = 0; i < 8; i++) {
            halves[i + 8] = halves[i];
            halves[i] = block[i];
        }
    }
    // Shifts by constants keep the array in registers.
    [[unroll]] for (uint i = 0; i < 11; i++) halves[i] = (skipped & 4) != 0 ? halves[i + 4] : halves[i];
    [[unroll]] for (uint i = 0; i < 9; i++) halves[i] = (skipped & 2) != 0 ? halves[i + 2] : halves[i];
    [[unroll]] for (uint i = 0; i < 8; i++) halves[i] = (skipped & 1) != 0 ? halves[i + 1] : halves[i];
    return uint[](halves[0], halves[1], halves[2], halves[3], halves[4], halves[5], halves[6], halves[7]);
}

// 128 bits for what need not match NumPy, at less than half the cost. Each call has 2^64 such blocks to itself.
uvec4 own_block(Generator generator, uvec2 block) {
    return philox4x32(uvec4(block, add64(generator.key1, generator.draws)), generator.key0);
}

uvec2[2] draw_bits(Generator generator, uvec2 group) {
    uvec4 block = own_block(generator, group);
    return uvec2[](block.xy, block.zw);
}

// Distributions in f32 and the halves. Each `draw_` function gives the elements of one group; see lib/draws.jinja.
#include "lib/cast.glsl"
#include "lib/philox.glsl"
#include "math/f32/log.glsl"
#include "math/f32/trig.glsl"

// In [0, 1), from the top 24 bits.
float unit_uniform(uint word) { return float(word >> 8) * power_of_two(-24); }

// -ln u for u = (word + 1/2) / 2^32, so it is positive and finite. Near 1, u - 1 comes straight from the bits.
float unit_exponential(uint word) {
    int n;
    float f = reduce_by_two((f32_from_u32(word) + 0.5) * power_of_two(-32), n);
    vec2 sum = log_reduced(n == 0 ? (f32_from_u32(~word) + 0.5) * minus_power_of_two(-32) : f, n);
    return -(sum.x + sum.y);
}

// Box and Muller's method. The angle is drawn as a quadrant and a rest, so it needs no reduction.
vec2 unit_normals(uvec2 words) {
    int quadrant = int(words.y >> 30);
    vec2 rest = vec2((float(int(words.y << 2) >> 8) + 0.5) * power_of_two(-24) * QUADRANT_1, 0.0);
    return sqrt(2.0 * unit_exponential(words.x)) * vec2(sin_in_quadrant(rest, quadrant + 1), sin_in_quadrant(rest, quadrant));
}

float[8] draw_uniform(Generator generator, uvec2 group) {
    uvec2 first = subtract64(shift_left64(generator.words, 1), uvec2(generator.spare.y, 0u));
    uint halves[8] = numpy_halves(generator, add64(first, shift_left64(group, 3)));
    // f64 draws may have come since the spare was left, so it need not be the half before the next word.
    if (group == uvec2(0u) && generator.spare.y != 0) halves[0] = generator.spare.x;
    float values[8];
    [[unroll]] for (uint i = 0; i < 8; i++) values[i] = unit_uniform(halves[i]);
    return values;
}

// Uniforms of `digits` significant bits. They are rounded down, since the nearest could be 1.
float[4] short_uniforms(Generator generator, uvec2 group, int digits) {
    uvec4 block = own_block(generator, group);
    float values[4];
    [[unroll]] for (uint i = 0; i < 4; i++) {
        values[i] = uintBitsToFloat(floatBitsToUint(unit_uniform(block[i])) & ~0u << (24 - digits));
    }
    return values;
}

float[4] draw_f16_uniform(Generator generator, uvec2 group) { return short_uniforms(generator, group, 11); }
float[4] draw_bf16_uniform(Generator generator, uvec2 group) { return short_uniforms(generator, group, 8); }

float[4] draw_exponential(Generator generator, uvec2 group) {
    uvec4 block = own_block(generator, group);
    return float[](unit_exponential(block.x), unit_exponential(block.y), unit_exponential(block.z), unit_exponential(block.w));
}

float[4] draw_normal(Generator generator, uvec2 group) {
    uvec4 block = own_block(generator, group);
    vec2 first = unit_normals(block.xy), second = unit_normals(block.zw);
    return float[](first.x, first.y, second.x, second.y);
}

// Marsaglia and Tsang's method, on a stream of the element's own. At most one proposal in twenty is rejected.
float standard_gamma_f32(float shape, int seed_low, int seed_high) {
    if (is_zero(shape)) return 0.0;
    if (sign_bit(shape) || !is_finite(shape)) return sign_bit(shape) ? NAN : shape;
    float d = shape + (shape < 1.0 ? 2.0 / 3.0 : -1.0 / 3.0), c = inversesqrt(d) / 3.0, t;
    uvec4 block;
    [[dont_unroll]] for (uint attempt = 0; attempt < 16; attempt++) {
        block = philox4x32(uvec4(attempt, 0u, 0u, 0u), uvec2(seed_low, seed_high));
        float x = unit_normals(block.xy).x;
        t = c * x;
        // Minus the log of the chance of acceptance. Its terms cancel where t is small, so there it is a series.
        float series = x * x * t * t * (1.0 / 12.0 - t * (1.0 / 15.0 - t * (1.0 / 18.0 - t * (1.0 / 21.0))));
        float direct = 3.0 * d * (t * (1.0 - t * (0.5 - t * (1.0 / 3.0))) - log1p_f32(t));
        if (t > -1.0 && unit_exponential(block.z) > (abs(t) < 0.0625 ? series : direct)) break;
        t = 0.0;
    }
    float value = d * fma(t, fma(t, t + 3.0, 3.0), 1.0);
    if (t < -0.25) value = d * (1.0 + t) * (1.0 + t) * (1.0 + t);  // The polynomial cancels near -1.
    // A shape below 1 was raised by 1, which a power of a uniform undoes.
    return shape < 1.0 ? value * exp_f32(-unit_exponential(block.w) / max(shape, 1e-30)) : value;
}

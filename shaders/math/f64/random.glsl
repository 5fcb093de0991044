// Distributions in f64. math/f32/random.glsl explains the methods.
#include "lib/philox.glsl"
#include "math/f64/divide.glsl"
#include "math/f64/exp.glsl"
#include "math/f64/log.glsl"
#include "math/f64/operators.glsl"
#include "math/f64/roots.glsl"
#include "math/f64/trig.glsl"

// -ln u for a u in (0, 1].
f64 unit_exponential(uvec2 word) { return magnitude(log_f64(double_from_integer(0u, uvec2(word.x | 1u, word.y), -64))); }

f64[2] unit_normals(uvec4 block) {
    int quadrant = int(block.w >> 30);
    uvec2 turn = shift_left64(block.zw, 2) | uvec2(2u, 0u);
    pair rest = pair(mul(double_from_integer(turn.y & SIGN, magnitude64(turn), -64), QUADRANT64_1), F64(0.0));
    f64 radius = sqrt_f64(mul(F64(2.0), unit_exponential(block.xy)));
    return f64[](mul(radius, sin_in_quadrant(rest, quadrant + 1)), mul(radius, sin_in_quadrant(rest, quadrant)));
}

f64[4] draw_f64_uniform(Generator generator, uvec2 group) {
    uint halves[8] = numpy_halves(generator, add64(shift_left64(generator.words, 1), shift_left64(group, 3)));
    f64 values[4];
    [[unroll]] for (uint i = 0; i < 4; i++) {
        values[i] = double_from_integer(0u, shift_right64(uvec2(halves[2 * i], halves[2 * i + 1]), 11), -53);
    }
    return values;
}

f64[2] draw_f64_exponential(Generator generator, uvec2 group) {
    uvec4 block = own_block(generator, group);
    return f64[](unit_exponential(block.xy), unit_exponential(block.zw));
}

f64[2] draw_f64_normal(Generator generator, uvec2 group) { return unit_normals(own_block(generator, group)); }

f64 standard_gamma_f64(f64 shape, int seed_low, int seed_high) {
    if (is_zero(shape)) return F64(0.0);
    if (sign_bit(shape) || !is_finite(shape)) return pick(sign_bit(shape), NAN64, shape);
    const f64 ONE = F64(1.0), THIRD = F64(0.3333333333333333);
    bool is_raised = smaller(shape, ONE);
    f64 d = add(shape, pick(is_raised, F64(0.6666666666666666), negate(THIRD))), c = mul(rsqrt_f64(d), THIRD), root;
    uvec4 tests;
    [[dont_unroll]] for (uint attempt = 0; attempt < 16; attempt++) {
        f64 x = unit_normals(philox4x32(uvec4(attempt, 0u, 0u, 0u), uvec2(seed_low, seed_high)))[0], t = mul(c, x);
        tests = philox4x32(uvec4(attempt, 1u, 0u, 0u), uvec2(seed_low, seed_high));
        root = add(ONE, t);
        f64 xt = mul(x, t), series = mul(mul(xt, xt), mad(t, F64(-0.06666666666666667), F64(0.08333333333333333)));
        f64 direct = mul(mul(F64(3.0), d), sub(mul(t, mad(t, mad(t, THIRD, F64(-0.5)), ONE)), log1p_f64(t)));
        f64 needed = pick(smaller(t, F64(0x1p-12)), series, direct);
        if (less_f64(F64(0.0), root) && less_f64(needed, unit_exponential(tests.xy))) break;
        root = ONE;
    }
    f64 value = mul(d, mul(root, mul(root, root)));
    if (is_raised) value = multiply_f64(value, exp_f64(negate(divide_f64(unit_exponential(tests.zw), shape))));
    return value;
}

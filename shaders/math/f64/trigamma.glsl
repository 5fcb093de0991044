// As math/f32/trigamma.glsl, with sixteen steps.
#include "math/f64/divide.glsl"

const f64 BERNOULLI[] = f64[](
    F64(-0.2531135531135531), F64(0.07575757575757576), F64(-0.03333333333333333),
    F64(0.023809523809523808), F64(-0.03333333333333333), F64(0.16666666666666666));

f64 trigamma_f64(f64 x) {
    f64 sum = F64(0.0);
    [[dont_unroll]] for (int step = 16; step >= 0; step--) {
        f64 t = divide_f64(F64(1.0), add(x, from_integer(step))), u = mul(t, t);
        if (step == 16) {
            [[dont_unroll]] for (int term = 0; term < BERNOULLI.length(); term++) sum = mad(sum, u, BERNOULLI[term]);
            u = mad(u, mad(t, sum, F64(0.5)), t);
            sum = F64(0.0);
        }
        sum = add(sum, u);
    }
    return sum;
}

// Written by `python -m tools.fit activation`. Edit tools/fit/families/activation.py instead.
#include "math/f64/primitives.glsl"

const f64 SELU_SLOPE64 = F64(1.0507009873554805);

const f64 SELU_DEPTH64 = F64(1.7580993408473768);

// (u - tanh u) / u³, for x = u².
// Minimax on [0.0, 1.0], to 2^-54.0.
f64 tanhshrink_ratio(f64 x) {
    const f64 terms[] = {
        F64(-1.7211832216212474e-08), F64(2.039207929475654e-07), F64(-1.1794169890020953e-06),
        F64(4.588411593959363e-06), F64(-1.4078211288620882e-05), F64(3.790375214916021e-05),
        F64(-9.614360654422002e-05), F64(0.0002388060816413685), F64(-0.0005899280752021638),
        F64(0.0014558124247667228), F64(-0.00359212466630502), F64(0.008863235189113805),
        F64(-0.021869488515248506), F64(0.05396825396757827), F64(-0.13333333333332467),
        F64(0.3333333333333333),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

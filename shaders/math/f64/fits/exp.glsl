// Written by `python -m tools.fit exp`. Edit tools/fit/families/exp.py instead.
#include "math/f64/primitives.glsl"

const f64 LOG2_E64 = F64(1.4426950408889634);

const f64 LN_2_64_1 = F64(0.6931471805601177);
const f64 LN_2_64_2 = F64(-1.7239444525614835e-13);

// (e^x - 1 - x) / x². The error is relative to e^x - 1.
// Minimax on [-0.3468, 0.3468], to 2^-61.6.
f64 exp_tail(f64 x) {
    const f64 terms[] = {
        F64(2.0895396903084336e-09), F64(2.5108703887803553e-08), F64(2.755732494088437e-07),
        F64(2.755724509623387e-06), F64(2.4801587283683526e-05), F64(0.0001984126988540422),
        F64(0.00138888888888921), F64(0.008333333333321773), F64(0.041666666666666685),
        F64(0.16666666666666677), F64(0.5),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

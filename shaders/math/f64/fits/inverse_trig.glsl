// Written by `python -m tools.fit inverse_trig`. Edit tools/fit/families/inverse_trig.py instead.
#include "math/f64/primitives.glsl"

const f64 RIGHT_ANGLE64_1 = F64(1.5707963267948966);
const f64 RIGHT_ANGLE64_2 = F64(6.123233995736766e-17);

// (asin t - t) / t³, for x = t². The error is relative to asin t.
// Minimax on [0.0, 0.250001], to 2^-59.9.
f64 asin_tail(f64 x) {
    const f64 terms[] = {
        F64(0.03262688154905248), F64(-0.020996092181569115), F64(0.021705196758806403),
        F64(0.0037074067368993804), F64(0.01077996553809576), F64(0.011398968437978295),
        F64(0.01398081292940371), F64(0.017351612728260014), F64(0.022372214942065753),
        F64(0.030381942709684487), F64(0.04464285717456365), F64(0.07499999999970865),
        F64(0.1666666666666676),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

// (atan t - t) / t³, for x = t². The error is relative to atan t.
// Minimax on [0.0, 0.250001], to 2^-57.8.
f64 atan_tail(f64 x) {
    const f64 terms[] = {
        F64(0.010116539472048724), F64(-0.02743450122428451), F64(0.04186476162339499),
        F64(-0.051219958040801566), F64(0.05858296715339949), F64(-0.06663810305161837),
        F64(0.07692073884141085), F64(-0.09090896243120081), F64(0.1111111065958264),
        F64(-0.14285714276384964), F64(0.19999999999903104), F64(-0.3333333333333298),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

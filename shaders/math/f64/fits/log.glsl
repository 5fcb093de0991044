// Written by `python -m tools.fit log`. Edit tools/fit/families/log.py instead.
#include "math/f64/primitives.glsl"

const f64 LOG2_PER_LN64_1 = F64(1.4426950408889634);
const f64 LOG2_PER_LN64_2 = F64(2.0355273740931033e-17);

const f64 LOG10_PER_LN64_1 = F64(0.4342944819032518);
const f64 LOG10_PER_LN64_2 = F64(1.098319650216765e-17);

// (2 atanh(u/2) - u) / u³, for x = u². The error is relative to u.
// Minimax on [0.0, 0.117786], to 2^-59.5.
f64 log_tail(f64 x) {
    const f64 terms[] = {
        F64(4.515382028821998e-06), F64(1.869391046334627e-05), F64(8.878693358067909e-05),
        F64(0.0004340273161432824), F64(0.002232142870481791), F64(0.012499999999817582),
        F64(0.08333333333333418),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

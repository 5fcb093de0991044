// Written by `python -m tools.fit hyperbolic`. Edit tools/fit/families/hyperbolic.py instead.
#include "math/f64/primitives.glsl"

// (2 atanh(u/2) - u) / u³, for x = u². The error is relative to u.
// Minimax on [0.0, 0.162409], to 2^-55.7.
f64 log_gap_tail(f64 x) {
    const f64 terms[] = {
        F64(4.700192567861905e-06), F64(1.8610677569638505e-05), F64(8.880162801900616e-05),
        F64(0.0004340260383044961), F64(0.0022321429266471743), F64(0.012499999998685231),
        F64(0.08333333333334174),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

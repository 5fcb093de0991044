// Written by `python -m tools.fit hyperbolic`. Edit tools/fit/families/hyperbolic.py instead.
#include "math/f64/primitives.glsl"

// (2 atanh(u/2) - u) / u³, for x = u². The error is relative to u.
// Minimax on [0.0, 0.162409], to 2^-55.7.
f64 log_gap_tail(f64 x) {
    f64 p = F64(4.700192567861905e-06);
    p = mad(p, x, F64(1.8610677569638505e-05));
    p = mad(p, x, F64(8.880162801900616e-05));
    p = mad(p, x, F64(0.0004340260383044961));
    p = mad(p, x, F64(0.0022321429266471743));
    p = mad(p, x, F64(0.012499999998685231));
    p = mad(p, x, F64(0.08333333333334174));
    return p;
}

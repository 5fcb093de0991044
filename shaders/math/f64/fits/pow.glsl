// Written by `python -m tools.fit pow`. Edit tools/fit/families/pow.py instead.
#include "math/f64/primitives.glsl"

const f64 POW_TWELFTH64_1 = F64(0.08333333333333333);
const f64 POW_TWELFTH64_2 = F64(4.625929269271485e-18);

// (2 atanh(u/2) - u - u³/12) / u⁵, for x = u². The error is relative to u.
// Minimax on [0.0, 0.117786], to 2^-66.3.
f64 pow_log_tail(f64 x) {
    const f64 terms[] = {
        F64(1.006836847312207e-06), F64(4.045644187632734e-06), F64(1.878266535933834e-05),
        F64(8.877824376014268e-05), F64(0.0004340277836020142), F64(0.002232142857038817),
        F64(0.012500000000000707),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

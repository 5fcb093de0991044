// Written by `python -m tools.fit pow`. Edit tools/fit/families/pow.py instead.

const float POW_TWELFTH_1 = 0.083333336;
const float POW_TWELFTH_2 = -2.483527e-09;

// (2 atanh(u/2) - u - u³/12) / u⁵, for x = u². The error is relative to u.
// Minimax on [0.0, 0.117786], to 2^-36.8.
float pow_log_tail(float x) {
    float p = 0.0004574147;
    p = fma(p, x, 0.0022302414);
    p = fma(p, x, 0.012500048);
    return p;
}

// Written by `python -m tools.fit hyperbolic`. Edit tools/fit/families/hyperbolic.py instead.

// (2 atanh(u/2) - u) / u³, for x = u². The error is relative to u.
// Minimax on [0.0, 0.162409], to 2^-28.3.
float log_gap_tail(float x) {
    float p = 0.0023741557;
    p = fma(p, x, 0.012486402);
    p = fma(p, x, 0.0833337);
    return p;
}

// Written by `python -m tools.fit exp`. Edit tools/fit/families/exp.py instead.

// (e^x - 1) / x.
// Minimax on [-0.25, 0.25], to 2^-23.5.
float expm1_near_zero(float x) {
    float p = 0.008335955;
    p = fma(p, x, 0.041774165);
    p = fma(p, x, 0.1666671);
    p = fma(p, x, 0.49999836);
    p = fma(p, x, 1.0);
    return p;
}

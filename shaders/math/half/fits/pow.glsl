// Written by `python -m tools.fit pow`. Edit tools/fit/families/pow.py instead.

// log2(1 + x) / x.
// Minimax on [-0.2929, 0.4143], to 2^-25.1.
float pow_log2_ratio(float x) {
    float p = 0.12578426;
    p = fma(p, x, -0.20677301);
    p = fma(p, x, 0.21549481);
    p = fma(p, x, -0.2390172);
    p = fma(p, x, 0.28795236);
    p = fma(p, x, -0.3607005);
    p = fma(p, x, 0.480909);
    p = fma(p, x, -0.7213474);
    p = fma(p, x, 1.442695);
    return p;
}

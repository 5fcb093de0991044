// Written by `python -m tools.fit activation`. Edit tools/fit/families/activation.py instead.

// (u - tanh u) / u³, for x = u².
// Minimax on [0.0, 1.0], to 2^-20.3.
float half_tanhshrink_ratio(float x) {
    float p = -0.0012273946;
    p = fma(p, x, 0.006749083);
    p = fma(p, x, -0.020882286);
    p = fma(p, x, 0.05374812);
    p = fma(p, x, -0.13331482);
    p = fma(p, x, 0.33333308);
    return p;
}

// (e^x - 1) / x.
// Minimax on [-0.25, 0.0], to 2^-21.7.
float half_elu_ratio(float x) {
    float p = 0.037862495;
    p = fma(p, x, 0.16612133);
    p = fma(p, x, 0.49997747);
    p = fma(p, x, 1.0);
    return p;
}

// Written by `python -m tools.fit hyperbolic`. Edit tools/fit/families/hyperbolic.py instead.

const float LN_OF_TWO = 0.6931472;

// sinh(u) / u, for x = u².
// Minimax on [0.0, 0.0625], to 2^-29.0.
float half_sinh_ratio(float x) {
    float p = 0.008350709;
    p = fma(p, x, 0.16666633);
    p = fma(p, x, 1.0);
    return p;
}

// tanh(u) / u, for x = u².
// Minimax on [0.0, 0.0625], to 2^-21.0.
float half_tanh_ratio(float x) {
    float p = 0.1287644;
    p = fma(p, x, -0.33324572);
    p = fma(p, x, 1.0);
    return p;
}

// asinh(u) / u, for x = u².
// Minimax on [0.0, 0.0625], to 2^-21.3.
float half_asinh_ratio(float x) {
    float p = 0.07129474;
    p = fma(p, x, -0.16659622);
    p = fma(p, x, 1.0);
    return p;
}

// atanh(u) / u, for x = u².
// Minimax on [0.0, 0.0625], to 2^-19.4.
float half_atanh_ratio(float x) {
    float p = 0.2131505;
    p = fma(p, x, 0.33307418);
    p = fma(p, x, 1.0);
    return p;
}

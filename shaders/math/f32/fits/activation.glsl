// Written by `python -m tools.fit activation`. Edit tools/fit/families/activation.py instead.

const float SELU_SLOPE = 1.050701;

const float SELU_DEPTH = 1.7580993;

// (u - tanh u) / u³, for x = u².
// Minimax on [0.0, 1.0], to 2^-25.0.
float tanhshrink_ratio(float x) {
    float p = -0.00020831598;
    p = fma(p, x, 0.0011583837);
    p = fma(p, x, -0.003539174);
    p = fma(p, x, 0.008932568);
    p = fma(p, x, -0.021915404);
    p = fma(p, x, 0.053978566);
    p = fma(p, x, -0.13333413);
    p = fma(p, x, 0.33333334);
    return p;
}

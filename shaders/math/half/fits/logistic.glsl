// Written by `python -m tools.fit logistic`. Edit tools/fit/families/logistic.py instead.

const float GELU_TANH_LINEAR_BASE_2 = 2.3022082;

const float GELU_TANH_CUBIC_BASE_2 = 0.10294324;

// ln(1 + x) / x.
// Minimax on [0.0, 1.0], to 2^-19.4.
float half_softplus_ratio(float x) {
    float p = 0.014587493;
    p = fma(p, x, -0.06784901);
    p = fma(p, x, 0.15102558);
    p = fma(p, x, -0.23611255);
    p = fma(p, x, 0.33140412);
    p = fma(p, x, -0.49990746);
    p = fma(p, x, 1.0);
    return p;
}

// Written by `python -m tools.fit logistic`. Edit tools/fit/families/logistic.py instead.

const float GELU_TANH_LINEAR_1 = 1.5957699;
const float GELU_TANH_LINEAR_2 = -7.6059644e-07;

const float GELU_TANH_CUBIC_1 = 0.071354814;
const float GELU_TANH_CUBIC_2 = 2.3988325e-09;

// (ln(1 + x) - x) / x². The error is relative to ln(1 + x).
// Minimax on [0.0, 1.0], to 2^-27.5.
float softplus_tail(float x) {
    float p = -0.0032904686;
    p = fma(p, x, 0.020086242);
    p = fma(p, x, -0.05745723);
    p = fma(p, x, 0.10661128);
    p = fma(p, x, -0.1534488);
    p = fma(p, x, 0.19692102);
    p = fma(p, x, -0.24958019);
    p = fma(p, x, 0.33330464);
    p = fma(p, x, -0.4999993);
    return p;
}

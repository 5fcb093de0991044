// Written by `python -m tools.fit exp`. Edit tools/fit/families/exp.py instead.

const float LOG2_E = 1.442695;

const float LN_2_1 = 0.69314575;
const float LN_2_2 = 1.4286068e-06;

// (e^x - 1 - x) / x². The error is relative to e^x - 1.
// Minimax on [-0.3468, 0.3468], to 2^-26.1.
float exp_tail(float x) {
    float p = 0.0013870681;
    p = fma(p, x, 0.008366265);
    p = fma(p, x, 0.041667435);
    p = fma(p, x, 0.16666546);
    p = fma(p, x, 0.49999997);
    return p;
}

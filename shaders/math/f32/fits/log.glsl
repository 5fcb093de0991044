// Written by `python -m tools.fit log`. Edit tools/fit/families/log.py instead.

const float LOG2_PER_LN_1 = 1.442695;
const float LOG2_PER_LN_2 = 1.925963e-08;

const float LOG10_PER_LN_1 = 0.4342945;
const float LOG10_PER_LN_2 = -1.010305e-08;

// (ln(1 + x) - x + x²/2) / x³. The error is relative to ln(1 + x).
// Minimax on [-0.2929, 0.4143], to 2^-30.3.
float log_tail(float x) {
    float p = 0.067479156;
    p = fma(p, x, -0.116694525);
    p = fma(p, x, 0.11883713);
    p = fma(p, x, -0.12406324);
    p = fma(p, x, 0.14220354);
    p = fma(p, x, -0.16667986);
    p = fma(p, x, 0.20002072);
    p = fma(p, x, -0.2500001);
    p = fma(p, x, 0.33333313);
    return p;
}

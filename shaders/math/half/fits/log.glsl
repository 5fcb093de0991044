// Written by `python -m tools.fit log`. Edit tools/fit/families/log.py instead.

const float LN_PER_LOG2 = 0.6931472;

const float LOG10_PER_LOG2 = 0.30103;

// log2(1 + x) / x.
// Minimax on [-0.125, 0.125], to 2^-21.5.
float log2_near_one(float x) {
    float p = 0.2930214;
    p = fma(p, x, -0.3653891);
    p = fma(p, x, 0.48087853);
    p = fma(p, x, -0.7213294);
    p = fma(p, x, 1.442695);
    return p;
}

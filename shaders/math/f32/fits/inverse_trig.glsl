// Written by `python -m tools.fit inverse_trig`. Edit tools/fit/families/inverse_trig.py instead.

const float RIGHT_ANGLE_1 = 1.5707965;
const float RIGHT_ANGLE_2 = -1.6292068e-07;

// (asin t - t) / t³, for x = t². The error is relative to asin t.
// Minimax on [0.0, 0.250001], to 2^-31.7.
float asin_tail(float x) {
    float p = 0.03769196;
    p = fma(p, x, 0.014316893);
    p = fma(p, x, 0.031838845);
    p = fma(p, x, 0.044513382);
    p = fma(p, x, 0.07500522);
    p = fma(p, x, 0.1666666);
    return p;
}

// (atan t - t) / t³, for x = t². The error is relative to atan t.
// Minimax on [0.0, 0.250001], to 2^-31.7.
float atan_tail(float x) {
    float p = 0.039042152;
    p = fma(p, x, -0.08009076);
    p = fma(p, x, 0.10948411);
    p = fma(p, x, -0.14273107);
    p = fma(p, x, 0.19999555);
    p = fma(p, x, -0.33333328);
    return p;
}

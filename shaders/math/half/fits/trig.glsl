// Written by `python -m tools.fit trig`. Edit tools/fit/families/trig.py instead.

// (sin r - r) / r³, for x = r². The error is relative to sin r.
// Minimax on [0.0, 2.54722], to 2^-19.6.
float short_sin_tail(float x) {
    float p = -0.00018500528;
    p = fma(p, x, 0.008313012);
    p = fma(p, x, -0.1666577);
    return p;
}

// (tan r - r) / r³, for x = r². The error is relative to tan r.
// Minimax on [0.0, 0.636804], to 2^-17.8.
float short_tan_tail(float x) {
    float p = 0.044164196;
    p = fma(p, x, 0.040273648);
    p = fma(p, x, 0.13641213);
    p = fma(p, x, 0.33312485);
    return p;
}

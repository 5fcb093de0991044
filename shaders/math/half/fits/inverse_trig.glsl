// Written by `python -m tools.fit inverse_trig`. Edit tools/fit/families/inverse_trig.py instead.

// θ / sin θ, for x = cos θ.
// Minimax on [0.0, 1.0], to 2^-18.5.
float angle_over_sine(float x) {
    float p = 0.04221343;
    p = fma(p, x, -0.19423135);
    p = fma(p, x, 0.4199665);
    p = fma(p, x, -0.6171669);
    p = fma(p, x, 0.777996);
    p = fma(p, x, -0.9995674);
    p = fma(p, x, 1.5707921);
    return p;
}

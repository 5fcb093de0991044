// Written by `python -m tools.fit gamma`. Edit tools/fit/families/gamma.py instead.

const float STIRLING_BASE = 0.41893855;

const float DIGAMMA_GAP_1 = 0.53836787;
const float DIGAMMA_GAP_2 = -1.243815e-08;

// lgamma(2 + x) / (x(x + 1)).
// Minimax on [-1.0, 1.0], to 2^-25.9.
float lgamma_near(float x) {
    float p = 1.0077668e-05;
    p = fma(p, x, -3.5155743e-05);
    p = fma(p, x, 4.952631e-05);
    p = fma(p, x, -6.191516e-05);
    p = fma(p, x, 0.0001607269);
    p = fma(p, x, -0.00041650914);
    p = fma(p, x, 0.0009300392);
    p = fma(p, x, -0.0021057816);
    p = fma(p, x, 0.004994513);
    p = fma(p, x, -0.012384369);
    p = fma(p, x, 0.032965414);
    p = fma(p, x, -0.1003173);
    p = fma(p, x, 0.42278433);
    return p;
}

// a·(lgamma(a) - (a - 1/2) ln a + a - ln(2π) / 2), for x = 1 / a².
// Minimax on [0.0, 0.111111], to 2^-29.7.
float lgamma_far(float x) {
    float p = 0.0006792442;
    p = fma(p, x, -0.0027699363);
    p = fma(p, x, 0.083333164);
    return p;
}

// sin(πr) / (πr), for x = r².
// Minimax on [0.0, 0.25], to 2^-27.2.
float lgamma_sinc(float x) {
    float p = 0.024716277;
    p = fma(p, x, -0.19044326);
    p = fma(p, x, 0.81171584);
    p = fma(p, x, -1.6449333);
    p = fma(p, x, 1.0);
    return p;
}

// digamma(2 + x) / (2 + x - root).
// Minimax on [-1.0, 1.0], to 2^-25.9.
float digamma_near(float x) {
    float p = -0.00010673719;
    p = fma(p, x, 0.0002037197);
    p = fma(p, x, -6.809842e-05);
    p = fma(p, x, 0.00016622941);
    p = fma(p, x, -0.00074210577);
    p = fma(p, x, 0.0014597642);
    p = fma(p, x, -0.0027194673);
    p = fma(p, x, 0.005527472);
    p = fma(p, x, -0.011340388);
    p = fma(p, x, 0.023448301);
    p = fma(p, x, -0.049551155);
    p = fma(p, x, 0.10900021);
    p = fma(p, x, -0.26073894);
    p = fma(p, x, 0.7853075);
    return p;
}

// a²·(digamma(a) - ln a + 1 / 2a), for x = 1 / a².
// Minimax on [0.0, 0.111111], to 2^-28.4.
float digamma_far(float x) {
    float p = -0.0032327382;
    p = fma(p, x, 0.008286455);
    p = fma(p, x, -0.08333241);
    return p;
}

// (π cot(πr) - 1 / r) / r, for x = r².
// Minimax on [0.0, 0.25], to 2^-26.1.
float digamma_cotangent(float x) {
    float p = -5.1979837;
    p = fma(p, x, -0.7271965);
    p = fma(p, x, -2.2290282);
    p = fma(p, x, -1.988584);
    p = fma(p, x, -2.0354297);
    p = fma(p, x, -2.164638);
    p = fma(p, x, -3.289868);
    return p;
}

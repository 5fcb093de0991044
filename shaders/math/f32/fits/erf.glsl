// Written by `python -m tools.fit erf`. Edit tools/fit/families/erf.py instead.

const float ERF_SPLIT = 0.875;

const float GELU_END = 15.0;

const float ERFC_ROOT_2_1 = 1.4142135;
const float ERFC_ROOT_2_2 = 2.4203235e-08;

// erf(a) / a - 1, for x = a². The error is relative to erf(a) / a.
// Minimax on [0.0, 0.765625], to 2^-26.1.
float erf_near(float x) {
    float p = -0.0006020491;
    p = fma(p, x, 0.004998928);
    p = fma(p, x, -0.026770486);
    p = fma(p, x, 0.11281922);
    p = fma(p, x, -0.37612504);
    p = fma(p, x, 0.12837915);
    return p;
}

// ln erfc(0.875 + x). The error is that of erfc.
// Minimax on [0.0, 3.125], to 2^-26.8.
float erf_far(float x) {
    float p = 0.00025376456;
    p = fma(p, x, -0.002246208);
    p = fma(p, x, 0.011491977);
    p = fma(p, x, -0.047014855);
    p = fma(p, x, -0.8265084);
    p = fma(p, x, -2.4302227);
    p = fma(p, x, -1.5328244);
    return p;
}

// The k in 2Φ(-a) = e^(-a²/2) / (1 + a + ak), for x = (a - 4) / (a + 4). The error is relative to Φ(-a).
// Minimax on [-1.0, 0.578947], to 2^-24.3.
float normal_bend(float x) {
    float p = 0.0010812466;
    p = fma(p, x, 0.001555402);
    p = fma(p, x, -0.0043316167);
    p = fma(p, x, -0.0026904542);
    p = fma(p, x, 0.017663648);
    p = fma(p, x, -0.012560529);
    p = fma(p, x, -0.062598675);
    p = fma(p, x, 0.24163051);
    p = fma(p, x, 0.07400335);
    return p;
}

// erfinv(a) / a, for x = -ln(1 - a²) - 2.
// Minimax on [-2.0, 4.25], to 2^-24.6.
float erfinv_body(float x) {
    float p = 9.196081e-10;
    p = fma(p, x, -1.496386e-08);
    p = fma(p, x, 6.758506e-08);
    p = fma(p, x, 3.4169898e-07);
    p = fma(p, x, -4.930313e-06);
    p = fma(p, x, 7.532281e-06);
    p = fma(p, x, 0.00021617688);
    p = fma(p, x, -0.0016921443);
    p = fma(p, x, -0.001968432);
    p = fma(p, x, 0.24976808);
    p = fma(p, x, 1.3772153);
    return p;
}

// erfinv(a) / a - sqrt(w), for w = -ln(1 - a²) and x = sqrt(w) - 3. The error is relative to sqrt(w).
// Minimax on [-0.51, 1.0], to 2^-26.7.
float erfinv_tail(float x) {
    float p = -5.5890756e-05;
    p = fma(p, x, -0.00014677524);
    p = fma(p, x, 0.0013577834);
    p = fma(p, x, -0.003525012);
    p = fma(p, x, 0.005707396);
    p = fma(p, x, -0.007650158);
    p = fma(p, x, 0.009444085);
    p = fma(p, x, 0.0016755147);
    p = fma(p, x, -0.16702318);
    return p;
}

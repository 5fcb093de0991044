// Written by `python -m tools.fit erf`. Edit tools/fit/families/erf.py instead.

const float ERF_F16_REACH = 4.5;

// erf(a) / a, for x = a² - 4.5.
// Minimax on [-4.5, 4.5], to 2^-20.3.
float erf_f16_ratio(float x) {
    float p = 3.4754316e-10;
    p = fma(p, x, -4.4390833e-09);
    p = fma(p, x, 3.155789e-08);
    p = fma(p, x, -2.948673e-07);
    p = fma(p, x, 2.9133644e-06);
    p = fma(p, x, -2.4025921e-05);
    p = fma(p, x, 0.00017691175);
    p = fma(p, x, -0.0012072638);
    p = fma(p, x, 0.007777466);
    p = fma(p, x, -0.050844952);
    p = fma(p, x, 0.4701319);
    return p;
}

const float ERF_BF16_REACH = 3.0;

// erf(a) / a, for x = a² - 3.0.
// Minimax on [-3.0, 3.0], to 2^-16.5.
float erf_bf16_ratio(float x) {
    float p = -1.296508e-06;
    p = fma(p, x, 1.1935134e-05);
    p = fma(p, x, -7.345034e-05);
    p = fma(p, x, 0.00049376016);
    p = fma(p, x, -0.0030749263);
    p = fma(p, x, 0.016712971);
    p = fma(p, x, -0.0854877);
    p = fma(p, x, 0.5690845);
    return p;
}

// log2 Φ(-x) + 8. The error is absolute, and counts for less where gelu(-x) is subnormal.
// Minimax on [0.0, 15.0], to 2^-18.7.
float gelu_f16_exponent(float x) {
    float p = 1.6357083e-08;
    p = fma(p, x, -5.6033025e-07);
    p = fma(p, x, 5.8431456e-06);
    p = fma(p, x, 7.1069408e-06);
    p = fma(p, x, -0.00071271934);
    p = fma(p, x, 0.008010364);
    p = fma(p, x, -0.05333459);
    p = fma(p, x, -0.4588543);
    p = fma(p, x, -1.1511558);
    p = fma(p, x, 7.0);
    return p;
}

// log2 Φ(-x) + 64. The error is absolute, and counts for less where gelu(-x) is subnormal.
// Minimax on [0.0, 15.0], to 2^-16.0.
float gelu_bf16_exponent(float x) {
    float p = 5.2577623e-11;
    p = fma(p, x, -5.436614e-09);
    p = fma(p, x, 2.402948e-07);
    p = fma(p, x, -6.081491e-06);
    p = fma(p, x, 9.922785e-05);
    p = fma(p, x, -0.0011142308);
    p = fma(p, x, 0.009009387);
    p = fma(p, x, -0.054687146);
    p = fma(p, x, -0.45798287);
    p = fma(p, x, -1.1513441);
    p = fma(p, x, 63.0);
    return p;
}

// erfinv(a) / a, for x = log2(1 - a²).
// Minimax on [-10.1, 0.0], to 2^-20.6.
float erfinv_half_ratio(float x) {
    float p = -6.9039263e-10;
    p = fma(p, x, -4.8859192e-08);
    p = fma(p, x, -1.3096161e-06);
    p = fma(p, x, -1.6046253e-05);
    p = fma(p, x, -5.603192e-05);
    p = fma(p, x, 0.0007330749);
    p = fma(p, x, 0.0055120797);
    p = fma(p, x, -0.16083108);
    p = fma(p, x, 0.88622636);
    return p;
}

// Written by `python -m tools.fit gamma`. Edit tools/fit/families/gamma.py instead.

const float DIGAMMA_ROOT_1 = 1.4616321;
const float DIGAMMA_ROOT_2 = 1.243815e-08;

// lgamma(a) / ((a - 1)(a - 2)), for x = log2 a.
// Minimax on [-7.0, 4.0], to 2^-20.1.
float lgamma_f16_factor(float x) {
    float p = 1.374116e-12;
    p = fma(p, x, 1.567361e-11);
    p = fma(p, x, -1.3410942e-10);
    p = fma(p, x, -1.8696518e-09);
    p = fma(p, x, 5.844245e-09);
    p = fma(p, x, 9.693005e-08);
    p = fma(p, x, -2.0188742e-07);
    p = fma(p, x, -2.7941624e-06);
    p = fma(p, x, 6.9084363e-06);
    p = fma(p, x, -8.221201e-06);
    p = fma(p, x, -0.00019619214);
    p = fma(p, x, 0.015765095);
    p = fma(p, x, -0.16999511);
    p = fma(p, x, 0.57721514);
    return p;
}

// a·digamma(a) / (a - root), for x = log2 a.
// Minimax on [-7.0, 4.0], to 2^-19.2.
float digamma_f16_factor(float x) {
    float p = -6.434074e-13;
    p = fma(p, x, -2.3632284e-11);
    p = fma(p, x, -2.6541275e-10);
    p = fma(p, x, -1.14281376e-10);
    p = fma(p, x, 1.5978816e-08);
    p = fma(p, x, 5.7448865e-08);
    p = fma(p, x, -4.6236954e-07);
    p = fma(p, x, -1.947448e-06);
    p = fma(p, x, 1.32675e-05);
    p = fma(p, x, 2.6073916e-05);
    p = fma(p, x, -0.00056793354);
    p = fma(p, x, 0.00055265625);
    p = fma(p, x, 0.045949407);
    p = fma(p, x, 0.27426833);
    p = fma(p, x, 1.2503781);
    return p;
}

// lgamma(a) / ((a - 1)(a - 2)), for x = log2 a.
// Minimax on [-7.0, 4.0], to 2^-16.1.
float lgamma_bf16_factor(float x) {
    float p = 6.72039e-11;
    p = fma(p, x, 3.8428514e-09);
    p = fma(p, x, 2.7994336e-08);
    p = fma(p, x, -2.2335148e-07);
    p = fma(p, x, -1.7262639e-06);
    p = fma(p, x, 7.4061395e-06);
    p = fma(p, x, -1.5712065e-05);
    p = fma(p, x, -0.00019785026);
    p = fma(p, x, 0.015784381);
    p = fma(p, x, -0.16999584);
    p = fma(p, x, 0.5772074);
    return p;
}

// a·digamma(a) / (a - root), for x = log2 a.
// Minimax on [-7.0, 4.0], to 2^-16.6.
float digamma_bf16_factor(float x) {
    float p = 3.0257974e-10;
    p = fma(p, x, 5.305562e-09);
    p = fma(p, x, 5.0126174e-09);
    p = fma(p, x, -3.503579e-07);
    p = fma(p, x, -8.827702e-07);
    p = fma(p, x, 1.3405535e-05);
    p = fma(p, x, 1.768023e-05);
    p = fma(p, x, -0.00057450106);
    p = fma(p, x, 0.0005781512);
    p = fma(p, x, 0.045970455);
    p = fma(p, x, 0.2742479);
    p = fma(p, x, 1.2503698);
    return p;
}

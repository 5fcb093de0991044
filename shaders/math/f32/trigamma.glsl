// The derivative of digamma for x >= 0.5: five steps up, then the asymptotic series, whose coefficients are
// Bernoulli numbers. Only gradients use it, so it is plain rather than quick.

float trigamma_f32(float x) {
    float t = 1.0 / (x + 5.0), u = t * t;
    float sum = t + u * (0.5 + t * (1.0 / 6.0 - u * (1.0 / 30.0 - u * (1.0 / 42.0 - u * (1.0 / 30.0)))));
    for (int step = 4; step >= 0; step--) {
        float inverse = 1.0 / (x + float(step));
        sum += inverse * inverse;
    }
    return sum;
}

// Written by `python -m tools.fit trig`. Edit tools/fit/families/trig.py instead.

const float QUADRANTS_PER_RADIAN = 0.63661975;

const float QUADRANT_1 = 1.5707963;

const float QUADRANT_2 = 7.5497894e-08;

const float QUADRANT_3 = 5.3903025e-15;

// (sin r - r) / r³, for x = r². The error is relative to sin r.
// Minimax on [0.0, 0.636804], to 2^-32.5.
float sin_tail(float x) {
    float p = 2.8203547e-06;
    p = fma(p, x, -0.00019852068);
    p = fma(p, x, 0.008333378);
    p = fma(p, x, -0.16666667);
    return p;
}

// (cos r - 1 + r²/2) / r⁴, for x = r². The error is relative to cos r.
// Minimax on [0.0, 0.636804], to 2^-32.6.
float cos_tail(float x) {
    float p = 2.4412086e-05;
    p = fma(p, x, -0.001388713);
    p = fma(p, x, 0.04166664);
    return p;
}

// (tan r - r) / r³, for x = r². The error is relative to tan r.
// Minimax on [0.0, 0.636804], to 2^-29.1.
float tan_tail(float x) {
    float p = 0.004567923;
    p = fma(p, x, -0.00029581934);
    p = fma(p, x, 0.011136889);
    p = fma(p, x, 0.021167343);
    p = fma(p, x, 0.05408186);
    p = fma(p, x, 0.13332473);
    p = fma(p, x, 0.33333355);
    return p;
}

// Four words of 1/2π, highest first. Word 0 is the whole part. This is not an array, which a driver
// may copy to memory in every invocation, whether or not it is read.
uvec4 turn_bits(int first) {
    switch (first) {
        case 0: return uvec4(0x00000000u, 0x28BE60DBu, 0x9391054Au, 0x7F09D5F4u);
        case 1: return uvec4(0x28BE60DBu, 0x9391054Au, 0x7F09D5F4u, 0x7D4D3770u);
        case 2: return uvec4(0x9391054Au, 0x7F09D5F4u, 0x7D4D3770u, 0x36D8A566u);
        case 3: return uvec4(0x7F09D5F4u, 0x7D4D3770u, 0x36D8A566u, 0x4F10E410u);
        default: return uvec4(0x7D4D3770u, 0x36D8A566u, 0x4F10E410u, 0x7F9458EAu);
    }
}

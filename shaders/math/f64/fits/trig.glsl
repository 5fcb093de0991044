// Written by `python -m tools.fit trig`. Edit tools/fit/families/trig.py instead.
#include "math/f64/primitives.glsl"

const f64 QUADRANTS_PER_RADIAN64 = F64(0.6366197723675814);

const f64 QUADRANT64_1 = F64(1.5707963267948966);

const f64 QUADRANT64_2 = F64(6.123233995736765e-17);

const f64 QUADRANT64_3 = F64(1.0828566739219139e-32);

// (sin r - r) / r³, for x = r². The error is relative to sin r.
// Minimax on [0.0, 0.616853], to 2^-57.9.
f64 sin_tail(f64 x) {
    const f64 terms[] = {
        F64(1.5895433185814256e-10), F64(-2.5050734388116487e-08), F64(2.755731353851118e-06),
        F64(-0.00019841269829358528), F64(0.00833333333332184), F64(-0.1666666666666663),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

// (cos r - 1 + r²/2) / r⁴, for x = r². The error is relative to cos r.
// Minimax on [0.0, 0.616853], to 2^-63.9.
f64 cos_tail(f64 x) {
    const f64 terms[] = {
        F64(-1.1358749082675865e-11), F64(2.0875705393755688e-09), F64(-2.755731421702807e-07),
        F64(2.4801587289002062e-05), F64(-0.0013888888888873342), F64(0.041666666666666595),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

// (tan r - r) / r³, for x = r². The error is relative to tan r.
// Minimax on [0.0, 0.616853], to 2^-60.0.
f64 tan_tail(f64 x) {
    const f64 terms[] = {
        F64(9.701637653075514e-06), F64(-2.383516351079209e-05), F64(4.774732253831289e-05),
        F64(-2.456498361502399e-05), F64(6.637241073264747e-05), F64(8.402862421431804e-05),
        F64(0.00024356585717781192), F64(0.0005889171023637057), F64(0.001456034886221889),
        F64(0.0035921024069707442), F64(0.008863237772755965), F64(0.02186948840889497),
        F64(0.05396825397253393), F64(0.13333333333326083), F64(0.33333333333333376),
    };
    Horner p = horner_start(terms[0]);
    [[unroll]] for (int i = 1; i < terms.length(); i++) p = horner_step(p, x, terms[i]);
    return horner_end(p, x);
}

// Four words of 1/2π, highest first. Word 0 is the whole part. This is not an array, which a driver
// may copy to memory in every invocation, whether or not it is read.
uvec4 turn_bits64(int first) {
    switch (first) {
        case 0: return uvec4(0x00000000u, 0x28BE60DBu, 0x9391054Au, 0x7F09D5F4u);
        case 1: return uvec4(0x28BE60DBu, 0x9391054Au, 0x7F09D5F4u, 0x7D4D3770u);
        case 2: return uvec4(0x9391054Au, 0x7F09D5F4u, 0x7D4D3770u, 0x36D8A566u);
        case 3: return uvec4(0x7F09D5F4u, 0x7D4D3770u, 0x36D8A566u, 0x4F10E410u);
        case 4: return uvec4(0x7D4D3770u, 0x36D8A566u, 0x4F10E410u, 0x7F9458EAu);
        case 5: return uvec4(0x36D8A566u, 0x4F10E410u, 0x7F9458EAu, 0xF7AEF158u);
        case 6: return uvec4(0x4F10E410u, 0x7F9458EAu, 0xF7AEF158u, 0x6DC91B8Eu);
        case 7: return uvec4(0x7F9458EAu, 0xF7AEF158u, 0x6DC91B8Eu, 0x909374B8u);
        case 8: return uvec4(0xF7AEF158u, 0x6DC91B8Eu, 0x909374B8u, 0x01924BBAu);
        case 9: return uvec4(0x6DC91B8Eu, 0x909374B8u, 0x01924BBAu, 0x82746487u);
        case 10: return uvec4(0x909374B8u, 0x01924BBAu, 0x82746487u, 0x3F877AC7u);
        case 11: return uvec4(0x01924BBAu, 0x82746487u, 0x3F877AC7u, 0x2C4A69CFu);
        case 12: return uvec4(0x82746487u, 0x3F877AC7u, 0x2C4A69CFu, 0xBA208D7Du);
        case 13: return uvec4(0x3F877AC7u, 0x2C4A69CFu, 0xBA208D7Du, 0x4BAED121u);
        case 14: return uvec4(0x2C4A69CFu, 0xBA208D7Du, 0x4BAED121u, 0x3A671C09u);
        case 15: return uvec4(0xBA208D7Du, 0x4BAED121u, 0x3A671C09u, 0xAD17DF90u);
        case 16: return uvec4(0x4BAED121u, 0x3A671C09u, 0xAD17DF90u, 0x4E64758Eu);
        case 17: return uvec4(0x3A671C09u, 0xAD17DF90u, 0x4E64758Eu, 0x60D4CE7Du);
        case 18: return uvec4(0xAD17DF90u, 0x4E64758Eu, 0x60D4CE7Du, 0x272117E2u);
        case 19: return uvec4(0x4E64758Eu, 0x60D4CE7Du, 0x272117E2u, 0xEF7E4A0Eu);
        case 20: return uvec4(0x60D4CE7Du, 0x272117E2u, 0xEF7E4A0Eu, 0xC7FE25FFu);
        case 21: return uvec4(0x272117E2u, 0xEF7E4A0Eu, 0xC7FE25FFu, 0xF7816603u);
        case 22: return uvec4(0xEF7E4A0Eu, 0xC7FE25FFu, 0xF7816603u, 0xFBCBC462u);
        case 23: return uvec4(0xC7FE25FFu, 0xF7816603u, 0xFBCBC462u, 0xD6829B47u);
        case 24: return uvec4(0xF7816603u, 0xFBCBC462u, 0xD6829B47u, 0xDB4D9FB3u);
        case 25: return uvec4(0xFBCBC462u, 0xD6829B47u, 0xDB4D9FB3u, 0xC9F2C26Du);
        case 26: return uvec4(0xD6829B47u, 0xDB4D9FB3u, 0xC9F2C26Du, 0xD3D18FD9u);
        case 27: return uvec4(0xDB4D9FB3u, 0xC9F2C26Du, 0xD3D18FD9u, 0xA797FA8Bu);
        case 28: return uvec4(0xC9F2C26Du, 0xD3D18FD9u, 0xA797FA8Bu, 0x5D49EEB1u);
        case 29: return uvec4(0xD3D18FD9u, 0xA797FA8Bu, 0x5D49EEB1u, 0xFAF97C5Eu);
        case 30: return uvec4(0xA797FA8Bu, 0x5D49EEB1u, 0xFAF97C5Eu, 0xCF41CE7Du);
        case 31: return uvec4(0x5D49EEB1u, 0xFAF97C5Eu, 0xCF41CE7Du, 0xE294A4BAu);
        case 32: return uvec4(0xFAF97C5Eu, 0xCF41CE7Du, 0xE294A4BAu, 0x9AFED7ECu);
        case 33: return uvec4(0xCF41CE7Du, 0xE294A4BAu, 0x9AFED7ECu, 0x47E35742u);
        default: return uvec4(0xE294A4BAu, 0x9AFED7ECu, 0x47E35742u, 0x1580CC11u);
    }
}

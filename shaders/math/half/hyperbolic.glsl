// The hyperbolic functions and their inverses, to the 18 bits that f16 and bf16 need. Each is its textbook formula
// on the built-ins, but a polynomial below 1/4, where the formula cancels. Rare inputs go to the f32 routines.
#include "math/f32/hyperbolic.glsl"
#include "math/half/fits/hyperbolic.glsl"

// e - 1 / (4e) with e = e^x / 2.
// Worst: 0.500 ULP at -10.96875 in f16, 0.500 at 31.125 in bf16.
float sinh_half(float x) {
    if (!(magnitude(x) < 64.0)) return with_sign(halved_exponential(magnitude(x)), x);
    float e = exp2(fma(x, LOG2_E, -1.0)), square = x * x;
    return square < 0.0625 ? x * half_sinh_ratio(square) : fma(-0.25, 1.0 / e, e);
}

// e + 1 / (4e) with e = e^x / 2.
// Worst: 0.500 ULP at -10.96875 in f16, 0.500 at 31.125 in bf16.
float cosh_half(float x) {
    if (!(magnitude(x) < 64.0)) return halved_exponential(magnitude(x));
    float e = exp2(fma(x, LOG2_E, -1.0));
    return fma(0.25, 1.0 / e, e);
}

// 1 - 2 / (1 + e^2x).
// Worst: 0.500 ULP at -0.3955078 in f16, 0.498 at 0.09033203 in bf16.
float tanh_half(float x) {
    float square = x * x;
    if (is_rare(!(square < 1600.0))) return is_nan(x) ? x : with_sign(1.0, x);
    float far = fma(-2.0, 1.0 / (1.0 + exp2(x * (2.0 * LOG2_E))), 1.0);
    return square < 0.0625 ? x * half_tanh_ratio(square) : far;
}

// Worst: 0.500 ULP at 131.0 in f16, 0.500 at 3.7234915e+26 in bf16.
float asinh_half(float x) {
    float square = x * x, sum = square + 1.0;
    if (!(square < 1.0e30)) return with_sign(log_of_twice(magnitude(x)), x);
    float far = LN_OF_TWO * log2(fma(sum, inversesqrt(sum), abs(x)));
    return square < 0.0625 ? x * half_asinh_ratio(square) : with_sign(far, x);
}

// Near 1, it is asinh(sqrt(x² - 1)).
// Worst: 0.500 ULP at 1.2226562 in f16, 0.500 at 3.7234915e+26 in bf16.
float acosh_half(float x) {
    if (!(x > 1.0 && x < 1.0e15)) return x == 1.0 ? 0.0 : x < 1.0 ? NAN : log_of_twice(x);
    float square = (x - 1.0) * (x + 1.0), root = square * inversesqrt(square);
    return square < 0.0625 ? root * half_asinh_ratio(square) : LN_OF_TWO * log2(x + root);
}

// Worst: 0.501 ULP at 0.18786621 in f16, 0.498 at 0.43164062 in bf16.
float atanh_half(float x) {
    float square = x * x;
    if (!(square < 1.0)) return square == 1.0 ? with_sign(INF, x) : NAN;
    return square < 0.0625 ? x * half_atanh_ratio(square) : (0.5 * LN_OF_TWO) * log2((1.0 + x) / (1.0 - x));
}

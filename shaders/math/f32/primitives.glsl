// What the f32 and half routines are built from. math/f64/primitives.glsl has the same names for f64.
#include "lib/registers.glsl"

#define INF uintBitsToFloat(INFINITY_BITS)
#define NAN uintBitsToFloat(0x7FC00000u)

// ---- On bits: exact, for subnormals and NaN too

uint magnitude_bits(float x) { return floatBitsToUint(x) & MAGNITUDE; }
bool sign_bit(float x) { return floatBitsToInt(x) < 0; }
bool is_nan(float x) { return magnitude_bits(x) > INFINITY_BITS; }
bool is_inf(float x) { return magnitude_bits(x) == INFINITY_BITS; }
bool is_finite(float x) { return magnitude_bits(x) < INFINITY_BITS; }
bool is_zero(float x) { return magnitude_bits(x) == 0u; }
float magnitude(float x) { return uintBitsToFloat(magnitude_bits(x)); }
float negate(float x) { return uintBitsToFloat(floatBitsToUint(x) ^ SIGN); }
float with_sign(float x, float sign) { return uintBitsToFloat(magnitude_bits(x) | floatBitsToUint(sign) & SIGN); }

// 2^n, for n from -126 to 127.
float power_of_two(int n) { return intBitsToFloat((n + 127) << 23); }

// Its negative. NVIDIA spends an instruction on negating an operand of fma.
float minus_power_of_two(int n) { return intBitsToFloat((n + 256 + 127) << 23); }

// x × 2^n for n from -252 to 254. For x near 1 it rounds once, and overflows and underflows as it should.
float scale(float x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

// |x| = result × 2^exponent, with the result in [1, 2). For finite x other than zero, subnormals included.
float split_exponent(float x, out int exponent) {
    uint bits = magnitude_bits(x);
    bool subnormal = bits < 0x00800000u;
    bits = subnormal ? floatBitsToUint(float(bits)) : bits;
    exponent = int(bits >> 23) - (subnormal ? 127 + 149 : 127);
    return uintBitsToFloat(bits & 0x007FFFFFu | 0x3F800000u);
}

// ---- Arithmetic without error. A vec2 is the unevaluated sum of (high, low).

// Adding this rounds a number below 2^22 to a whole one, which the sum's low bits then hold.
const float ROUNDER = 12582912.0;
int rounded_integer(float sum) { return floatBitsToInt(sum) - floatBitsToInt(ROUNDER); }

// a + b, where |a| >= |b| or a is zero.
vec2 ordered_sum(float a, float b) {
    float sum = a + b;
    return vec2(sum, b - (sum - a));
}

vec2 exact_sum(float a, float b) {
    float sum = a + b;
    float from_b = sum - a;
    return vec2(sum, (a - (sum - from_b)) + (b - from_b));
}

// x as two numbers of 12 bits each, whose products are exact.
vec2 split_halves(float x) {
    float high = uintBitsToFloat((floatBitsToUint(x) + 0x800u) & 0xFFFFF000u);
    return vec2(high, x - high);
}

// a × b, while neither part overflows or underflows.
vec2 exact_product(float a, float b) {
    float product = a * b;
    if (FUSED_FMA) return vec2(product, fma(a, b, -product));
    vec2 p = split_halves(a), q = split_halves(b);
    return vec2(product, (((p.x * q.x - product) + p.x * q.y) + p.y * q.x) + p.y * q.y);
}

// c - a × b with one rounding, where a × b is within a factor of two of c.
float residual(float a, float b, float c) {
    if (FUSED_FMA) return fma(-a, b, c);
    vec2 product = exact_product(a, b);
    return (c - product.x) - product.y;
}

// n / d to within 0.501 ULP, where the low parts are at most a few ULP of the high ones, |d| is in
// [2^-126, 2^126], and nothing overflows or underflows. Vulkan's own division may be 2.5 ULP off.
float quotient(vec2 n, vec2 d) {
    float inverse = 1.0 / d.x;
    float first = n.x * inverse;
    return fma(fma(-first, d.y, residual(first, d.x, n.x) + n.y), inverse, first);
}

// The square root to about 44 bits, for x.x in [2^-100, 2^126] and a low part of at most a few ULP.
vec2 square_root(vec2 x) {
    float inverse = inversesqrt(x.x);
    float first = x.x * inverse;
    return vec2(first, (residual(first, first, x.x) + x.y) * (0.5 * inverse));
}

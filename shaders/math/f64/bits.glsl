// What f64 routines do on bits alone. It is exact, for subnormals and NaN too.
#include "lib/cast.glsl"

const uint INFINITY_HIGH = 0x7FF00000u;
const f64 INF64 = f64(0u, INFINITY_HIGH);
const f64 NAN64 = f64(0u, 0x7FF80000u);

// The upper word of |x|. Comparing it with a constant's is the cheapest test of a range.
uint magnitude_high(f64 x) { return x.high & MAGNITUDE; }
bool sign_bit(f64 x) { return int(x.high) < 0; }
bool is_nan(f64 x) { return (magnitude_high(x) | uint(x.low != 0u)) > INFINITY_HIGH; }
bool is_inf(f64 x) { return magnitude_high(x) == INFINITY_HIGH && x.low == 0u; }
bool is_finite(f64 x) { return magnitude_high(x) < INFINITY_HIGH; }
bool is_zero(f64 x) { return (magnitude_high(x) | x.low) == 0u; }
bool is_finite_nonzero(f64 x) { return is_finite(x) && !is_zero(x); }
f64 magnitude(f64 x) { return f64(x.low, magnitude_high(x)); }
f64 negate(f64 x) { return f64(x.low, x.high ^ SIGN); }
f64 with_sign(f64 x, f64 sign) { return f64(x.low, magnitude_high(x) | sign.high & SIGN); }

// `condition ? a : b` without the branch that GLSL makes of it for a struct.
f64 pick(bool condition, f64 a, f64 b) { return f64(condition ? a.low : b.low, condition ? a.high : b.high); }

// |a| < |b|, where NaN counts as the largest.
bool smaller(f64 a, f64 b) { return below64(pack_f64(magnitude(a)), pack_f64(magnitude(b))); }

// 2^n, for n from -1022 to 1023.
f64 power_of_two64(int n) { return f64(0u, uint(n + 1023) << 20); }

// |x| = result × 2^exponent, with the result in [1, 2). For finite x other than zero, subnormals included.
f64 split_exponent(f64 x, out int exponent) {
    x = magnitude(x);
    exponent = -1023;
    if (x.high < 0x00100000u) {
        x = f64_from_u64(pack_f64(x));
        exponent -= 1074;
    }
    exponent += int(x.high >> 20);
    return f64(x.low, x.high & 0x000FFFFFu | 0x3FF00000u);
}

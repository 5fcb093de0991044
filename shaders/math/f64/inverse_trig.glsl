// The inverses of sine, cosine and tangent. Each finds a small angle from an axis or a diagonal.
#include "math/f64/primitives.glsl"
#include "math/f64/fits/inverse_trig.glsl"

// count·π/2 + angle, where the count is a multiple of 0.5 from -2 to 1.5. Unless it is 0, the angle is the
// smaller term.
f64 plus_right_angles(f64 count, pair angle) {
    pair sum = ordered_sum(mul(count, RIGHT_ANGLE64_1), angle.high);
    return add(sum.high, add(mad(count, RIGHT_ANGLE64_2, sum.low), angle.low));
}

f64 right_angle_with_sign(f64 x) { return with_sign(add(RIGHT_ANGLE64_1, RIGHT_ANGLE64_2), x); }

// ---- asin and acos

// For |x| >= 1 and NaN, where only ±1 have a result.
f64 asin_at_edge(f64 x) { return pick(magnitude(x) == F64(1.0), right_angle_with_sign(x), NAN64); }

// asin a for a in [0, 0.5), or if `high`, acos a = 2 asin √((1 - a) / 2) for a in [0.5, 1).
pair arc_from_nearer_end(f64 a, bool high) {
    f64 chord_squared = mad(a, F64(-2.0), F64(2.0));
    pair chord = square_root(pair(chord_squared, F64(0.0)));
    chord = ordered_sum(chord.high, chord.low);
    pair t = pair(pick(high, chord.high, a), pick(high, chord.low, F64(0.0)));
    f64 square = pick(high, mul(F64(0.25), chord_squared), mul(a, a));
    return pair(t.high, mad(mul(t.high, square), asin_tail(square), t.low));
}

// From 0.5 on, asin a = π/2 - acos a.
// Worst: 0.64 ULP at 0.5000926164196978.
f64 asin_f64(f64 x) {
    f64 a = magnitude(x);
    if (a.high - F64(0x1p-27).high >= F64(1.0).high - F64(0x1p-27).high) {
        return pick(a.high < F64(1.0).high, x, asin_at_edge(x));
    }
    bool high = a.high >= F64(0.5).high;
    // The sign is replaced, so acos a - π/2 does as well.
    return with_sign(plus_right_angles(pick(high, F64(-1.0), F64(0.0)), arc_from_nearer_end(a, high)), x);
}

// With a = |x|, the magnitude of acos a - π, asin a + π/2, asin a - π/2 or acos a, as x goes from -1 to 1.
// Worst: 0.58 ULP at 0.5650229200955205.
f64 acos_f64(f64 x) {
    f64 a = magnitude(x);
    if (a.high >= F64(1.0).high) return sub(right_angle_with_sign(a), asin_at_edge(x));
    bool high = a.high >= F64(0.5).high;
    f64 count = pick(sign_bit(x), pick(high, F64(-2.0), F64(1.0)), pick(high, F64(0.0), F64(-1.0)));
    return magnitude(plus_right_angles(count, arc_from_nearer_end(a, high)));
}

// ---- atan and atan2

// Whether |x| is in [2^-400, 2^400), so that no step in dividing two such numbers overflows or underflows.
bool is_moderate_side(f64 x) { return magnitude_high(x) - F64(0x1p-400).high < 800u << 20; }

// The angle of the point (±run, rise), up to its sign, for positive and moderate sides. Within a factor of two of
// the diagonal, atan(s / l) = π/4 + atan((s - l) / (l + s)). So the polynomial's argument is at most 1/2.
f64 angle_of_sides(f64 rise, f64 run, bool leftward) {
    // The upper words decide: where they tie, either choice is right.
    bool steep = rise.high > run.high;
    f64 shorter = pick(steep, run, rise), longer = pick(steep, rise, run);
    f64 diagonal = pick(shorter.high + (1u << 20) > longer.high, F64(1.0), F64(0.0));
    f64 numerator = sub(shorter, mul(diagonal, longer));
    pair denominator = ordered_sum(longer, mul(diagonal, shorter));

    f64 inverse = rough_reciprocal(denominator.high);
    f64 first = mul(numerator, inverse);
    f64 rest = mul(mad(negate(first), denominator.low, residual(first, denominator.high, numerator)), inverse);
    f64 t = add(first, rest), square = mul(t, t);
    pair angle = pair(first, mad(mul(t, square), atan_tail(square), rest));

    // With θ = atan(s / l), the four octants have θ, -(θ - π/2), θ + π/2 and -(θ - π).
    f64 axis = pick(steep, pick(leftward, F64(1.0), F64(-1.0)), pick(leftward, F64(-2.0), F64(0.0)));
    return plus_right_angles(mad(F64(0.5), diagonal, axis), angle);
}

// The angle of (1, x).
// Worst: 0.66 ULP at 0.5000002302708558.
f64 atan_f64(f64 x) {
    if (!is_moderate_side(x)) return pick(smaller(x, F64(1.0)) || is_nan(x), x, right_angle_with_sign(x));
    return with_sign(angle_of_sides(magnitude(x), F64(1.0), false), x);
}

// split_exponent for anything but NaN: 0 and infinity are powers of two far beyond all the others.
f64 split_side(f64 x, out int exponent) {
    if (is_finite(x) && !is_zero(x)) return split_exponent(x, exponent);
    exponent = is_zero(x) ? -10000 : 10000;
    return F64(1.0);
}

// The angle of (x, y). Extreme sides give way to moderate ones with the same angle, to within rounding.
// Worst: 0.77 ULP at (0.2461464875145804, 0.49351916376318106).
f64 atan2_f64(f64 y, f64 x) {
    f64 rise = magnitude(y), run = magnitude(x);
    if (!is_moderate_side(y) || !is_moderate_side(x)) {
        if (is_nan(y) || is_nan(x)) return NAN64;
        int y_exponent, x_exponent;
        rise = split_side(y, y_exponent);
        run = split_side(x, x_exponent);
        int gap = is_zero(y) ? -10000 : y_exponent - x_exponent;
        if (gap < -399 && !sign_bit(x)) {
            return with_sign(scale(quotient(pair(rise, F64(0.0)), pair(run, F64(0.0))), max(gap, -2044)), y);
        }
        rise = mul(rise, power_of_two64(clamp(gap, -399, 399)));
    }
    return with_sign(angle_of_sides(rise, run, sign_bit(x)), y);
}

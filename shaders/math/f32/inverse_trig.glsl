// The inverses of sine, cosine and tangent. Each finds a small angle from an axis or a diagonal.
#include "math/f32/primitives.glsl"
#include "math/f32/fits/inverse_trig.glsl"

const float RIGHT_ANGLE = RIGHT_ANGLE_1 + RIGHT_ANGLE_2;

// count·π/2 + angle, where the count is a multiple of 0.5 from -2 to 1.5. Unless it is 0, the angle is the
// smaller term.
float plus_right_angles(float count, vec2 angle) {
    vec2 sum = ordered_sum(count * RIGHT_ANGLE_1, angle.x);
    return sum.x + (fma(count, RIGHT_ANGLE_2, sum.y) + angle.y);
}

// ---- asin and acos

// For |x| >= 1 and NaN, where only ±1 have a result.
float asin_at_edge(float x) { return magnitude(x) == 1.0 ? x * RIGHT_ANGLE : NAN; }

// asin a for a in [0, 0.5), or if `high`, acos a = 2 asin √((1 - a) / 2) for a in [0.5, 1).
vec2 arc_from_nearer_end(float a, bool high) {
    float gap = 1.0 - a;
    vec2 chord = square_root(vec2(gap + gap, 0.0));
    chord = ordered_sum(chord.x, chord.y);
    vec2 t = high ? chord : vec2(a, 0.0);
    float square = high ? 0.5 * gap : a * a;
    return vec2(t.x, fma(t.x * square, asin_tail(square), t.y));
}

// From 0.5 on, asin a = π/2 - acos a.
// Worst: 0.63 ULP at 0.5042262.
float asin_f32(float x) {
    float a = magnitude(x);
    if (!(a < 1.0)) return asin_at_edge(x);
    bool high = a >= 0.5;
    // The sign is replaced, so acos a - π/2 does as well.
    return with_sign(plus_right_angles(high ? -1.0 : 0.0, arc_from_nearer_end(a, high)), x);
}

// With a = |x|, the magnitude of acos a - π, asin a + π/2, asin a - π/2 or acos a, as x goes from -1 to 1.
// Worst: 0.61 ULP at 0.5705734.
float acos_f32(float x) {
    float a = magnitude(x);
    if (!(a < 1.0)) return RIGHT_ANGLE - asin_at_edge(x);
    bool high = a >= 0.5;
    float side = with_sign(1.0, x);
    return magnitude(plus_right_angles(high ? side - 1.0 : -side, arc_from_nearer_end(a, high)));
}

// ---- atan and atan2

// Whether |x| is in [2^-40, 2^40), so that no step in dividing two such numbers overflows or underflows.
bool is_moderate_side(float x) { return magnitude_bits(x) - ((127u - 40u) << 23) < 80u << 23; }

// The angle of the point (±run, rise), up to its sign, for positive and moderate sides. Within a factor of two of
// the diagonal, atan(s / l) = π/4 + atan((s - l) / (l + s)). So the polynomial's argument is at most 1/2.
float angle_of_sides(float rise, float run, bool leftward) {
    float shorter = min(rise, run), longer = max(rise, run);
    float diagonal = shorter + shorter > longer ? 1.0 : 0.0;
    float numerator = fma(-diagonal, longer, shorter);
    vec2 denominator = ordered_sum(longer, diagonal * shorter);

    float inverse = 1.0 / denominator.x;
    float first = numerator * inverse;
    float rest = fma(-first, denominator.y, residual(first, denominator.x, numerator)) * inverse;
    float t = first + rest, square = t * t;
    vec2 angle = vec2(first, fma(t * square, atan_tail(square), rest));

    // With θ = atan(s / l), the four octants have θ, -(θ - π/2), θ + π/2 and -(θ - π).
    float axis = rise > run ? (leftward ? 1.0 : -1.0) : (leftward ? -2.0 : 0.0);
    return plus_right_angles(fma(0.5, diagonal, axis), angle);
}

// The angle of (1, x).
// Worst: 0.68 ULP at 0.49733818.
float atan_f32(float x) {
    if (!is_moderate_side(x)) return magnitude(x) > 1.0 ? with_sign(RIGHT_ANGLE, x) : x;
    return with_sign(angle_of_sides(magnitude(x), 1.0, false), x);
}

// split_exponent for anything but NaN: 0 and infinity are powers of two far beyond all the others.
float split_side(float x, out int exponent) {
    if (is_finite(x) && !is_zero(x)) return split_exponent(x, exponent);
    exponent = is_zero(x) ? -1000 : 1000;
    return 1.0;
}

// The angle of (x, y). Extreme sides give way to moderate ones with the same angle, to within rounding.
// Worst: 0.78 ULP at (-2.4516024e-20, 4.941664e-20).
float atan2_f32(float y, float x) {
    float rise = magnitude(y), run = magnitude(x);
    if (!is_moderate_side(y) || !is_moderate_side(x)) {
        if (is_nan(y) || is_nan(x)) return NAN;
        int y_exponent, x_exponent;
        rise = split_side(y, y_exponent);
        run = split_side(x, x_exponent);
        int gap = is_zero(y) ? -1000 : y_exponent - x_exponent;
        if (gap < -39 && !sign_bit(x)) {
            return with_sign(scale(quotient(vec2(rise, 0.0), vec2(run, 0.0)), max(gap, -252)), y);
        }
        rise *= power_of_two(clamp(gap, -39, 39));
    }
    return with_sign(angle_of_sides(rise, run, sign_bit(x)), y);
}

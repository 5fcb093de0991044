// lgamma and digamma. Both have a polynomial on [1, 3] with the roots factored out, step up to it from below, and
// use Stirling's series above. Negative x is reflected.
#include "math/f64/log.glsl"
#include "math/f64/fits/gamma.glsl"

// Whether x is in [2^-60, 2^1020), where 1 / x is safe to take and to refine.
bool gamma_in_range(f64 x) { return x.high - F64(0x1p-60).high < F64(0x1p1020).high - F64(0x1p-60).high; }

// ln x as a sum, for a normal x > 0.
pair gamma_log(f64 x) {
    int n;
    f64 f = reduce_by_two(x, n);
    return log_reduced(f, n);
}

// 1 / x as a sum, for |x| in range. The low part may be as much as 2^-42 of the high one.
pair gamma_inverse(f64 x) {
    f64 inverse = rough_reciprocal(x);
    return pair(inverse, mul(residual(inverse, x, F64(1.0)), inverse));
}

f64 gamma_total(pair sum) { return add(sum.high, sum.low); }

// a minus the nearest whole number, for a >= 0. From 2^52 on, every f64 is whole.
f64 gamma_fraction(f64 a) {
    return pick(a.high < F64(0x1p52).high, sub(a, sub(add(a, F64(0x1p52)), F64(0x1p52))), F64(0.0));
}

// Below 1, lgamma(x) = lgamma(x + 1) - ln x. So too at 1, which then gives +0.
f64 lgamma_positive(f64 x) {
    pair logarithm = gamma_log(x);
    if (x.high >= F64(3.0).high) {
        f64 inverse = gamma_total(gamma_inverse(x));
        f64 series = mad(inverse, lgamma_far(mul(inverse, inverse)), STIRLING_BASE64);
        return mad(sub(x, F64(0.5)), add(sub(logarithm.high, F64(1.0)), logarithm.low), series);
    }
    bool stepped = !smaller(F64(1.0), x);
    f64 from_one = pick(stepped, x, sub(x, F64(1.0))), from_two = sub(from_one, F64(1.0));
    f64 roots = mul(from_one, from_two), factor = lgamma_near(from_two);
    return stepped ? sub(mad(roots, factor, negate(logarithm.high)), logarithm.low) : mul(roots, factor);
}

// lgamma(-a), for an a in range.
f64 lgamma_negative(f64 a) {
    if (a.high >= F64(32.0).high) {
        f64 r = gamma_fraction(a);
        if (is_zero(r)) return INF64;
        return negate(add(log_f64(magnitude(mul(mul(a, r), lgamma_sinc(mul(r, r))))), lgamma_positive(a)));
    }
    // The reflection's two terms would cancel here, so step up to [1, 2] by Γ(x) = Γ(x + 1) / x. A pole takes ln 0.
    f64 product = F64(1.0);
    for (; a.high >= F64(1.0).high; a = sub(a, F64(1.0))) product = mul(product, a);
    f64 roots = mul(a, sub(F64(1.0), a));
    return negate(mad(roots, lgamma_near(negate(a)), log_f64(mul(product, roots))));
}

// Worst: 2.01 ULP at 1.0000015697537326.
// For x < 0, in ULP of max(|result|, 1): 2.62 at -32.00000000143192.
f64 lgamma_f64(f64 x) {
    if (gamma_in_range(x)) return lgamma_positive(x);
    f64 a = magnitude(x);
    if (gamma_in_range(a)) return lgamma_negative(a);
    return a.high < F64(1.0).high || is_nan(a) ? negate(log_f64(a)) : INF64;
}

// digamma(x) as a sum, so that the reflection can cancel its high part. Below 1, it is digamma(x + 1) - 1 / x.
pair digamma_positive(f64 x) {
    pair inverse = gamma_inverse(x);
    if (x.high >= F64(3.0).high) {
        pair logarithm = gamma_log(x);
        f64 t = gamma_total(inverse);
        return pair(logarithm.high, mad(t, mad(t, digamma_far(mul(t, t)), F64(-0.5)), logarithm.low));
    }
    bool stepped = x.high < F64(1.0).high;
    f64 from_two = sub(x, pick(stepped, F64(1.0), F64(2.0)));
    f64 factor = digamma_near(from_two);
    f64 small = pick(stepped, negate(inverse.low), mul(DIGAMMA_GAP64_2, factor));
    f64 near = mad(add(from_two, DIGAMMA_GAP64_1), factor, small);
    return pair(pick(stepped, negate(inverse.high), F64(0.0)), near);
}

// digamma(-a) = digamma(a) + 1 / a + π cot(πa), for an a in range.
f64 digamma_negative(f64 a) {
    f64 r = gamma_fraction(a);
    if (is_zero(r)) return NAN64;
    pair reflected = digamma_positive(a), inverse = gamma_inverse(a), pole = gamma_inverse(r);
    f64 low = mad(r, digamma_cotangent(mul(r, r)), add(add(reflected.low, pole.low), inverse.low));
    return add(add(add(reflected.high, pole.high), inverse.high), low);
}

// Worst: 2.13 ULP at 2.9513384975618218.
// For x < 0, in ULP of max(|result|, 1): 4.26 at -0.5040830082644551.
f64 digamma_f64(f64 x) {
    if (gamma_in_range(x)) return gamma_total(digamma_positive(x));
    f64 a = magnitude(x);
    if (gamma_in_range(a)) return digamma_negative(a);
    // ln x for a huge x, which is also NaN for a negative one, and -1 / x for a tiny one.
    if (a.high >= F64(1.0).high) return log_f64(x);
    if (is_zero(x)) return with_sign(INF64, negate(x));
    int exponent;
    f64 inverse = gamma_total(gamma_inverse(split_exponent(x, exponent)));
    return with_sign(scale(inverse, -exponent), negate(x));
}

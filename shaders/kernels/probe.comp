{# Tries what Vulkan leaves to the driver, and sets a bit for each shortcut that went wrong. The second word
   counts the invocations that finished.
   Invocation i takes the f16 whose bits are i, so every f16 and every tie between two is tried. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
layout(binding = 0) buffer Words { uint words[]; };

const uint FMA_FAILED = 1u, HALF_FAILED = 2u, SUBNORMALS_FAILED = 4u, ROUNDING_FAILED = 8u;

// The float controls cover infinities, NaN and -0 in sums and products, but not in fma.
// These take the words that hold the signs, and give one. Every NaN comes back the same.
uint fma_bits(uvec3 bits) {
    vec3 x = uintBitsToFloat(bits);
    uint result = floatBitsToUint(fma(x.x, x.y, x.z));
    return (result & MAGNITUDE) > INFINITY_BITS ? MAGNITUDE : result;
}
{% if float64 %}

uint fma_bits64(uvec3 bits) {
    double a = packDouble2x32(uvec2(0u, bits.x)), b = packDouble2x32(uvec2(0u, bits.y)), c = packDouble2x32(uvec2(0u, bits.z));
    uvec2 result = unpackDouble2x32(fma(a, b, c));
    return (result.y & MAGNITUDE | uint(result.x != 0u)) > 0x7FF00000u ? MAGNITUDE : result.y;
}
{% endif %}

// The operands of one of eight cases, and its result. No operand is a constant: Mesa 22 may take a chosen -0 for 0.
uvec4 special_case(uint number, uint one_bits, uint infinity_bits) {
    uint zero = launch.one ^ 0x3F800000u, sign = zero + SIGN, nan = zero + MAGNITUDE;
    uint one = zero + one_bits, infinity = zero + infinity_bits;
    switch (number & 7u) {
        case 0u: return uvec4(sign, one, sign, sign);
        case 1u: return uvec4(sign, one, zero, zero);
        case 2u: return uvec4(infinity, sign | one, one, sign | infinity);
        case 3u: return uvec4(one, one, infinity, infinity);
        case 4u: return uvec4(infinity, zero, one, nan);
        case 5u: return uvec4(infinity, one, sign | infinity, nan);
        case 6u: return uvec4(zero, nan, one, nan);
    }
    return uvec4(one, one, nan, nan);
}

bool packs_right(uint bits) {
    float value = uintBitsToFloat(bits);
    return packHalf2x16(vec2(value, -value)) == (f16_bits(value) | f16_bits(-value) << 16);
}

void main() {
    float one = uintBitsToFloat(launch.one);  // Hidden from constant folding.
    uint half_bits = invocation_index() & 0xFFFFu;

    // (1 + e)(1 - e) - 1 is -e², or 0 if the product is rounded first.
    float e = one * (1.0 / 8192.0);
    if (fma(1.0 + e, 1.0 - e, -1.0) == 0.0) atomicOr(words[launch.start0], FMA_FAILED);
    uvec4 special = special_case(half_bits, 0x3F800000u, INFINITY_BITS);
    if (fma_bits(special.xyz) != special.w) atomicOr(words[launch.start0], FMA_FAILED);
    // 1 + ½ ULP and 1 + 1½ ULP tie, to either side; and the product is 1½ + 1½ ULP.
    float ulp = 8.0 * e * e;
    if (floatBitsToUint(vec3(1.0 + 0.5 * ulp, 1.0 + 1.5 * ulp, 1.5 * (1.0 + ulp))) != uvec3(0x3F800000u, 0x3F800002u, 0x3FC00002u)) {
        atomicOr(words[launch.start0], ROUNDING_FAILED);
    }
{% if float64 %}
    double tiny = double(e) * double(e) * double(e);
    if (fma(1.0LF + tiny, 1.0LF - tiny, -1.0LF) == 0.0LF) atomicOr(words[launch.start0], FMA_FAILED);
    special = special_case(half_bits, 0x3FF00000u, 0x7FF00000u);
    if (fma_bits64(special.xyz) != special.w) atomicOr(words[launch.start0], FMA_FAILED);
    double last = tiny * double(e);
    uvec3 lows = uvec3(unpackDouble2x32(1.0LF + 0.5LF * last).x, unpackDouble2x32(1.0LF + 1.5LF * last).x, unpackDouble2x32(1.5LF * (1.0LF + last)).x);
    if (lows != uvec3(0u, 2u, 2u)) atomicOr(words[launch.start0], ROUNDING_FAILED);
    double subnormal = packDouble2x32(uvec2(half_bits + 1u, 0u));
    double tripled = subnormal * (double(one) + 1.0LF) + subnormal;
    if (unpackDouble2x32(tripled).x != 3u * (half_bits + 1u)) atomicOr(words[launch.start0], SUBNORMALS_FAILED);
{% endif %}

    uint expected = floatBitsToUint(f16_value(half_bits));
    uvec2 unpacked = floatBitsToUint(unpackHalf2x16(half_bits * 0x10001u));
    bool right;
    if ((half_bits & 0x7FFFu) > 0x7C00u) {
        right = all(greaterThan(unpacked & MAGNITUDE, uvec2(INFINITY_BITS)))
            && (packHalf2x16(vec2(uintBitsToFloat(expected & 0xFF800000u | 1u), 0.0)) & 0x7FFFu) > 0x7C00u;
    } else if ((half_bits & 0x7FFFu) == 0x7C00u) {
        right = unpacked == uvec2(expected) && packs_right(expected) && packs_right(expected - 1u);
    } else {
        float next = (half_bits & 0x7FFFu) == 0x7BFFu ? 65536.0 : abs(f16_value(half_bits + 1u));
        uint tie = floatBitsToUint(0.5 * (abs(f16_value(half_bits)) + next));
        right = unpacked == uvec2(expected)
            && packs_right(expected) && packs_right(tie - 1u) && packs_right(tie) && packs_right(tie + 1u);
    }
    if (!right) atomicOr(words[launch.start0], HALF_FAILED);
    atomicAdd(words[launch.start0 + 1u], 1u);
}
{% endblock %}

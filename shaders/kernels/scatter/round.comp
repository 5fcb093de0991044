{# Rounds the sums of fixed_point.comp, and adds them to the target. An invocation takes one place. #}
{% extends "kernels/scatter/base.jinja" %}
{% block scatter %}
layout(binding = 0) readonly buffer Digits { int digits[]; };

const int DIGITS = {{ digits }};

void main() {
    uint key = invocation_index(), offset;
    if (!locate(key, 0, offset)) return;
    int words[DIGITS + 1];
    [[unroll]] for (int i = 0; i <= DIGITS; i++) words[i] = digits[launch.start0 + i * launch.places + key];

    // When a word carried depends on timing. With each digit brought into [-2^23, 2^23), a sum has only one form.
    int carry = 0, top = 0;
    float running = 0.0, sum = 0.0;  // In units of the present digit, and of the top one that is not zero.
    [[unroll]] for (int i = 0; i < DIGITS; i++) {
        int low = (words[i] & 0xFFFFFF) + carry, digit = bitfieldExtract(low, 0, 24);
        carry = (words[i] >> 24) + ((low - digit) >> 24);
        running = running * power_of_two(-24) + float(digit);
        if (digit != 0) sum = running, top = i;
    }
    // A place whose sum is zero keeps its bits, even those of a subnormal or a NaN.
    if (sum == 0.0 && words[DIGITS] == 0) return;
    sum = sum * power_of_two(12 * top - 74) * power_of_two(12 * top - 75);
    if (words[DIGITS] != 0) sum = words[DIGITS] == 3 ? NAN : words[DIGITS] == 2 ? -INF : INF;
    store_target(offset, combine(load_target(offset), floatBitsToUint(sum)));
}
{% endblock %}

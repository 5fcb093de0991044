{# What the elementwise skeletons extend. Each defines `turn`, the work of one invocation. #}
{% extends "kernels/base.comp" %}
{% block kernel %}
{% for file in function.includes %}
#include "{{ file }}"
{% endfor %}

const uint LANES = {{ walk.lanes }};

layout({{ "binding = %d" % function.operands | length if walk.in_uniform else "push_constant" }}) uniform Launch {
{% for line in words | batch(6) %}
    uint {{ line | join(", ") }};
{% endfor %}
} launch;

{{ function.result.dtype | register }} evaluate(
    {{- "uvec2 index" if function.uses_index }}
    {%- for input in function.inputs %}{{ input.dtype | register }} {{ input.glsl }}{{ ", " if not loop.last }}{% endfor -%}
) {
{% for parameter in function.parameters %}
    {% set word = "launch." ~ parameter.glsl %}
    {{ parameter.dtype | register }} {{ parameter.glsl }} = unpack_{{ parameter.dtype }}(
        {{- word ~ "_low, " ~ word ~ "_high" if parameter.dtype.size == 8 else word ~ ", 0" }});
{% endfor %}
{% for statement in function.statements.values() %}
    {{ statement.value.dtype | register }} {{ statement.value.glsl }} = {{ statement.glsl }};
{% endfor %}
    return {{ function.result.glsl }};
}

// Neighbouring invocations take neighbouring turns. Every other dispatch runs backward, and so starts with
// the memory that the one before it left in the cache.
uint turn_index(uint repeat) {
    uint group = launch.backward != 0 ? gl_NumWorkGroups.x * gl_NumWorkGroups.y - 1 - group_index() : group_index();
    return (group * REPEATS + repeat) * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
}

{% if walk.skeleton != "dense" %}
// The coordinates of the index-th place, in C order.
uint[{{ walk.rank }}] coordinates(uint index) {
    uint at[{{ walk.rank }}];
    {% for axis in range(walk.rank - 1, 0, -1) %}
    at[{{ axis }}] = take_remainder(index, launch.length{{ axis }}, launch.divider{{ axis }});
    {% endfor %}
    at[0] = index;
    return at;
}

    {% for operand in function.operands %}
    {% set number = loop.index0 %}
// Negative strides wrap around, and so come out right.
uint offset{{ number }}(uint at[{{ walk.rank }}]) {
    return launch.start{{ number }}{% for axis in range(walk.rank) %} + at[{{ axis }}] * launch.stride{{ number }}_{{ axis }}{% endfor %};
}

    {% endfor %}
{% endif %}
{% block turn %}{% endblock %}

void main() {
{% block main %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        if (turn_index(repeat) < launch.turns) turn(turn_index(repeat));
    }
{% endblock %}
}
{% endblock %}

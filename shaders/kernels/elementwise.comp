{# What the elementwise skeletons extend. Each defines `turn`, the work of one invocation.
   `inputs` and `outputs` are pairs of an operand's number and its dtype. #}
{% extends "kernels/base.comp" %}
{% block kernel %}
{% for file in function.includes %}
#include "{{ file }}"
{% endfor %}

const uint LANES = {{ walk.lanes }};

{{ parts.launch_words(words, function.operands | length, walk.in_uniform) }}
void evaluate({{ "uvec2 index, " if function.uses_index }}
    {%- for input in function.inputs %}{{ input.dtype | register }} {{ input.glsl }}, {% endfor %}
    {%- for n, dtype in outputs %}out {{ dtype | register }} result{{ n }}{{ ", " if not loop.last }}{% endfor -%}
) {
{{ parts.parameters(function) }}{{ parts.statements(function.statements.values()) -}}
{% for n, dtype in outputs %}
    result{{ n }} = {{ function.operands[n].glsl }};
{% endfor %}
}

// Neighbouring invocations take neighbouring turns.
uint turn_index(uint repeat) {
    return (group_in_order() * REPEATS + repeat) * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
}

{% if walk.skeleton != "dense" %}
{{ parts.coordinates("coordinates", range(walk.rank)) }}
    {% for n, dtype in inputs + outputs %}
uint offset{{ n }}(uint at[{{ walk.rank }}]) { return launch.start{{ n }} + {{ parts.distance(n, range(walk.rank)) }}; }
    {% endfor %}

{% endif %}
{% block turn %}{% endblock %}

void main() {
{% block prefetch %}{% endblock %}
{% if hurries %}
    // A turn that needs care stores nothing, so its inputs are still there to take it again.
    uint left_over = 0;
    is_hasty = true;
{% endif %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        needs_care = false;
{% block take_turn %}
        if (turn_index(repeat) < launch.turns) turn(turn_index(repeat));
{% endblock %}
{% if hurries %}
        left_over |= needs_care ? 1u << repeat : 0u;
{% endif %}
    }
{% if hurries %}
    is_hasty = false;
    for (; left_over != 0; left_over &= left_over - 1) turn(turn_index(findLSB(left_over)));
{% endif %}
}
{% endblock %}

{# A convolution or its transpose, for groups of few channels. Operand 1 is the weight. #}
{% extends "kernels/windows/base.jinja" %}
{% block terms %}
{{ buffers.element_reader(1, dtype) }}
#define State {{ dtype | register }}
#define START NOTHING

void take(inout State sum, uint plane, Link to, uint channel, uint member, uvec2 own) {
    uint pair = TRANSPOSED ? (channel / RESULTS * SOURCES + member) * RESULTS + channel % RESULTS : channel * SOURCES + member;
    State weight = load_one1(launch.start1 + pair * TAPS_Y * TAPS_X + to.tap);
    // A tap that is out of step adds nothing, even if it is infinite.
    sum = multiply_add(source(plane, to), to.exists || !TRANSPOSED ? weight : NOTHING, sum);
}

State finish(State sum, uvec2 own) { return sum; }
{% endblock %}

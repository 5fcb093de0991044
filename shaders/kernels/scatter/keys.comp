{# Turns indices into keys, for sorting. #}
{% extends "kernels/scatter/base.jinja" %}
{% block scatter %}
layout(binding = 1) writeonly buffer Keys { uint keys[]; };

void main() {
    uint first = group_index() * BATCH * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    uvec2 loaded[BATCH];
    [[unroll]] for (uint i = 0; i < BATCH; i++) loaded[i] = index_of(min(first + i * gl_WorkGroupSize.x, launch.entries - 1));
    [[unroll]] for (uint i = 0; i < BATCH; i++) {
        uint entry = first + i * gl_WorkGroupSize.x;
        if (entry < launch.entries) keys[launch.start1 + entry] = key_of(loaded[i]);
    }
}
{% endblock %}

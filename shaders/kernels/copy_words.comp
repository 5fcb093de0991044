{# Copies a range of words, for stock Kompute, which can only copy whole buffers. #}
{% extends "lib/base.jinja" %}
{% block interface %}
layout(push_constant) uniform Launch { uint words, source_start, target_start; } launch;
{% endblock %}
{% block kernel %}
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };

void main() {
    uint word = group_in_grid() * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    if (word < launch.words) target[launch.target_start + word] = source[launch.source_start + word];
}
{% endblock %}

{# The first pass of a compaction. It writes to operand 1 how many elements of each tile of the mask are true. #}
{% extends "kernels/compact/base.jinja" %}
{% block pass %}
{{ buffers.element_writer(1, count_dtype) }}
void main() {
    uint tile = group_index(), total;
    count_before(own_flags(tile), total);
    if (gl_LocalInvocationID.x == 0 && tile * TILE < launch.elements) store_one1(launch.start1 + tile, uvec2(total, 0u));
}
{% endblock %}

{# The fold of rows that take more than one plain pass. An invocation takes a term and its mirror image. #}
{% extends "kernels/fft/base.jinja" %}
{% block geometry %}
const uint INNER = 1, PARTS = 1, DONE = 1, LENGTH = 1;
{% endblock %}
{% block transform %}
void main() {
    uint index = group_in_order() * gl_WorkGroupSize.x + gl_LocalInvocationID.x, width = launch.points / 2 + 1;
    uint k = index % width, mirror = launch.points - k;
    Line line = line_at(index / width);
    if (line.outer >= launch.lines) return;
    Point v[2] = {fetch(line, k), fetch(line, k == 0 && !IS_FIRST ? 0 : mirror)};
    fold(v, k, IS_FIRST);
    store(line, mirror, v[1]);
    store(line, k, v[0]);
}
{% endblock %}

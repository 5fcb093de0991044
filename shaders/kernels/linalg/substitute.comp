{# Forward substitution: buffer 0 has small lower triangles, and buffer 1 their right sides, which become the solutions.
   An invocation keeps one element, and a workgroup takes `per_group` columns of one matrix. Negative strides make an upper
   triangle a lower one. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
{% from "kernels/linalg/loops.jinja" import repeat %}
{{ scalars(0) }}
{{ scalars(1) }}
const uint LOADS = PANEL * PANEL / gl_WorkGroupSize.x;

shared Scalar triangle[PANEL][PANEL + 1], solved[gl_WorkGroupSize.x];

void main() {
    uint row = gl_LocalInvocationID.x % launch.rows, lane = gl_LocalInvocationID.x / launch.rows;
    uint groups = (launch.columns + launch.per_group - 1) / launch.per_group;
    uint matrix = group_index() / groups, column = group_index() % groups * launch.per_group + lane;
    bool helps = lane < launch.per_group && matrix < launch.batches, is_active = helps && column < launch.columns;
    uint own = matrix * launch.stride1_0 + row * launch.stride1_1 + column * launch.stride1_2;
    uint line = (helps ? matrix : 0) * launch.stride0_0 + row * launch.stride0_1;

    Scalar value = load1(is_active ? own : 0);
    Scalar factors[LOADS];
{% call repeat("n", "LOADS") %}
    factors[n] = load0(line + min(lane + n * launch.per_group, row) * launch.stride0_2);
{% endcall %}
{% call repeat("n", "LOADS") %}
    if (helps && lane + n * launch.per_group <= row) triangle[row][lane + n * launch.per_group] = factors[n];
{% endcall %}
    barrier();

    for (uint j = 0; j < launch.rows; j++) {
        Scalar factor = triangle[row][j];
        if (is_active && row == j) {
            if (launch.is_unit == 0) value = over(value, factor);
            solved[gl_LocalInvocationID.x] = value;
        }
        barrier();
        if (is_active && row > j) value = mad(negate(factor), solved[lane * launch.rows + j], value);
    }
    if (is_active) store1(own, value);
}
{% endblock %}

{# Forward substitution: buffer 0 has small lower triangles, and buffer 1 their right sides, which become the solutions.
   An invocation keeps one element, and a workgroup takes `per_group` columns, which may be of several matrices.
   Negative strides make an upper triangle a lower one. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
{{ scalars(0) }}
{{ scalars(1) }}
shared Scalar solved[gl_WorkGroupSize.x];

void main() {
    uint row = gl_LocalInvocationID.x / launch.per_group, lane = gl_LocalInvocationID.x % launch.per_group;
    uint line = group_index() * launch.per_group + lane, matrix = line / launch.columns, column = line % launch.columns;
    bool is_active = row < launch.rows && matrix < launch.batches;
    uint own = matrix * launch.stride1_0 + row * launch.stride1_1 + column * launch.stride1_2;
    uint factors = matrix * launch.stride0_0 + row * launch.stride0_1;

    Scalar value = ZERO;
    if (is_active) value = load1(own);
    for (uint j = 0; j < launch.rows; j++) {
        Scalar factor = ONE;
        if (is_active && row >= j) factor = load0(factors + j * launch.stride0_2);
        factor = pick(launch.conjugates != 0, conjugated(factor), factor);
        if (is_active && row == j) {
            if (launch.is_unit == 0) value = over(value, factor);
            solved[gl_LocalInvocationID.x] = value;
        }
        barrier();
        if (is_active && row > j) value = mad(negate(factor), solved[j * launch.per_group + lane], value);
    }
    if (is_active) store1(own, value);
}
{% endblock %}

{# Moves the rows of buffer 0, and their order in buffer 2, as lu_panel.comp said in buffer 1. In one column, an invocation
   raises the row of one pivot and sinks the row that was in its way. The order counts as one more column. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
{{ scalars(0) }}
{{ indices(1) }}
{{ indices(2) }}
void main() {
    uint per_group = gl_WorkGroupSize.x / launch.width, slot = gl_LocalInvocationID.x / launch.width, j = gl_LocalInvocationID.x % launch.width;
    uint line = group_index() * per_group + slot, matrix = line / (launch.columns + 1), column = line % (launch.columns + 1);
    bool is_active = slot < per_group && matrix < launch.batches, is_order = column == launch.columns;
    uint top = launch.first + (is_order ? matrix : matrix * launch.columns + column) * launch.rows, sunk;

    Scalar rising, sinking;
    uvec2 numbers;
    if (is_active) {
        uint risen = load1(2 * matrix * launch.width + j);
        sunk = load1((2 * matrix + 1) * launch.width + j);
        if (is_order) {
            numbers = uvec2(load2(top + risen), load2(top + j));
        } else {
            rising = load0(top + risen);
            sinking = load0(top + j);
        }
    }
    groupMemoryBarrier();
    barrier();

    // A row that stays among the top ones is a pivot's, which another invocation raises.
    if (is_active && is_order) {
        store2(top + j, numbers.x);
        if (sunk >= launch.width) store2(top + sunk, numbers.y);
    } else if (is_active) {
        store0(top + j, rising);
        if (sunk >= launch.width) store0(top + sunk, sinking);
    }
}
{% endblock %}

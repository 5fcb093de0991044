{# Makes a panel's swaps of rows, which buffer 1 lists, in the other columns of buffer 0. An invocation takes one. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
{{ scalars(0) }}
{{ indices(1) }}
void main() {
    uint matrix = invocation_index() / launch.others, column = invocation_index() % launch.others;
    if (matrix >= launch.batches) return;
    uint top = matrix * launch.stride + (column < launch.first ? column : column + launch.width) * launch.rows;
    for (uint j = 0; j < launch.width; j++) {
        uint upper = top + launch.first + j, lower = top + load1(matrix * PANEL + j);
        Scalar rising = load0(lower), sinking = load0(upper);
        store0(lower, sinking);
        store0(upper, rising);
    }
}
{% endblock %}

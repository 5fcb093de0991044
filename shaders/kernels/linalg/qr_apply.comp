{# Applies the reflectors of each tile of a panel to the tiles in the same rows: their adjoints from first to last, which
   reduces a matrix; or with `builds`, themselves from last to first, which makes Q. With no steps it writes the identity. #}
{% extends "kernels/linalg/householder.jinja" %}
{% block householder %}
{% from "kernels/linalg/loops.jinja" import repeat %}
void main() {
    locate();
{% call repeat("k", "DEPTH") %}
    column[k] = pick(launch.steps == 0 && matrix_row(k) == matrix_column, ONE, ZERO);
    if (launch.steps > 0 && is_inside(k)) column[k] = load0(element_at(k));
{% endcall %}

    for (uint turn = 0; turn < launch.steps; turn++) {
        uint step = launch.builds != 0 ? launch.steps - 1 - turn : turn;
        Scalar factor = ZERO;
        if (has_task) {
            for (uint row = place; row < height; row += launch.width * launch.bands) {
                reflectors[slot * height + row] = load1(reflector_at(step) + row);
            }
            factor = load1(reflector_at(step) + height);
        }
        barrier();
        sum_band();
        barrier();
        add_reflector(mul(pick(launch.builds != 0, conjugated(factor), factor), sum_of_bands(lane)), height, ZERO);
        barrier();
    }

{% call repeat("k", "DEPTH") %}
    if (is_inside(k)) store0(element_at(k), column[k]);
{% endcall %}
}
{% endblock %}

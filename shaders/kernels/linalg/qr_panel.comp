{# Makes each tile of a panel upper triangular by `steps` Householder reflectors, with LAPACK's signs, and keeps those. #}
{% extends "kernels/linalg/householder.jinja" %}
{% block householder %}
{% from "kernels/linalg/loops.jinja" import repeat %}
// The caller scales the elements to about 1. What is left of a column counts as zero if its squares add up to less than
// this, so that nothing below underflows.
const Real NEGLIGIBLE = {{ "F64(0x1p-400)" if is_wide else 2.0 ** -70 }};

shared Scalar heads[gl_WorkGroupSize.x];  // The row of each tile in which the reflector starts.

void main() {
    locate();
{% call repeat("k", "DEPTH") %}
    column[k] = ZERO;
    if (is_inside(k)) column[k] = load0(element_at(k));
{% endcall %}

    Real diagonal = REAL_ZERO;
    for (uint step = 0; step < launch.steps; step++) {
        Scalar own_head = ZERO;
{% call repeat("k", "DEPTH") %}
    own_head = pick(first_row + k == step, column[k], own_head);
    if (lane == step) reflectors[slot * height + first_row + k] = pick(first_row + k > step, column[k], ZERO);
{% endcall %}
        if (step - first_row < DEPTH) heads[slot * launch.width + lane] = own_head;
        barrier();
        sum_band();
        barrier();

        Scalar alpha = heads[slot * launch.width + step];
        Real tail = real_part(sum_of_bands(step)), squares = add(squared_modulus(alpha), tail);
        bool reflects = !(is_zero(tail) && is_zero(imag_part(alpha))) && !smaller(squares, NEGLIGIBLE);
        Real beta = pick(reflects, with_sign(root(squares), negate(real_part(alpha))), real_part(alpha));
        Scalar head = sub(alpha, from_real(beta));
{% if is_complex %}
        Scalar factor = pick(reflects, mul(conjugated(head), over(REAL_ONE, mul(beta, squared_modulus(head)))), ZERO);
{% else %}
        Scalar factor = pick(reflects, over(ONE, mul(beta, head)), ZERO);
{% endif %}
        if (lane == step) diagonal = beta;
        if (lane > step) {
            add_reflector(mul(factor, mad(conjugated(head), heads[slot * launch.width + lane], sum_of_bands(lane))), step, head);
        }

        if (has_task) {
            for (uint row = place; row < height; row += launch.width * launch.bands) {
                store1(reflector_at(step) + row, pick(row == step, head, reflectors[slot * height + row]));
            }
            if (place == 0) store1(reflector_at(step) + height, factor);
        }
        barrier();
    }

{% call repeat("k", "DEPTH") %}
    Scalar reduced = pick(first_row + k == lane, from_real(diagonal), ZERO);
    if (is_inside(k)) store0(element_at(k), pick(lane < launch.steps && first_row + k >= lane, reduced, column[k]));
{% endcall %}
}
{% endblock %}

{# Solves small systems: the matrices of buffer 0 are eliminated with their right sides, of buffer 1, beside them.
   Buffer 2 gets the solutions, and 3 whether each matrix is singular. #}
{% extends "kernels/linalg/elimination.jinja" %}
{% block eliminating %}
{% from "kernels/linalg/loops.jinja" import repeat %}
{{ scalars(0) }}
{{ scalars(1) }}
{{ scalars(2) }}
{{ indices(3) }}
void main() {
    take_place();
    if (is_active) {
{% call repeat("k", "WIDTH") %}
    own[k] = k < ROWS ? {{ element(0, "k") }} : {{ element(1, "(k - ROWS)") }};
{% endcall %}
    }
    eliminate();
    if (is_active && row == 0) store3(matrix, status & IS_SINGULAR);

    // Row j offers its pivot and its right sides, and all share the divisions. The square part now turns back.
    uint sides = WIDTH - ROWS, offered = line + WIDTH, solved = line;
    [[dont_unroll]] for (uint j = ROWS; j-- > 0;) {
        if (position == j) {
{% call repeat("k", "WIDTH - ROWS + 1") %}
    lines[offered + k] = own[ROWS - 1 + k];
{% endcall %}
        }
        barrier();
        for (uint k = row; is_active && k < sides; k += ROWS) {
            Scalar solution = over(lines[offered + 1 + k], lines[offered]);
            lines[solved + k] = solution;
            store2((matrix * ROWS + j) * sides + k, solution);
        }
        barrier();
        if (is_active) {
{% call repeat("k", "WIDTH - ROWS") %}
    own[ROWS + k] = mad(negate(own[ROWS - 1]), lines[solved + k], own[ROWS + k]);
{% endcall %}
{% call repeat("k", "ROWS - 1") %}
    own[ROWS - 1 - k] = own[ROWS - 2 - k];
{% endcall %}
        }
    }
}
{% endblock %}

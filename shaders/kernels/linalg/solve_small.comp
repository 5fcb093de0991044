{# Solves small systems: the matrices of buffer 0 are eliminated with their right sides, of buffer 1, beside them.
   Buffer 2 gets the solutions, and 3 whether each matrix is singular. #}
{% extends "kernels/linalg/elimination.jinja" %}
{% block eliminating %}
{{ scalars(0) }}
{{ scalars(1) }}
{{ scalars(2) }}
{{ indices(3) }}
void main() {
    take_place();
    uint sides = launch.width - launch.rows;
{% call each_element("launch.rows", "launch.rows") %}
        tile[cell(m, i, j)] = load0({{ offset(0) }});
{% endcall %}
{% call each_element("launch.rows", "sides") %}
        tile[cell(m, i, launch.rows + j)] = load1({{ offset(1) }});
{% endcall %}
    barrier();
    eliminate();

    for (uint j = launch.rows; j-- > 0;) {
        if (is_active && position == j) {
            for (uint k = launch.rows + lane; k < launch.width; k += launch.lanes) {
                tile[cell(row, k)] = over(tile[cell(row, k)], tile[cell(row, j)]);
            }
        }
        barrier();
        if (is_active && position < j) {
            Scalar factor = negate(tile[cell(row, j)]);
            for (uint k = launch.rows + lane; k < launch.width; k += launch.lanes) {
                tile[cell(row, k)] = mad(factor, tile[pivoted_cell(matrix, j, k)], tile[cell(row, k)]);
            }
        }
    }

    if (is_active && lane == 0 && row == 0) store3(first_matrix + matrix, status & IS_SINGULAR);
{% call each_element("launch.rows", "sides") %}
        store2(first_matrix * launch.rows * sides + at, tile[pivoted_cell(m, i, launch.rows + j)]);
{% endcall %}
}
{% endblock %}

{# LU factors of small matrices. Buffer 1 gets both factors, 2 the order of the rows, and 3 each matrix's status. #}
{% extends "kernels/linalg/elimination.jinja" %}
{% block eliminating %}
{{ scalars(0) }}
{{ scalars(1) }}
{{ indices(2) }}
{{ indices(3) }}
void main() {
    take_place();
{% call each_element("launch.rows", "launch.width") %}
        tile[cell(m, i, j)] = load0({{ offset(0) }});
{% endcall %}
    barrier();
    eliminate();
    if (is_active && lane == 0) {
        store2((first_matrix + matrix) * launch.rows + position, row);
        if (row == 0) store3(first_matrix + matrix, status);
    }
{% call each_element("launch.width", "launch.rows") %}
        store1(first_matrix * launch.rows * launch.width + at, tile[pivoted_cell(m, j, i)]);  // Transposed.
{% endcall %}
}
{% endblock %}

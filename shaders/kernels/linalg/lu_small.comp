{# LU factors of small matrices. Buffer 1 gets both factors, transposed, 2 the order of the rows, and 3 each matrix's status. #}
{% extends "kernels/linalg/elimination.jinja" %}
{% block eliminating %}
{% from "kernels/linalg/loops.jinja" import repeat %}
{{ scalars(0) }}
{{ scalars(1) }}
{{ indices(2) }}
{{ indices(3) }}
void main() {
    take_place();
    if (is_active) {
{% call repeat("k", "WIDTH") %}
    own[k] = {{ element(0, "k") }};
{% endcall %}
    }
    eliminate();
    if (!is_active) return;
    store2(matrix * ROWS + position, row);
    if (row == 0) store3(matrix, status);
{% call repeat("k", "WIDTH") %}
    store1((matrix * WIDTH + k) * ROWS + position, own[k]);
{% endcall %}
}
{% endblock %}

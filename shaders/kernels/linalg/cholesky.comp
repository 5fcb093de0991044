{# Cholesky's factor of small matrices, or of a block on the diagonal of larger ones, a column at a time. It reads the
   lower triangle of buffer 0, which may be buffer 1, and writes the factor there with zeros for `columns` columns in all.
   Buffer 2 notes each matrix that is not positive definite, whose factor gets NaN. #}
{% extends "kernels/linalg/teams.jinja" %}
{% block team %}
{{ scalars(0) }}
{{ scalars(1) }}
{{ indices(2) }}
void main() {
    take_place();
{% call each_element("launch.rows", "launch.rows") %}
        if (j <= i) tile[cell(m, i, j)] = load0({{ offset(0) }});
{% endcall %}
    barrier();

    bool has_failed = false;
    for (uint j = 0; j < launch.rows; j++) {
        Real diagonal = REAL_ONE;
        if (is_active && lane == 0 && row >= j) {
            Real square = real_part(tile[cell(j, j)]);
            has_failed = has_failed || !(is_positive(square) || is_nan(square));
            diagonal = root(pick(is_positive(square), square, REAL_NAN));
            if (row > j) tile[cell(row, j)] = over(tile[cell(row, j)], diagonal);
        }
        barrier();
        if (is_active && lane == 0 && row == j) tile[cell(j, j)] = from_real(diagonal);
        if (is_active && row > j) {
            Scalar factor = negate(tile[cell(row, j)]);
            for (uint k = j + 1 + lane; k <= row; k += launch.lanes) {
                tile[cell(row, k)] = mad(factor, conjugated(tile[cell(k, j)]), tile[cell(row, k)]);
            }
        }
        barrier();
    }

    // The last row has seen every pivot.
    if (is_active && lane == 0 && row == launch.rows - 1 && (has_failed || launch.is_first != 0)) {
        store2(first_matrix + matrix, uint(has_failed));
    }
{% call each_element("launch.rows", "launch.columns") %}
        Scalar value = ZERO;
        if (j <= i) value = tile[cell(m, i, j)];
        store1({{ offset(1) }}, value);
{% endcall %}
}
{% endblock %}

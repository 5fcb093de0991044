{# Adds the partial products of the slices of a long depth, in a fixed order. Both a and b are those products, and the
   depth counts the slices. #}
{% extends "kernels/product/direct.comp" %}
{% block step %}
void add_terms(uint depth) {
    [[unroll]] for (uint i = 0; i < 4; i++) {
        if (depth + i >= end_depth) return;
        uint row = offset_in_a(first_row, depth + i, 1);
        {{ dtype | register }} terms[4];
        if (B_ALIGNED) terms = load0(row + column_offset1(first_column));
        [[unroll]] for (uint c = 0; c < 4; c++) {
            if (!B_ALIGNED) terms[c] = load_one0(row + column_offset1(min(first_column + c, launch.columns - 1)));
            sums[0][c] = added(sums[0][c], terms[c]);
        }
    }
}
{% endblock %}

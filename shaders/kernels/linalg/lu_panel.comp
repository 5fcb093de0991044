{# LU factors of the `width` columns from `first` on, in place. A workgroup takes one matrix of buffer 0, which lies in Fortran
   order. An invocation keeps what is left of ROWS rows in registers, and moves them down a place each step.

   No row moves yet. For lu_swap.comp, buffer 1 gets the row of each pivot, and then where each of the top `width` rows ends up.
   The first panel starts the order of the rows in buffer 2. Buffer 3 keeps the matrix's status. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
{% from "kernels/linalg/loops.jinja" import repeat %}
#include "lib/lu_status.glsl"
{{ scalars(0) }}
{{ indices(1) }}
{{ indices(2) }}
{{ indices(3) }}
const uint BLOCK = gl_WorkGroupSize.x, KEY_WORDS = {{ 3 if is_wide else 2 }};

shared uint best_keys[PANEL][KEY_WORDS], places[PANEL];
shared Scalar pivot_row[PANEL];

// The first row of the largest size among all that are offered. A size's bits rise with it, and those of NaN are highest.
uint elected(uint step, Real size, uint row, bool is_offered) {
    uint key[] = { {{ "size.high, size.low" if is_wide else "floatBitsToUint(size)" }}, ~row };
    [[unroll]] for (uint word = 0; word < KEY_WORDS; word++) {
        if (is_offered) atomicMax(best_keys[step][word], key[word]);
        barrier();
        is_offered = is_offered && key[word] == best_keys[step][word];
    }
    return ~best_keys[step][KEY_WORDS - 1];
}

void main() {
    uint thread = gl_LocalInvocationID.x, matrix = group_index(), status = 0;
    // A spare workgroup has no rows, and does no step.
    uint width = matrix < launch.batches ? launch.width : 0, height = width > 0 ? launch.rows - launch.first : 0;
    uint corner = (width > 0 ? matrix : 0) * launch.stride + launch.first * (launch.rows + 1), moves = matrix * 2 * launch.width;

    // Beyond the edges it loads copies, since a branch around each load would make it wait for each.
    Scalar rest[ROWS][PANEL];
    bool waits[ROWS];  // It has not been a pivot's row.
{% call repeat("r", "ROWS") %}
    uint row = thread + r * BLOCK;
    waits[r] = row < height;
{% call repeat("k", "PANEL") %}
    rest[r][k] = load0(corner + min(k, launch.width - 1) * launch.rows + min(row, launch.rows - launch.first - 1));
{% endcall %}
{% endcall %}
    for (uint row = thread; launch.first == 0 && row < height; row += BLOCK) store2(matrix * launch.rows + row, row);
    if (thread < PANEL) {
        places[thread] = thread;
        for (uint word = 0; word < KEY_WORDS; word++) best_keys[thread][word] = 0;
    }
    groupMemoryBarrier();  // Others will write over a pivot's row.
    barrier();

    for (uint j = 0; j < width; j++) {
        Real best_size = REAL_ZERO;
        uint best = ROWS;
{% call repeat("r", "ROWS") %}
    Real size = rough_modulus(rest[r][0]);
    bool is_better = waits[r] && (best == ROWS || smaller(best_size, size));
    best_size = pick(is_better, size, best_size);
    best = is_better ? r : best;
{% endcall %}
        uint chosen = elected(j, best_size, thread + best * BLOCK, best < ROWS);
        uint vacated = chosen < width ? places[chosen] : chosen;
        if (chosen % BLOCK == thread) {
{% call repeat("r", "ROWS") %}
    if (r != best) continue;
    waits[r] = false;
{% call repeat("k", "PANEL") %}
    pivot_row[k] = rest[r][k];
{% endcall %}
{% endcall %}
            store1(moves + j, chosen);
        }
        barrier();

        Scalar pivot = pivot_row[0];
        status = status ^ (vacated != j ? IS_ODD : 0) | (is_zero(pivot) ? IS_SINGULAR : 0);
        if (thread < width) places[thread] = thread == chosen ? j : places[thread] == j ? vacated : places[thread];
        if (j + thread < width) store0(corner + (j + thread) * launch.rows + chosen, pivot_row[thread]);

        // The pivot's own reciprocal might overflow or vanish, so the column is first brought near 1.
        Real scale = inverse_binade(rough_modulus(pivot));
        Scalar near_one = mul(pivot, scale), inverse = reciprocal(pick(is_zero(near_one), ONE, near_one));
{% call repeat("r", "ROWS") %}
    Scalar multiplier = mul(mul(rest[r][0], scale), inverse);
    if (waits[r]) store0(corner + j * launch.rows + thread + r * BLOCK, multiplier);
{% call repeat("k", "(UNROLLED ? PANEL : width - j) - 1") %}
    rest[r][k] = mad(negate(multiplier), pivot_row[k + 1], rest[r][k + 1]);
{% endcall %}
{% endcall %}
    }

    if (thread < width) store1(moves + width + thread, places[thread]);
    if (thread == 0 && width > 0) {
        uint earlier = launch.first == 0 ? 0 : load3(matrix);
        store3(matrix, (earlier ^ status) & IS_ODD | (earlier | status) & IS_SINGULAR);
    }
}
{% endblock %}

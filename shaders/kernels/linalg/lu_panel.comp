{# LU factors of the `width` columns from `first` on, in place, by Crout's method: each column is brought up to date
   once, just before its pivot is chosen. A workgroup takes one matrix of buffer 0, which lies in Fortran order.
   Buffer 1 gets the row that each step swapped with, 2 keeps the order of all rows, and 3 the matrix's status. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
#include "lib/lu_status.glsl"
{{ scalars(0, coherent=true) }}
{{ indices(1) }}
{{ indices(2, coherent=true) }}
{{ indices(3) }}
const uint BLOCK = gl_WorkGroupSize.x, FAN_IN = 8, NO_ROW = ~0u;

shared Scalar top[PANEL][PANEL + 1];  // The rows that have been pivots.
shared Real sizes[BLOCK];
shared uint rows[BLOCK];

uint matrix, height;
Real best_size;
uint best_row;

uint place(uint i, uint j) { return matrix * launch.stride + (launch.first + j) * launch.rows + launch.first + i; }

// The first of the largest wins, whatever the order of the calls.
void consider(Real size, uint row) {
    bool is_better = smaller(best_size, size) || !smaller(size, best_size) && row < best_row;
    best_size = pick(is_better, size, best_size);
    best_row = is_better ? row : best_row;
}

Scalar updated(uint i, uint j) {
    Scalar value = load0(place(i, j));
    for (uint k = 0; k < j; k += LOADS) {
        Scalar left[LOADS];
        [[unroll]] for (uint n = 0; n < LOADS; n++) left[n] = load0(place(i, min(k + n, j)));
        [[unroll]] for (uint n = 0; n < LOADS; n++) {
            if (k + n < j) value = mad(negate(left[n]), top[k + n][j], value);
        }
    }
    return value;
}

void synchronize() {
    groupMemoryBarrier();
    barrier();
}

void main() {
    uint thread = gl_LocalInvocationID.x, status = 0;
    matrix = group_index();
    // A spare workgroup does no step.
    uint width = matrix < launch.batches ? launch.width : 0, order = matrix * launch.rows + launch.first;
    height = launch.rows - launch.first;
    if (launch.first == 0 && width > 0) {
        for (uint i = thread; i < height; i += BLOCK) store2(order + i, i);
    }
    synchronize();

    for (uint j = 0; j < width; j++) {
        best_size = REAL_ZERO;
        best_row = NO_ROW;
        for (uint i = j + thread; i < height; i += BLOCK) {
            Scalar value = updated(i, j);
            store0(place(i, j), value);
            consider(rough_modulus(value), i);
        }
        sizes[thread] = best_size;
        rows[thread] = best_row;
        synchronize();
        for (uint count = BLOCK; count > 1;) {
            uint fewer = (count + FAN_IN - 1) / FAN_IN;
            if (thread < fewer) {
                [[unroll]] for (uint n = 1; n < FAN_IN; n++) {
                    if (thread + n * fewer < count) consider(sizes[thread + n * fewer], rows[thread + n * fewer]);
                }
                sizes[thread] = best_size;
                rows[thread] = best_row;
            }
            count = fewer;
            barrier();
        }

        uint chosen = rows[0];
        if (thread < width) {
            Scalar rising = load0(place(chosen, thread)), sinking = load0(place(j, thread));
            store0(place(chosen, thread), sinking);
            top[j][thread] = rising;
        } else if (thread == BLOCK - 1) {
            uint rising = load2(order + chosen), sinking = load2(order + j);
            store2(order + chosen, sinking);
            store2(order + j, rising);
            store1(matrix * PANEL + j, launch.first + chosen);
        }
        synchronize();

        Scalar pivot = top[j][j];
        status = status ^ (chosen != j ? IS_ODD : 0) | (is_zero(pivot) ? IS_SINGULAR : 0);
        if (thread < width) {
            Scalar value = top[j][thread];
            if (thread > j) {
                for (uint k = 0; k < j; k++) value = mad(negate(top[j][k]), top[k][thread], value);
                top[j][thread] = value;
            }
            store0(place(j, thread), value);
        }
        // From the other end, as the first invocations are busy with the pivot's row.
        for (uint i = j + BLOCK - thread; i < height && !is_zero(pivot); i += BLOCK) {
            store0(place(i, j), over(load0(place(i, j)), pivot));
        }
        synchronize();
    }

    if (thread == 0 && width > 0) {
        uint earlier = launch.first == 0 ? 0 : load3(matrix);
        store3(matrix, (earlier ^ status) & IS_ODD | (earlier | status) & IS_SINGULAR);
    }
}
{% endblock %}

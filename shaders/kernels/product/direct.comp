{# For a few columns, and for small matrices, where nothing is read often enough to pass it through shared memory.
   DEPTH_THREADS invocations share a tile of at most 8 x 8, take its depth in turns, and add their sums in a tree. #}
{% extends "kernels/product/base.jinja" %}
{% block main %}
{% set T = dtype | register %}
const uint TILES = THREADS / DEPTH_THREADS, COLUMN_BLOCKS = (COLUMNS + 3) / 4;
shared {{ T }} others[DEPTH_THREADS > 1 ? COLUMNS * THREADS : 1];
{{ T }} sums[ROWS * COLUMN_BLOCKS][4];

{% block step scoped %}
// Adds the terms at 4 neighbouring depths. The loads that a small tile does not use are optimized away.
void add_terms(uint depth) {
    {{ T }} a[ROWS][4], b[4][4];
    [[unroll]] for (uint i = 0; i < ROWS; i++) a[i] = A_ALONG_DEPTH ? fetch_a(first_row + i, depth) : fetch_a(first_row + i / 4 * 4, depth + i % 4);
    [[unroll]] for (uint j = 0; j < COLUMN_BLOCKS; j++) {
        uint column = first_column + 4 * j;
        [[unroll]] for (uint i = 0; i < 4; i++) b[i] = B_ALONG_DEPTH ? fetch_b(column + i, depth) : fetch_b(column, depth + i);
        [[unroll]] for (uint k = 0; k < 4; k++) {
{# In software f64 this loop stays rolled, so no compiler drops the sums of the columns that a tile lacks. #}
{% set across = "(COLUMNS < 4 ? COLUMNS : 4)" if T == "f64" else 4 %}
            [[unroll]] for (uint at = 0; at < {{ across }} * ROWS; at++) {
                uint r = at / {{ across }}, c = at % {{ across }};
                {{ T }} x = A_ALONG_DEPTH ? a[r][k] : a[min(r / 4 * 4 + k, ROWS - 1)][r % 4], y = B_ALONG_DEPTH ? b[c][k] : b[k][c];
{% if T == "f64" %}
                if (4 * j + c < COLUMNS)
{% endif %}
                sums[r * COLUMN_BLOCKS + j][c] = multiply_add(x, y, sums[r * COLUMN_BLOCKS + j][c]);
            }
        }
    }
}
{% endblock %}

void main() {
    // Neighbouring invocations go the way that a lies in memory.
    const uint SPACING = A_ALONG_DEPTH ? 1 : TILES;
    uint thread = gl_LocalInvocationID.x, turn = thread / SPACING % DEPTH_THREADS;
    uint tile = launch.first_tile + group_index() * TILES + (A_ALONG_DEPTH ? thread / DEPTH_THREADS : thread % TILES);
    bool has_tile = locate(tile, ROWS, COLUMNS);
    [[unroll]] for (uint i = 0; i < ROWS * COLUMN_BLOCKS; i++) sums[i] = {{ T }}[](NOTHING, NOTHING, NOTHING, NOTHING);

    for (uint depth = first_depth + 4 * turn; depth < end_depth; depth += 4 * DEPTH_THREADS * REPEATS) {
        [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) add_terms(depth + 4 * DEPTH_THREADS * repeat);
    }

    [[unroll]] for (uint r = 0; r < ROWS; r++) {
        // Each round writes places that no invocation still reads, so it needs just one barrier.
        [[unroll]] for (uint apart = DEPTH_THREADS / 2; apart > 0; apart /= 2) {
            [[unroll]] for (uint c = 0; c < COLUMNS; c++) {
                if (turn >= apart && turn < 2 * apart) others[c * THREADS + thread] = sums[r * COLUMN_BLOCKS + c / 4][c % 4];
            }
            barrier();
            [[unroll]] for (uint c = 0; c < COLUMNS; c++) {
                uint at = r * COLUMN_BLOCKS + c / 4;
                if (turn < apart) sums[at][c % 4] = added(sums[at][c % 4], others[c * THREADS + thread + apart * SPACING]);
            }
        }
        if (DEPTH_THREADS == 2) barrier();
    }

    if (!has_tile || turn != 0) return;
{{ finish_all("ROWS * COLUMN_BLOCKS", "i", "4 * j", "COLUMNS") }}
}
{% endblock %}

{# f16 and bf16 on KHR cooperative matrices of SIDE x SIDE. A workgroup takes a tile of the output, and each subgroup
   keeps ROW_BLOCKS x COLUMN_BLOCKS matrices of sums. Shared memory holds a and b in the order that they came in. #}
{% extends "kernels/product/base.jinja" %}

{% block reader %}
layout(binding = {{ n }}) readonly buffer Vectors{{ n }} { uvec4 vectors{{ n }}[]; };
layout(binding = {{ n }}) readonly buffer Words{{ n }} { uint words{{ n }}[]; };

uvec4 fetch_{{ name }}(uint line, uint depth) {
    uvec4 words = uvec4(0);
    if ({{ ALIGNED }}) {
        if (is_inside(depth)) words = vectors{{ n }}[offset_in_{{ name }}(line, depth, {{ ALONG }} ? 1 : 8) / 8];
    } else {
        [[unroll]] for (uint i = 0; i < 8; i++) {
            uvec2 at = {{ ALONG }} ? uvec2(line, depth + i) : uvec2(line + i, depth);
            uint offset = offset_in_{{ name }}(at.x, at.y, 1);
            if (is_inside(at.y)) words[i / 2] |= (words{{ n }}[offset / 2] >> offset % 2 * 16 & 0xFFFFu) << i % 2 * 16;
        }
    }
    return words;
}
{% endblock %}

{% block main %}
{% set sides = (("a", "A", "ROW", "first_row"), ("b", "B", "COLUMN", "first_column")) %}
#define Matrix(type, use) coopmat<type, gl_ScopeSubgroup, SIDE, SIDE, use>
const uint THREADS = ROW_SUBGROUPS * COLUMN_SUBGROUPS * SUBGROUP_SIZE;

// In vectors of 8 elements. One more in each pitch spreads a matrix's rows over the banks.
{% for name, NAME, LINE, first in sides %}
const uint {{ LINE }}S = SIDE * {{ LINE }}_BLOCKS * {{ LINE }}_SUBGROUPS;
const uint {{ NAME }}_WIDTH = ({{ NAME }}_ALONG_DEPTH ? STEP : {{ LINE }}S) / 8, {{ NAME }}_PITCH = {{ NAME }}_WIDTH + 1;
const uint {{ NAME }}_VECTORS = {{ LINE }}S * STEP / 8, {{ NAME }}_LOADS = {{ NAME }}_VECTORS / THREADS;
const uint {{ NAME }}_SIZE = {{ NAME }}_VECTORS / {{ NAME }}_WIDTH * {{ NAME }}_PITCH;
uvec4 next_{{ name }}[{{ NAME }}_LOADS];

// The row of shared memory, and the vector in it, that this invocation fills. 8 neighbours meet different banks.
uvec2 place_in_{{ name }}(uint load) {
    uint outer = gl_LocalInvocationID.x / {{ NAME }}_WIDTH;
    if ({{ NAME }}_WIDTH == 4 && THREADS >= 32) outer = outer & ~7u | outer % 2 * 4 | outer % 8 / 2;
    return uvec2(load * (THREADS / {{ NAME }}_WIDTH) + outer, gl_LocalInvocationID.x % {{ NAME }}_WIDTH);
}
{% endfor %}
const uint A_START = 0, B_START = A_SIZE;
// At the end, each subgroup passes its sums through the same memory, a strip of matrices at a time.
const uint STRIP_WIDTH = SIDE * COLUMN_BLOCKS / 4, STRIP_PITCH = STRIP_WIDTH + 1;
const uint STRIPS_SIZE = ROW_SUBGROUPS * COLUMN_SUBGROUPS * SIDE * STRIP_PITCH;
shared uvec4 tile[A_SIZE + B_SIZE > STRIPS_SIZE ? A_SIZE + B_SIZE : STRIPS_SIZE];

void fetch_all(uint depth) {
{% for name, NAME, LINE, first in sides %}
    [[unroll]] for (uint load = 0; load < {{ NAME }}_LOADS; load++) {
        uvec2 at = place_in_{{ name }}(load) * uvec2(1, 8);
        at = {{ NAME }}_ALONG_DEPTH ? at : at.yx;
        next_{{ name }}[load] = fetch_{{ name }}({{ first }} + at.x, depth + at.y);
    }
{% endfor %}
}

{{ fetch_step("A_ALIGNED && B_ALIGNED") }}
void share_step() {
{% for name, NAME, LINE, first in sides %}
    [[unroll]] for (uint load = 0; load < {{ NAME }}_LOADS; load++) {
        uvec2 at = place_in_{{ name }}(load);
        tile[{{ NAME }}_START + at.x * {{ NAME }}_PITCH + at.y] = next_{{ name }}[load];
    }
{% endfor %}
}

{% for name, NAME, LINE, first in sides %}
{% set along, across = ("RowMajor", "ColumnMajor") if name == "a" else ("ColumnMajor", "RowMajor") %}
Matrix({{ element }}, gl_MatrixUse{{ NAME }}) matrix_of_{{ name }}(uint line, uint depth) {
    Matrix({{ element }}, gl_MatrixUse{{ NAME }}) matrix;
    if ({{ NAME }}_ALONG_DEPTH) coopMatLoad(matrix, tile, {{ NAME }}_START + line * {{ NAME }}_PITCH + depth / 8, {{ NAME }}_PITCH, gl_CooperativeMatrixLayout{{ along }});
    else coopMatLoad(matrix, tile, {{ NAME }}_START + depth * {{ NAME }}_PITCH + line / 8, {{ NAME }}_PITCH, gl_CooperativeMatrixLayout{{ across }});
    return matrix;
}
{% endfor %}

void main() {
    if (!locate(launch.first_tile + group_index(), ROWS, COLUMNS)) first_row = launch.rows;  // So it stores nothing.
    uint row = gl_SubgroupID % ROW_SUBGROUPS * ROW_BLOCKS * SIDE, column = gl_SubgroupID / ROW_SUBGROUPS * COLUMN_BLOCKS * SIDE;
    Matrix(float, gl_MatrixUseAccumulator) sums[ROW_BLOCKS * COLUMN_BLOCKS];
    [[unroll]] for (uint i = 0; i < ROW_BLOCKS * COLUMN_BLOCKS; i++) sums[i] = Matrix(float, gl_MatrixUseAccumulator)(0.0);

    fetch_step(first_depth);
    for (uint depth = first_depth; depth < end_depth; depth += STEP) {
        barrier();
        share_step();
        barrier();
        fetch_step(depth + STEP);
        [[unroll]] for (uint k = 0; k < STEP; k += SIDE) {
            Matrix({{ element }}, gl_MatrixUseB) b[COLUMN_BLOCKS];
            [[unroll]] for (uint j = 0; j < COLUMN_BLOCKS; j++) b[j] = matrix_of_b(column + j * SIDE, k);
            [[unroll]] for (uint i = 0; i < ROW_BLOCKS; i++) {
                Matrix({{ element }}, gl_MatrixUseA) a = matrix_of_a(row + i * SIDE, k);
                [[unroll]] for (uint j = 0; j < COLUMN_BLOCKS; j++) sums[i * COLUMN_BLOCKS + j] = coopMatMulAdd(a, b[j], sums[i * COLUMN_BLOCKS + j]);
            }
        }
    }

    uint strip = gl_SubgroupID * SIDE * STRIP_PITCH;
    [[unroll]] for (uint i = 0; i < ROW_BLOCKS; i++) {
        barrier();
        [[unroll]] for (uint j = 0; j < COLUMN_BLOCKS; j++) {
            coopMatStore(sums[i * COLUMN_BLOCKS + j], tile, strip + j * SIDE / 4, STRIP_PITCH, gl_CooperativeMatrixLayoutRowMajor);
        }
        barrier();
        for (uint at = gl_SubgroupInvocationID; at < SIDE * STRIP_WIDTH; at += SUBGROUP_SIZE) {
            uint down = at / STRIP_WIDTH, across = at % STRIP_WIDTH;
            vec4 four = uintBitsToFloat(tile[strip + down * STRIP_PITCH + across]);
            finish(first_row + row + i * SIDE + down, first_column + column + 4 * across, float[](four.x, four.y, four.z, four.w), 4);
        }
    }
}
{% endblock %}

{# A sparse matrix times a dense one in C order.

   A crew is CREW slots, in teams of equal size. A team takes one run of a row's entries: its slots take turns along
   the run, and the first adds up their sums, always in the same order. A slot is LANES invocations, each of which
   has a vector of columns. #}
{% extends "kernels/sparse/base.jinja" %}
{% block product %}
const uint CREW = {{ crew }}, VECTOR_WIDTH = {{ width }};
#define Sums Sum[VECTOR_WIDTH]

layout(binding = 0) readonly buffer Runs { uvec2 runs[]; };
{{ buffers.vector_reader(2, dtype, width) }}
{{ buffers.vector_writer(3, dtype.compute, width) }}

shared Sum partial[VECTOR_WIDTH][gl_WorkGroupSize.x];

// Where rows are not ALIGNED to vectors, the lanes' columns interleave, so that each load still reads neighbours.
Sums load_row(uint row, uint column) {
    uint start = launch.start2 + row * launch.width;
    if (ALIGNED) return load2(start + column);
    Sums values;
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) values[i] = load_one2(start + min(column + i * LANES, launch.width - 1));
    return values;
}

void store_row(uint row, uint column, Sums values) {
    uint start = launch.start3 + row * launch.width;
    if (ALIGNED) {
        store3(start + column, values);
        return;
    }
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
        if (column + i * LANES < launch.width) store_one3(start + column + i * LANES, values[i]);
    }
}

// The entries from `first` up to `end`, `step` apart. No branch lies between the loads of a batch, so they overlap:
// one past the end reads entry 0, which costs little since all such do, and is then left out.
Sums summed(uint first, uint end, uint step, uint column) {
    Sums sums;
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) sums[i] = ZERO;
    for (; first < end; first += BATCH * step) {
        uint rows[BATCH];
        Sum factors[BATCH], terms[BATCH][VECTOR_WIDTH];
        [[unroll]] for (uint j = 0; j < BATCH; j++) {
            uint at = first + j * step < end ? first + j * step : 0;
            rows[j] = column_of(at);
            factors[j] = value_of(at);
        }
        [[unroll]] for (uint j = 0; j < BATCH; j++) terms[j] = load_row(rows[j], column);
        [[unroll]] for (uint j = 0; j < BATCH; j++) {
            [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
                Sum sum = plus_term(sums[i], factors[j], terms[j][i]);
                sums[i] = first + j * step < end ? sum : sums[i];
            }
        }
    }
    return sums;
}

void main() {
    // All rows of one tile of columns come before the next, so that the cache need hold only that tile.
    uint tile = group_index(), own = gl_LocalInvocationID.x;
    uint slot = (take_remainder(tile, launch.length1, launch.divider1) * gl_WorkGroupSize.x + own) / LANES;
    uint column = launch.first_column + tile * LANES * VECTOR_WIDTH + own % LANES * (ALIGNED ? VECTOR_WIDTH : 1);

    uvec4 crew = head_of(slot / CREW);
    uint team = 1u << crew.z, number = slot % CREW >> crew.z, member = slot & team - 1;
    bool has_run = slot / CREW < launch.heads && number < crew.y && column < launch.end_column;
    uvec2 run = has_run ? runs[(launch.start0 + launch.runs) / 2 + crew.x + number] : uvec2(0u);

    Sums sums = summed(run.x + member, run.x + bitfieldExtract(run.y, 0, LENGTH_BITS), team, column);
    if (member != 0) {
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) partial[i][own] = sums[i];
    }
    barrier();
    if (member != 0 || !has_run) return;
    for (uint other = 1; other < team; other++) {
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) sums[i] = plus(sums[i], partial[i][own + other * LANES]);
    }
    store_row(crew.w + (run.y >> LENGTH_BITS), column, sums);
}
{% endblock %}

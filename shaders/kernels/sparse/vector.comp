{# A sparse matrix times a vector. A workgroup takes a strip of neighbouring runs. It forms their products in the order
   in which the entries lie, so that loads are whole and even, whatever the runs' lengths. Then each run is added up by
   one invocation, which takes the sums of whole chunks where it can. #}
{% extends "kernels/sparse/base.jinja" %}
{% block product %}
const int STRIP_BITS = {{ strip_bits }};
const uint SPAN = {{ span }}, CHUNK = 16;  // There are fewer chunks than invocations.

shared Sum products[SPAN + SPAN / 32], chunks[SPAN / CHUNK];

// The padding keeps runs of like length in different banks.
uint place(uint at) { return at + at / 32; }

void main() {
    uint number = group_index(), own = gl_LocalInvocationID.x;
    uvec4 strip = number < launch.heads ? head_of(number) : uvec4(0u);
    uint count = strip.y & 0xFFFFu, span = strip.y >> 16, first_run = launch.start0 + launch.runs + strip.x;
    uint run = own < count ? table[first_run + own] : 0;  // Asked for early, to arrive with the products.

    // No branch lies between the loads of a batch, so they overlap. Those past the end all repeat the last.
    for (uint first = own; first < span; first += BATCH * gl_WorkGroupSize.x) {
        uint columns[BATCH];
        Sum terms[BATCH];
        [[unroll]] for (uint j = 0; j < BATCH; j++) {
            uint entry = strip.z + min(first + j * gl_WorkGroupSize.x, span - 1);
            columns[j] = column_of(entry);
            terms[j] = value_of(entry);
        }
        [[unroll]] for (uint j = 0; j < BATCH; j++) terms[j] = plus_term(ZERO, terms[j], load_one2(launch.start2 + columns[j]));
        [[unroll]] for (uint j = 0; j < BATCH; j++) {
            uint at = first + j * gl_WorkGroupSize.x;
            if (at < span) products[place(at)] = terms[j];
        }
    }
    barrier();
    if (own < span / CHUNK) {
        Sum sum = ZERO;
        [[unroll]] for (uint i = 0; i < CHUNK; i++) sum = plus(sum, products[place(own * CHUNK) + i]);
        chunks[own] = sum;
    }
    barrier();

    for (uint next = own; next < count;) {
        uint at = bitfieldExtract(run, LENGTH_BITS, STRIP_BITS), end = at + bitfieldExtract(run, 0, LENGTH_BITS);
        uint first_chunk = (at + CHUNK - 1) / CHUNK;
        Sum sum = ZERO;
        if (first_chunk < end / CHUNK) {
            for (; at % CHUNK != 0; at++) sum = plus(sum, products[place(at)]);
            for (uint chunk = first_chunk; chunk < end / CHUNK; chunk++) sum = plus(sum, chunks[chunk]);
            at = end - end % CHUNK;
        }
        for (; at < end; at++) sum = plus(sum, products[place(at)]);
        store_one3(launch.start3 + strip.w + (run >> LENGTH_BITS + STRIP_BITS), sum);
        if ((next += gl_WorkGroupSize.x) < count) run = table[first_run + next];
    }
}
{% endblock %}

{# For scans, such as cumsum. lib/rows.jinja explains row groups.

   Each thread scans within its vectors. The row group then scans the vectors' totals, starting from `carry`, the state
   of the row's earlier chunks. Last, each element takes in the state of all vectors before its own. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/rows.jinja" as rows with context %}
{% set phase = program.phases[0] %}
{% set accumulator = phase.accumulator %}
{% set State, scanned = accumulator.item.dtype | register, "all_%s[repeat]" % accumulator.total.glsl %}
{{ rows.declarations(keeps_order=true) -}}
// The padding spreads the accesses over the banks.
const uint PITCH = gl_WorkGroupSize.x + 32 / REPEATS;
const uint SLOTS = PITCH * REPEATS;
shared uint exchange[SLOTS * {{ program.state_words }}];

{{ rows.state_functions(0, accumulator) }}
// The slot of one of the chunk's vectors. In shared memory, each thread owns a run of REPEATS neighbours.
uint vector_slot(uint vector) { return vector % REPEATS * PITCH + slot_of(vector / REPEATS); }

// Replaces the state of each of this thread's vectors with that of `carry` and all vectors before it.
// All invocations must call it, as it holds barriers.
void group_prefixes(inout {{ State }} vectors[MAX_REPEATS], {{ State }} carry) {
    // Trade the thread's own vectors for a run of neighbours, and scan that.
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        put0(vector_slot(repeat * group_size + thread), vectors[repeat]);
    }
    barrier();
    uint own = slot_of(thread);
    vectors[0] = get0(own);
    [[unroll]] for (uint i = 1; i < REPEATS; i++) vectors[i] = combine0(vectors[i - 1], get0(i * PITCH + own));

    // Scan the runs' totals across the threads.
    {{ State }} so_far = vectors[REPEATS - 1];
    for (uint step = 1; step < group_size; step <<= 1) {
        put0(own, so_far);
        barrier();
        if (thread >= step) so_far = combine0(get0(slot_of(thread - step)), so_far);
        barrier();
    }
    put0(own, so_far);
    barrier();
    if (thread > 0) carry = combine0(carry, get0(slot_of(thread - 1)));
    barrier();

    // Hand each prefix back to the thread that has its vector.
    put0(own, carry);
    [[unroll]] for (uint i = 1; i < REPEATS; i++) put0(i * PITCH + own, combine0(carry, vectors[i - 1]));
    barrier();
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        vectors[repeat] = get0(vector_slot(repeat * group_size + thread));
    }
}

{{ rows.find_row() }}
void main() {
{{ rows.begin() }}
{{ rows.begin_phase(phase) }}    {{ State }} vectors[MAX_REPEATS];
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        {{ State }} items[VECTOR_WIDTH];
{% call rows.each_element(phase) %}
            items[i] = {{ accumulator.item.glsl }};
{% endcall %}
        [[unroll]] for (uint i = 1; i < VECTOR_WIDTH; i++) items[i] = combine0(items[i - 1], items[i]);
        {{ scanned }} = items;
        vectors[repeat] = items[VECTOR_WIDTH - 1];
    }

    group_prefixes(vectors, launch.has_carry != 0 ? carry : identity0());
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
{% if accumulator.kind == "exclusive" %}
        [[unroll]] for (uint i = VECTOR_WIDTH - 1; i > 0; i--) {
            {{ scanned }}[i] = combine0(vectors[repeat], {{ scanned }}[i - 1]);
        }
        {{ scanned }}[0] = vectors[repeat];
{% else %}
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
            {{ scanned }}[i] = combine0(vectors[repeat], {{ scanned }}[i]);
        }
{% endif %}
    }

{{ rows.finish() -}}
}
{% endblock %}

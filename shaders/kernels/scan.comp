{# For scans, such as cumsum. lib/rows.jinja explains row groups.

   Each thread scans within its vectors. The row group then scans the vectors' totals, starting from `carry`, the state
   of all that is earlier in the row. Last, each element takes in the state of all vectors before its own. A chunk may
   be several STEPS of this. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/rows.jinja" as rows with context %}
{% import "lib/states.jinja" as states with context %}
{% import "lib/held_rows.jinja" as held with context %}
{% set phase = program.phases[0] %}
{% set accumulator = phase.accumulator %}
{% set State, scanned = accumulator.item.dtype | register, "all_" ~ accumulator.total.glsl %}
{{ rows.declarations() -}}
{{ held.declarations() }}
// The padding spreads the accesses over the banks.
const uint PITCH = gl_WorkGroupSize.x + 32 / REPEATS;
const uint SLOTS = PITCH * REPEATS;
shared uint exchange[SLOTS * {{ program.state_words }}];

{{ states.functions(0, accumulator) }}
// The slot of one of the chunk's vectors. In shared memory, each thread owns a run of REPEATS neighbours.
uint vector_slot(uint vector) { return vector % REPEATS * PITCH + slot_of(vector / REPEATS); }

// Replaces the state of each of this thread's vectors with that of `carry` and all vectors before it, and takes
// all of them into `carry`. All invocations must call it, as it holds barriers.
void group_prefixes(inout {{ State }} vectors[MAX_REPEATS], inout {{ State }} carry) {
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
    [[unroll]] for (uint step = 1; step < group_size; step <<= 1) {
        put0(own, so_far);
        barrier();
        if (thread >= step) so_far = combine0(get0(slot_of(thread - step)), so_far);
        barrier();
    }
    put0(own, so_far);
    barrier();
    {{ State }} before = carry;
    if (thread > 0) before = combine0(carry, get0(slot_of(thread - 1)));
    carry = combine0(carry, get0(slot_of(group_size - 1)));
    barrier();

    // Hand each prefix back to the thread that has its vector.
    put0(own, before);
    [[unroll]] for (uint i = 1; i < REPEATS; i++) put0(i * PITCH + own, combine0(before, vectors[i - 1]));
    barrier();
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        vectors[repeat] = get0(vector_slot(repeat * group_size + thread));
    }
}

// The same for a row group of one thread and one step.
void own_prefixes(inout {{ State }} vectors[MAX_REPEATS], {{ State }} carry) {
    [[unroll]] for (uint i = 1; i < REPEATS; i++) vectors[i] = combine0(vectors[i - 1], vectors[i]);
    [[unroll]] for (uint i = REPEATS - 1; i > 0; i--) vectors[i] = combine0(carry, vectors[i - 1]);
    vectors[0] = carry;
}

void main() {
{{ rows.begin(program.phases) }}
    if (launch.has_carry == 0) carry = identity0();
    [[dont_unroll]] for (uint step = 0; step < STEPS; step++, first_position += group_size * ELEMENTS) {
{% filter indent(4, true) %}
{{ held.begin_phase(phase) }}    {{ State }} vectors[MAX_REPEATS];
{% call held.each_vector(phase) %}
        [[unroll]] for (uint i = 1; i < WIDTH; i++) items[i] = combine0(items[i - 1], items[i]);
        [[unroll]] for (uint i = 0; i < WIDTH; i++) {{ scanned }}[repeat * WIDTH + i] = items[i];
        vectors[repeat] = items[WIDTH - 1];
{% endcall %}

{% if accumulator.kind == "exclusive" %}
    // It runs in place, and an element's store needs no value of its load. Shared memory keeps the two in order.
    group_prefixes(vectors, carry);
{% else %}
    if (GROUP_SIZE == 1 && STEPS == 1) own_prefixes(vectors, carry);
    else group_prefixes(vectors, carry);
{% endif %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        uint first = repeat * WIDTH;
{% if accumulator.kind == "exclusive" %}
        [[unroll]] for (uint i = WIDTH - 1; i > 0; i--) {
            {{ scanned }}[first + i] = combine0(vectors[repeat], {{ scanned }}[first + i - 1]);
        }
        {{ scanned }}[first] = vectors[repeat];
{% else %}
        [[unroll]] for (uint i = 0; i < WIDTH; i++) {
            {{ scanned }}[first + i] = combine0(vectors[repeat], {{ scanned }}[first + i]);
        }
{% endif %}
    }

{{ held.finish() -}}
{% endfilter %}
    }
}
{% endblock %}

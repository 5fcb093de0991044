{# For reductions, and the programs that fusion makes of them, such as softmax. lib/rows.jinja explains row groups.

   A program runs in phases. Each computes on a thread's elements and then reduces them: within each vector, across the
   thread's vectors, and across the row group. The next phase can use the total, and the last one only stores. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/rows.jinja" as rows with context %}
{% set reducing_phases = program.phases[:-1] %}
{# Combines the first `count` of an array of `size` states in a tree, into its first. #}
{% macro tree(n, array, size, count, indent) %}
{% for step in (1, 2, 4, 8) if step < size %}
    {% for at in range(0, size, 2 * step) %}
        {% set left, right = "%s[%d]" % (array, at), "%s[%d]" % (array, at + step) %}
{{ " " * indent }}if ({{ at + step }} < {{ count }}) {{ left }} = combine{{ n }}({{ left }}, {{ right }});
    {% endfor %}
{% endfor %}
{% endmacro %}
{# Neighbouring elements of a draw are made together. #}
{{ rows.declarations(keeps_order=program.draws > 0) -}}
{% if reducing_phases %}
const uint SLOTS = gl_WorkGroupSize.x;
shared uint exchange[SLOTS * {{ program.state_words }}];

{% endif %}
{% for phase in reducing_phases %}
    {% set n, State = loop.index0, phase.accumulator.item.dtype | register %}
{{ rows.state_functions(n, phase.accumulator) }}
// Gives every thread the state of the whole row group. All invocations must call it, as it holds barriers.
{{ State }} group_total{{ n }}({{ State }} state) {
    {% if not loop.first %}
    if (SMALL_GROUP != 1) barrier();  // Others may still be reading the previous total.
    {% endif %}
    if (SMALL_GROUP == 2) {
        put{{ n }}(slot_of(thread), state);
        barrier();
        state = combine{{ n }}(get{{ n }}(slot_of(0)), get{{ n }}(slot_of(1)));
    } else if (SMALL_GROUP == 0) {
        for (uint step = group_size >> 1; step > 0; step >>= 1) {
            if (thread >= step && thread < 2 * step) put{{ n }}(slot_of(thread), state);
            barrier();
            if (thread < step) state = combine{{ n }}(state, get{{ n }}(slot_of(thread + step)));
        }
        if (thread == 0) put{{ n }}(slot_of(0), state);
        barrier();
        state = get{{ n }}(slot_of(0));
    }
    return state;
}

{% endfor %}
{{ rows.find_row() }}
void main() {
{{ rows.begin() }}
{% for phase in reducing_phases %}
    {% set n, item, total = loop.index0, phase.accumulator.item, phase.accumulator.total %}
{{ rows.begin_phase(phase) }}    {{ item.dtype | register }} vectors{{ n }}[MAX_REPEATS];
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        {{ item.dtype | register }} items[VECTOR_WIDTH];
    {% call rows.each_element(phase) %}
            items[i] = {{ item.glsl }};
            if (!ALIGNED && position(repeat, i) >= row_length) items[i] = identity{{ n }}();
    {% endcall %}
{{ tree(n, "items", program.vector_width, "VECTOR_WIDTH", 8) }}        vectors{{ n }}[repeat] = items[0];
        if (ALIGNED && position(repeat, 0) >= row_length) vectors{{ n }}[repeat] = identity{{ n }}();
    }
{{ tree(n, "vectors%d" % n, max_repeats, "REPEATS", 4) }}
    {{ total.dtype | register }} {{ total.glsl }} = group_total{{ n }}(vectors{{ n }}[0]);

{% endfor %}
{{ rows.finish() -}}
}
{% endblock %}

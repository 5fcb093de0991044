{# For the programs that go on along a row after reducing it, such as softmax, if a row group can hold the row in
   registers. lib/rows.jinja explains row groups.

   A program runs in phases. Each computes on a thread's elements and then reduces them: within each vector, across the
   thread's vectors, and across the row group. The next phase can use the total, and the last one only stores. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/rows.jinja" as rows with context %}
{% import "lib/states.jinja" as states with context %}
{% import "lib/held_rows.jinja" as held with context %}
{{ rows.declarations() -}}
{{ states.totals() -}}
{{ held.declarations() }}
void main() {
{{ rows.begin(program.phases) }}
{% for phase in program.phases[:-1] %}
    {% set n, total = loop.index0, phase.accumulator.total %}
{{ held.begin_phase(phase) }}    {{ total.dtype | register }} vectors{{ n }}[MAX_REPEATS];
    {% call held.each_vector(phase) %}
        [[unroll]] for (uint i = 0; i < WIDTH; i++) {
            if (!ALIGNED && !is_within(place, i)) items[i] = identity{{ n }}();
        }
{{ states.tree(n, "items", program.vector_width, "count") | indent(8, true) }}        vectors{{ n }}[repeat] = items[0];
        if (ALIGNED && !is_within(place, 0)) vectors{{ n }}[repeat] = identity{{ n }}();
    {% endcall %}
{{ states.tree(n, "vectors%d" % n, max_repeats, "REPEATS") | indent(4, true) }}
    {{ total.dtype | register }} {{ total.glsl }} = group_total{{ n }}(vectors{{ n }}[0]);

{% endfor %}
{{ held.finish() -}}
}
{% endblock %}

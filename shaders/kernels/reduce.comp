{# For reductions, and for the programs that fusion makes of them. lib/rows.jinja explains row groups.

   A row group sweeps over its chunk in a few steps, and keeps only a state from one to the next. The elements that
   fill no vector come last. A program that goes on along the row after reducing it sweeps again, and so reads the row
   again. Every other sweep runs backward, and so starts with what is surest to be in the cache. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/rows.jinja" as rows with context %}
{% import "lib/states.jinja" as states with context %}
{% macro sweep(n, phase, is_backward) %}
{% set State = phase.accumulator and phase.accumulator.item.dtype | register %}
{% set aligns_stores = not State and phase.stores | length == 1 %}
    {
        uint first = first_position, apart = group_size * WIDTH;
{% if aligns_stores %}
        // No order matters here, so the vectors start where those of the output do.
        if (SHIFTED) first = min(first + -offset{{ program.ports.index(phase.stores[0]) }}(first, 0) % WIDTH, end_position);
{% endif %}
        uint end = end_position - (end_position - first) % WIDTH;
{% if is_backward %}
        uint own = first + thread * WIDTH, stride = REPEATS * apart;
        uint last = own < end ? own + (end - 1 - own) / stride * stride : end;
        [[dont_unroll]] for (uint step = last; step < end && step >= own; step -= stride) {
{% else %}
        [[dont_unroll]] for (uint step = first + thread * WIDTH; step < end; step += REPEATS * apart) {
{% endif %}
{% if phase.loads %}
            [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
                Place place = Place(step, is_inside(repeat, end - step) ? repeat * apart : 0, WIDTH);
{{ rows.load_vector(phase) | indent(16, true) }}            }
{% endif %}
{% if State %}
            {{ State }} vectors[MAX_REPEATS];
{% endif %}
            [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
                Place place = Place(step, repeat * apart, WIDTH);
{{ rows.compute_vector(phase, "WIDTH") | indent(16, true) -}}
{% for port in phase.stores %}
    {% set at = program.ports.index(port) %}
                if (is_inside(repeat, end - step)) write{{ at }}(place, WIDTH, ALIGNED{{ " || SHIFTED" if aligns_stores }}, y{{ at }});
{% endfor %}
{% if State %}
{{ states.tree(n, "items", program.vector_width, "WIDTH") | indent(16, true) }}                vectors[repeat] = items[0];
                if (!is_inside(repeat, end - step)) vectors[repeat] = identity{{ n }}();
{% endif %}
            }
{% if State %}
{{ states.tree(n, "vectors", max_repeats, "REPEATS") | indent(12, true) }}            state{{ n }} = combine{{ n }}(state{{ n }}, vectors[0]);
{% endif %}
        }

        uint before = first - first_position, left_over = HAS_LEFT_OVER ? before + end_position - end : 0;
        [[dont_unroll]] for (uint at = thread; at < left_over; at += group_size) {
            uint position = at < before ? first_position + at : end + at - before;
{% if function.uses_index %}
            uvec2 index = index_at(position, 0, 1);
{% endif %}
{% for port in phase.loads %}
    {% set at = program.ports.index(port) %}
            {{ port.value.dtype | register }} {{ port.value.glsl }} = load_one{{ at }}(offset{{ at }}(position, 0));
{% endfor %}
{{ parts.statements(phase.element_statements, 12) -}}
{% for port in phase.stores %}
    {% set at = program.ports.index(port) %}
            if (is_live) store_one{{ at }}(offset{{ at }}(position, 0), {{ port.value.glsl }});
{% endfor %}
{% if State %}
            state{{ n }} = combine{{ n }}(state{{ n }}, {{ phase.accumulator.item.glsl }});
{% endif %}
        }
    }
{% endmacro %}
{{ rows.declarations() -}}
{{ states.totals() -}}
// Whether a step has this vector, with so many elements from its first to the end.
bool is_inside(uint repeat, uint remaining) { return repeat == 0 || repeat * group_size * WIDTH < remaining; }

void main() {
{{ rows.begin(program.sweeps) }}
{% for phase in program.sweeps %}
{{ parts.statements(phase.row_statements) -}}
    {% if phase.accumulator %}
        {% set n, total = loop.index0, phase.accumulator.total %}
    {{ total.dtype | register }} state{{ n }} = identity{{ n }}();
{{ sweep(n, phase, loop.index is even) }}    {{ total.dtype | register }} {{ total.glsl }} = group_total{{ n }}(state{{ n }});

    {% elif phase.stores %}
{{ sweep(none, phase, loop.index is even) }}
    {% endif %}
{% endfor %}
{{ rows.store_row_results() -}}
}
{% endblock %}

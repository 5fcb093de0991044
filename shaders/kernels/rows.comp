{# For reductions, scans and the programs that fusion makes of them. A row is the elements along the reduced axes.

   A row group of invocations takes one chunk of one row, and keeps it in registers: each thread has REPEATS vectors.
   The program runs in phases, each of which computes on the elements and then reduces them across the row group.
   No row group waits for another. A row of several chunks takes several dispatches, which pass states in a buffer.

   A row group's threads are neighbouring invocations if a row lies along memory. If rows lie across it, as columns do,
   2^interleaved_log2 row groups are interleaved instead, so that neighbouring invocations still read neighbouring elements.

   The first axes are those of the grid of row groups, one of which counts the chunks. The others are the row's.
   In a listed variant, the row groups' rows are instead the runs in a table: (start, length, place of the result). #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/row_groups.jinja" as row_groups %}
{% set grid, along = range(variant.grid_rank), range(variant.grid_rank, variant.grid_rank + variant.row_rank) %}
{% for file in function.includes %}
#include "{{ file }}"
{% endfor %}

const uint VECTOR_WIDTH = {{ program.vector_width }}, MAX_REPEATS = {{ max_repeats }};

{{ parts.push_layout(words, program.ports | length, variant.in_uniform) }}
{{ parts.coordinates("grid_coordinates", grid) }}
{{ parts.coordinates("row_coordinates", along) }}
uint group_size, interleaved_log2, thread, row_length, first_position;
bool is_live;

uint slot_of(uint other) { return gl_LocalInvocationID.x + ((other - thread) << interleaved_log2); }

// Where in the row an element of this thread lies. Without vectors, threads alternate element by element.
uint position(uint repeat, uint i) {
    if (ALIGNED || {{ program.is_scan | lower }}) return first_position + (repeat * group_size + thread) * VECTOR_WIDTH + i;
    return first_position + (repeat * VECTOR_WIDTH + i) * group_size + thread;
}

{% if function.uses_index %}
// A vector's indices differ only in their last bits, and saying so lets the compiler compare them itself.
uvec2 index_at(uint repeat, uint i) {
    uvec2 index = add64(uvec2(launch.first_index_low, launch.first_index_high), uvec2(position(repeat, ALIGNED ? 0 : i), 0u));
    return ALIGNED ? uvec2(index.x & ~(VECTOR_WIDTH - 1) | i, index.y) : index;
}

{% endif %}
{% for port in program.ports %}
    {% set n, dtype = loop.index0, port.value.dtype %}
    {% set has_vectors = not port.per_row and dtype.kind != "record" %}
{{ buffers.element_writer(n, dtype) if port.is_output else buffers.element_reader(n, dtype) }}
    {% if has_vectors %}
{{ (buffers.vector_writer if port.is_output else buffers.vector_reader)(n, dtype, program.vector_width) }}
    {% endif %}
uint row_start{{ n }};
    {% if not port.per_row %}

// Past the end of the row, its first element stands in.
uint offset{{ n }}(uint repeat, uint i) {
    uint at[] = row_coordinates(position(repeat, i) < row_length ? position(repeat, i) : 0);
    return row_start{{ n }} + {{ parts.distance(n, along) }};
}

        {% if port.is_output %}
void write{{ n }}(uint repeat, {{ dtype | register }} values[VECTOR_WIDTH]) {
            {% if has_vectors %}
    if (ALIGNED && is_live && position(repeat, 0) < row_length) store{{ n }}(offset{{ n }}(repeat, 0), values);
            {% endif %}
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
        if (!ALIGNED && is_live && position(repeat, i) < row_length) store_one{{ n }}(offset{{ n }}(repeat, i), values[i]);
    }
}
        {% else %}
void read{{ n }}(uint repeat, out {{ dtype | register }} values[VECTOR_WIDTH]) {
            {% if has_vectors %}
    if (ALIGNED) values = load{{ n }}(offset{{ n }}(repeat, 0));
            {% endif %}
    if (!ALIGNED) [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) values[i] = load_one{{ n }}(offset{{ n }}(repeat, i));
}
        {% endif %}
    {% endif %}

{% endfor %}
{% if program.state_words %}
// The padding spreads a scan's accesses over the banks.
const uint PITCH = gl_WorkGroupSize.x + {{ "32 / REPEATS" if program.is_scan else 0 }};
const uint SLOTS = PITCH * {{ "REPEATS" if program.is_scan else 1 }};
shared uint exchange[SLOTS * {{ program.state_words }}];

{% endif %}
{% for phase in program.phases if phase.accumulator %}
{{ row_groups.basics(loop.index0, phase.accumulator) }}
{{ (row_groups.scan if program.is_scan else row_groups.reduction)(loop.index0, phase.accumulator) }}
{% endfor %}
void find_row() {
    uint invocation = group_in_order() * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    uint group_size_log2 = SMALL_GROUP != 0 ? findMSB(SMALL_GROUP) : launch.group_size_log2;
    interleaved_log2 = SMALL_GROUP != 0 ? 0 : launch.interleaved_log2;
    uint row_group = invocation >> (interleaved_log2 + group_size_log2) << interleaved_log2 | invocation & (1u << interleaved_log2) - 1;
    group_size = 1u << group_size_log2;
    thread = invocation >> interleaved_log2 & group_size - 1;
    is_live = row_group < launch.row_groups;

    uint at[] = grid_coordinates(min(row_group, launch.row_groups - 1));
    first_position = {{ parts.distance("_position", grid) }};
    row_length = launch.row_length;
{% for port in program.ports %}
    row_start{{ loop.index0 }} = launch.start{{ loop.index0 }} + {{ parts.distance(loop.index0, grid) }};
{% endfor %}
{% if variant.is_listed %}
    uint run[] = load_one0(row_start0);
    row_length = run[1];
    {% for port in program.ports[1:] %}
    row_start{{ loop.index }} += run[{{ 2 if port.per_row else 0 }}];
    {% endfor %}
{% endif %}
}

void main() {
    find_row();
{{ parts.parameters(function) -}}
{% for port in program.ports if port.per_row and not port.is_output %}
    {% set n = program.ports.index(port) %}
    {{ port.value.dtype | register }} {{ port.value.glsl }} = load_one{{ n }}(row_start{{ n }});
{% endfor %}
{% for value in program.held %}
    {{ value.dtype | register }} all_{{ value.glsl }}[MAX_REPEATS][VECTOR_WIDTH];
{% endfor %}
{% for phase in program.phases %}
    {% set n, accumulator = loop.index0, phase.accumulator %}

{{ parts.statements(phase.row_statements) -}}
    {% for port in phase.loads %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) read{{ program.ports.index(port) }}(repeat, all_{{ port.value.glsl }}[repeat]);
    {% endfor %}
    {% if accumulator %}
    {{ accumulator.item.dtype | register }} vectors{{ n }}[MAX_REPEATS];
    {% endif %}
    {% if accumulator or phase.stores %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        {% if accumulator %}
        {{ accumulator.item.dtype | register }} items[VECTOR_WIDTH];
        {% endif %}
        {% for port in phase.stores %}
        {{ port.value.dtype | register }} y{{ loop.index0 }}[VECTOR_WIDTH];
        {% endfor %}
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
        {% if function.uses_index %}
            uvec2 index = index_at(repeat, i);
        {% endif %}
        {% for value in phase.reads %}
            {{ value.dtype | register }} {{ value.glsl }} = all_{{ value.glsl }}[repeat][i];
        {% endfor %}
{{ parts.statements(phase.element_statements, 12) -}}
        {% for value in phase.keeps %}
            all_{{ value.glsl }}[repeat][i] = {{ value.glsl }};
        {% endfor %}
        {% for port in phase.stores %}
            y{{ loop.index0 }}[i] = {{ port.value.glsl }};
        {% endfor %}
        {% if accumulator %}
            items[i] = {{ accumulator.item.glsl }};
            {% if not program.is_scan %}
            if (!ALIGNED && position(repeat, i) >= row_length) items[i] = identity{{ n }}();
            {% endif %}
        {% endif %}
        }
        {% for port in phase.stores %}
        write{{ program.ports.index(port) }}(repeat, y{{ loop.index0 }});
        {% endfor %}
        {% if accumulator and program.is_scan %}
        [[unroll]] for (uint i = 1; i < VECTOR_WIDTH; i++) items[i] = combine{{ n }}(items[i - 1], items[i]);
        all_{{ accumulator.total.glsl }}[repeat] = items;
        vectors{{ n }}[repeat] = items[VECTOR_WIDTH - 1];
        {% elif accumulator %}
{{ row_groups.tree(n, "items", program.vector_width, "VECTOR_WIDTH") }}        vectors{{ n }}[repeat] = items[0];
        if (ALIGNED && position(repeat, 0) >= row_length) vectors{{ n }}[repeat] = identity{{ n }}();
        {% endif %}
    }
    {% endif %}
    {% if accumulator and program.is_scan %}
    {% set all = "all_" ~ accumulator.total.glsl ~ "[repeat]" %}
    group_prefixes(vectors{{ n }}, launch.has_carry != 0 ? carry : identity{{ n }}());
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        {% if accumulator.kind == "exclusive" %}
        [[unroll]] for (uint i = VECTOR_WIDTH - 1; i > 0; i--) {{ all }}[i] = combine{{ n }}(vectors{{ n }}[repeat], {{ all }}[i - 1]);
        {{ all }}[0] = vectors{{ n }}[repeat];
        {% else %}
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {{ all }}[i] = combine{{ n }}(vectors{{ n }}[repeat], {{ all }}[i]);
        {% endif %}
    }
    {% elif accumulator %}
    {
{{ row_groups.tree(n, "vectors%d" % n, max_repeats, "REPEATS") }}    }
    {{ accumulator.total.dtype | register }} {{ accumulator.total.glsl }} = group_total{{ n }}(vectors{{ n }}[0]);
    {% endif %}
{% endfor %}
{% for port in program.ports if port.per_row and port.is_output %}
    {% set n = program.ports.index(port) %}
    if (is_live && thread == 0) store_one{{ n }}(row_start{{ n }}, {{ port.value.glsl }});
{% endfor %}
}
{% endblock %}

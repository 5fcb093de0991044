{# Joins arrays, each of which gives one part of every row of a new array. A work item fills one vector of that, so it
   is written once and whole, however short the parts are. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/spans.jinja" as spans %}
{% set Value = dtype | register %}
const uint VECTOR_WIDTH = {{ vector_width }};

{% for n in range(count) %}
{{ buffers.vector_reader(n, dtype, vector_width) }}
{{ buffers.element_reader(n, dtype, narrow_storage) }}
{% endfor %}
{{ buffers.vector_writer(count, dtype, vector_width) }}
{{ spans.cutter("cut", dtype, vector_width) }}
void main() {
    uint vector = group_in_order() * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    if (vector >= launch.work_items) return;
    uint row = vector * VECTOR_WIDTH, column = take_remainder(row, launch.row_length, launch.row_divider);

    // Most vectors lie within one part.
    bool is_found = false;
    uint offset;
    uvec4 low, high;
{% for n in range(count) %}
    if (column >= launch.first{{ n }} && column + VECTOR_WIDTH <= launch.first{{ n }} + launch.length{{ n }}) {
        is_found = true;
        offset = launch.start{{ n }} + row * launch.stride{{ n }} + column - launch.first{{ n }};
        low = fetch{{ n }}(offset).part0;
        high = fetch{{ n }}(offset + VECTOR_WIDTH - 1).part0;
    }
{% endfor %}
    if (is_found) {
        store{{ count }}(launch.start{{ count }} + vector * VECTOR_WIDTH, unpack0(Vector0(cut(low, high, offset))));
        return;
    }

    {{ Value }} values[VECTOR_WIDTH];
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
{% for n in range(count) %}
        if (column - launch.first{{ n }} < launch.length{{ n }}) {
            values[i] = load_one{{ n }}(launch.start{{ n }} + row * launch.stride{{ n }} + column - launch.first{{ n }});
        }
{% endfor %}
        // The last vector may reach into the new array's padding, and takes the last row again there.
        column = column + 1 == launch.row_length ? 0 : column + 1;
        row = min(row + uint(column == 0), launch.last_row);
    }
    store{{ count }}(launch.start{{ count }} + vector * VECTOR_WIDTH, values);
}
{% endblock %}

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
uint row, column;  // Of the next element.

// The last vector may reach into the new array's padding, and takes the last row again there.
void advance(uint count) {
    column = column + count == launch.row_length ? 0 : column + count;
    row = min(row + uint(column == 0), launch.last_row);
}

{% for n in range(count) %}
bool is_in{{ n }}() { return column - launch.first{{ n }} < launch.length{{ n }}; }
uint offset{{ n }}() { return launch.start{{ n }} + row * launch.stride{{ n }} + column - launch.first{{ n }}; }
{% endfor %}

{{ Value }}[VECTOR_WIDTH] by_elements() {
    {{ Value }} values[VECTOR_WIDTH];
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
{% for n in range(count) %}
        if (is_in{{ n }}()) values[i] = load_one{{ n }}(offset{{ n }}());
{% endfor %}
        advance(1);
    }
    return values;
}

// Each turn takes all that one part has for the vector. Most vectors lie within a single part.
{{ Value }}[VECTOR_WIDTH] by_spans() {
    uvec4 words = uvec4(0), low, high;
    for (uint filled = 0, count, offset; filled < VECTOR_WIDTH; filled += count) {
{% for n in range(count) %}
        if (is_in{{ n }}()) {
            offset = offset{{ n }}();
            count = min(launch.first{{ n }} + launch.length{{ n }} - column, VECTOR_WIDTH - filled);
            low = fetch{{ n }}(offset).part0;
            high = fetch{{ n }}(offset + count - 1).part0;
        }
{% endfor %}
        uvec4 span = cut(low, high, offset - filled);
        [[unroll]] for (int i = 0; i < 4; i++) {
            int kept = int(filled) * {{ dtype.bits }} - 32 * i;  // Of this word's bits.
            words[i] = kept >= 32 ? words[i] : words[i] ^ (words[i] ^ span[i]) & ~0u << max(kept, 0);
        }
        advance(count);
    }
    return unpack0(Vector0(words));
}

void main() {
    uint vector = group_in_order() * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    if (vector >= launch.work_items) return;
    row = vector * VECTOR_WIDTH;
    column = take_remainder(row, launch.row_length, launch.row_divider);
    if (SHORT_PARTS) store{{ count }}(launch.start{{ count }} + vector * VECTOR_WIDTH, by_elements());
    else store{{ count }}(launch.start{{ count }} + vector * VECTOR_WIDTH, by_spans());
}
{% endblock %}

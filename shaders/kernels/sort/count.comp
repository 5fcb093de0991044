{# The first step of a radix pass: how often each digit occurs. A workgroup takes a stretch of neighbouring tiles.

   A row has DIGITS counts for each tile, of the earlier tiles in its stretch; then as many for each whole stretch; and
   then room for their totals. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
{{ access.padded_reader(wide) }}
layout(binding = 1) writeonly buffer Counts { uint counts[]; };

const uint DIGITS = 256, ITEMS = {{ items }}, TILE = BLOCK * ITEMS;
shared uint histogram[DIGITS];

void write_histogram(uint row, uint line) {
    barrier();
    for (uint digit = gl_LocalInvocationID.x; digit < DIGITS && row < launch.rows; digit += BLOCK) {
        counts[launch.start1 + (row * (launch.tiles + launch.stretches + 1) + line) * DIGITS + digit] = histogram[digit];
    }
    barrier();
}

void main() {
    uint lane = gl_LocalInvocationID.x, row = group_in_order() / launch.stretches, stretch = group_in_order() % launch.stretches;
    uint row_start = min(row, launch.rows - 1) * launch.columns;
    for (uint digit = lane; digit < DIGITS; digit += BLOCK) histogram[digit] = 0;

    for (uint tile = stretch * launch.stretch; tile < min((stretch + 1) * launch.stretch, launch.tiles); tile++) {
        uint first = tile * TILE + lane;
        Bits elements[ITEMS];
        [[unroll]] for (uint i = 0; i < ITEMS; i++) elements[i] = padded(row_start, first + i * BLOCK);
        write_histogram(row, tile);
        [[unroll]] for (uint i = 0; i < ITEMS; i++) atomicAdd(histogram[digit_of(key_of(elements[i]), launch.shift)], 1u);
    }
    write_histogram(row, launch.tiles + stretch);
}
{% endblock %}

{# The first step of a radix pass: how often each digit occurs in each tile. A row has DIGITS counts for each of its
   tiles, and room for as many totals after them. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
layout(binding = 1) writeonly buffer Counts { uint counts[]; };

const uint DIGITS = 256, ITEMS = {{ items }}, TILE = BLOCK * ITEMS;
shared uint histogram[DIGITS];

void main() {
    uint lane = gl_LocalInvocationID.x, row = group_in_order() / launch.tiles, tile = group_in_order() % launch.tiles;
    uint present = row < launch.rows ? min(TILE, launch.columns - tile * TILE) : 0;

    Bits elements[ITEMS];
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        uint at = i * BLOCK + lane;
        elements[i] = load0(at < present ? row * launch.columns + tile * TILE + at : 0);
    }
    for (uint digit = lane; digit < DIGITS; digit += BLOCK) histogram[digit] = 0;
    barrier();
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        uint digit = digit_of(key_of(elements[i]), launch.shift);
        if (i * BLOCK + lane < present) atomicAdd(histogram[digit], 1u);
    }
    barrier();
    for (uint digit = lane; digit < DIGITS && present != 0; digit += BLOCK) {
        counts[launch.start1 + (row * (launch.tiles + 1) + tile) * DIGITS + digit] = histogram[digit];
    }
}
{% endblock %}

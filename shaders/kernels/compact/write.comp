{# The last pass of a compaction. Operand 1 says where in the result each tile's part ends. A workgroup lists its tile's
   true places in shared memory, and then writes their elements of operand 3, or else the places themselves, by whole
   vectors. Operand 2 is the part of the result that starts at `window`, and nothing outside it is written. #}
{% extends "kernels/compact/base.jinja" %}
{% block pass %}
#include "math/int64/words.glsl"

const uint VECTOR_WIDTH = {{ vector_width }};

{{ buffers.element_reader(1, count_dtype) }}
{{ buffers.vector_writer(2, dtype, vector_width) }}
{{ buffers.element_writer(2, dtype) }}
{% if has_values %}
{{ buffers.element_reader(3, dtype) }}
{{ dtype | register }} element_at(uint place) { return load_one3(launch.start3 + place * launch.stride); }
{% else %}
uvec2 element_at(uint place) { return add64(uvec2(launch.first_low, launch.first_high), uvec2(place, 0u)); }
{% endif %}

shared uint places[TILE + TILE / 32];

// The padding keeps the invocations of a full tile in different banks.
uint slot(uint rank) { return rank + rank / 32; }

// Where the tile's part ends, counted from the window's start; or 0 if none of it can lie in the window.
uint end_in_window(uint tile) {
    if (tile * TILE >= launch.elements) return 0u;
    uvec2 end = subtract64(load_one1(launch.start1 + tile), uvec2(launch.window_low, launch.window_high));
    return end.y == 0u && end.x < launch.window_length + TILE ? end.x : 0u;
}

void main() {
    uint tile = group_index(), own = gl_LocalInvocationID.x, total;
    uint flags = own_flags(tile), end = end_in_window(tile);
    for (uint rank = count_before(flags, total); flags != 0u; flags &= flags - 1u) {
        places[slot(rank++)] = tile * TILE + own * FLAGS + uint(findLSB(flags));
    }
    barrier();

    uint low = end - min(end, total), high = min(end, launch.window_length);
    if (low >= high) return;
    for (uint at = (low / VECTOR_WIDTH + own) * VECTOR_WIDTH; at < high; at += INVOCATIONS * VECTOR_WIDTH) {
        // No branch lies between the loads, so they overlap. Those outside the part repeat its ends.
        {{ dtype | register }} values[VECTOR_WIDTH];
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
            values[i] = element_at(places[slot(clamp(at + i, low, high - 1u) + total - end)]);
        }
        if (at >= low && at + VECTOR_WIDTH <= high) {
            store2(launch.start2 + at, values);
        } else {  // Other tiles write the rest of this vector.
            [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
                if (at + i >= low && at + i < high) store_one2(launch.start2 + at + i, values[i]);
            }
        }
    }
}
{% endblock %}

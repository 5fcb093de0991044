{# The second step of a radix pass. Each count of a stretch becomes the sum of that digit's in the row's earlier stretches,
   and the totals go after the last. A workgroup takes `width` digits of a row, and its invocations share the stretches. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
layout(binding = 0) buffer Counts { uint counts[]; };

const uint DIGITS = 256, BLOCK = gl_WorkGroupSize.x;
const uint BATCH = 8;  // So many loads are under way at once.
shared uint sums[BLOCK];

void main() {
    uint lane = gl_LocalInvocationID.x, part = lane / launch.width, parts = BLOCK / launch.width;
    uint column = group_index() * launch.width + lane % launch.width, row = column / DIGITS;
    uint base = launch.start0 + (row * (launch.tiles + launch.stretches + 1) + launch.tiles) * DIGITS + column % DIGITS;
    uint share = (launch.stretches + parts - 1) / parts;
    uint first = part * share, end = row < launch.rows ? min(first + share, launch.stretches) : 0;

    uint sum = 0, batch[BATCH];
    for (uint at = first; at < end; at += BATCH) {
        [[unroll]] for (uint i = 0; i < BATCH; i++) batch[i] = counts[base + min(at + i, end - 1) * DIGITS];
        [[unroll]] for (uint i = 0; i < BATCH; i++) sum += at + i < end ? batch[i] : 0;
    }

    // Each step doubles the number of earlier parts that a sum covers.
    uint before = 0;
    for (uint distance = launch.width; distance < BLOCK; distance *= 2) {
        sums[lane] = before + sum;
        barrier();
        before += lane >= distance ? sums[lane - distance] : 0;
        barrier();
    }

    for (uint at = first; at < end; at += BATCH) {
        [[unroll]] for (uint i = 0; i < BATCH; i++) batch[i] = counts[base + min(at + i, end - 1) * DIGITS];
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            if (at + i < end) counts[base + (at + i) * DIGITS] = before;
            before += at + i < end ? batch[i] : 0;
        }
    }
    if (row < launch.rows && part == parts - 1) counts[base + launch.stretches * DIGITS] = before;
}
{% endblock %}

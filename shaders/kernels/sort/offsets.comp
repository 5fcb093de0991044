{# The second step of a radix pass. Each count becomes the sum of that digit's in the row's earlier tiles, and the totals
   go after the last tile. A workgroup takes `width` digits of a row, and divides the tiles among its invocations. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
layout(binding = 0) buffer Counts { uint counts[]; };

const uint DIGITS = 256, BLOCK = gl_WorkGroupSize.x;
const uint BATCH = 8;  // So many loads are under way at once.
shared uint sums[BLOCK];

void main() {
    uint lane = gl_LocalInvocationID.x, part = lane / launch.width, parts = BLOCK / launch.width;
    uint column = group_index() * launch.width + lane % launch.width, row = column / DIGITS;
    uint base = launch.start0 + row * (launch.tiles + 1) * DIGITS + column % DIGITS;
    uint share = (launch.tiles + parts - 1) / parts;
    uint first = part * share, end = row < launch.rows ? min(first + share, launch.tiles) : 0;

    uint sum = 0;
    for (uint tile = first; tile < end; tile += BATCH) {
        [[unroll]] for (uint i = 0; i < BATCH; i++) sum += tile + i < end ? counts[base + (tile + i) * DIGITS] : 0;
    }
    sums[lane] = sum;
    barrier();

    uint before = 0;
    for (uint other = lane % launch.width; other < lane; other += launch.width) before += sums[other];
    for (uint tile = first; tile < end; tile += BATCH) {
        uint batch[BATCH];
        [[unroll]] for (uint i = 0; i < BATCH; i++) batch[i] = tile + i < end ? counts[base + (tile + i) * DIGITS] : 0;
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            if (tile + i < end) counts[base + (tile + i) * DIGITS] = before;
            before += batch[i];
        }
    }
    if (row < launch.rows && part == parts - 1) counts[base + launch.tiles * DIGITS] = before;
}
{% endblock %}

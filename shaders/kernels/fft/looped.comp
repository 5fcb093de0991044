{# A pass of any length, with one pipeline for all. There is a stage for each prime factor, in which an invocation sums
   the terms of one result at a time. Few places do arithmetic, so it also compiles where f64 is in software. #}
{% extends "kernels/fft/base.jinja" %}
{% block geometry %}
{% for name in modes %}
#define {{ name | upper }} (launch.modes >> {{ 2 * loop.index0 }} & 3)
{% endfor %}
#define INNER launch.inner
#define PARTS launch.parts
#define DONE launch.done
#define LENGTH launch.line_length
{% endblock %}
{% block transform %}
shared Point roots[TILE];
shared Point tiles[2 * TILE];  // Each stage reads one and writes the other.

// Numbers up to 1024 divide exactly by a product, which is several times quicker.
uint divider_of(uint number) { return (1 << 20) / number + 1; }
uint quotient_by(uint at, uint divider) { return at * divider >> 20; }

// The line and the point that an invocation moves. Neighbours take neighbours in memory.
uvec2 place(uint at, uint lines, bool is_across) {
    return is_across ? uvec2(at % lines, at / lines) : uvec2(at / LENGTH, at % LENGTH);
}

void main() {
    const uint BLOCK = gl_WorkGroupSize.x;
    uint lane = gl_LocalInvocationID.x, first = min(group_in_order() * launch.group_lines, launch.lines);
    uint lines = min(launch.group_lines, launch.lines - first), count = lines * LENGTH;

    for (uint at = lane; at < LENGTH; at += BLOCK) roots[at] = root(axis_circle(), at * PARTS);
    for (uint at = lane; at < count; at += BLOCK) {
        uvec2 own = place(at, lines, PARTS * INNER > 1);
        Line line = line_at(first + own.x);
        tiles[own.x * LENGTH + own.y] = prepared(line, own.y, fetch(line, own.y));
    }
    barrier();

    uint current = 0;
    for (uint span = 1, radix = 2; span < LENGTH; span *= radix) {
        while (LENGTH / span % radix != 0) radix++;
        uint stride = LENGTH / radix, spacing = stride / span;
        uint by_line = divider_of(LENGTH), by_run = divider_of(span * radix), by_span = divider_of(span);
        for (uint at = lane; at < count; at += BLOCK) {
            uint start = quotient_by(at, by_line) * LENGTH, run = quotient_by(at - start, by_run);
            uint within = at - start - run * span * radix, step = within * spacing;
            uint from = current + start + (run - quotient_by(within, by_span)) * span + within;
            Point sum = tiles[from];
            for (uint term = 1, index = step; term < radix; term++) {
                sum = mad(tiles[from + term * stride], roots[index], sum);
                index += index + step < LENGTH ? step : step - LENGTH;
            }
            tiles[TILE - current + at] = sum;
        }
        current = TILE - current;
        barrier();
    }

    for (uint at = lane; at < count; at += BLOCK) {
        uvec2 own = place(at, lines, DONE * INNER > 1);
        store(line_at(first + own.x), own.y, tiles[current + own.x * LENGTH + own.y]);
    }
}
{% endblock %}

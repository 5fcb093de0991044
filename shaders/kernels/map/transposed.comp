{# For inputs that lie in another order than the output, in any shape. The axes form two groups, which make a matrix:
   the first group runs down it, as the "column" inputs do, and the second across it, as the output does. A workgroup
   loads a tile of those inputs down its columns into shared memory, and then takes the elements along its rows. #}
{% extends "kernels/map/base.jinja" %}
{% block work_item %}
{% set operands = inputs + outputs %}
// The padding spreads a row over the banks of shared memory.
const uint PITCH = TILE_HEIGHT + (TILE_WIDTH < 32 ? 32 / TILE_WIDTH : 1);

{% for n, dtype in inputs %}
{{ buffers.element_reader(n, dtype, narrow_storage) }}
    {% if variant.reads[n] == "column" %}
shared {{ dtype | register }} tile{{ n }}[TILE_WIDTH * PITCH];
    {% endif %}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.element_writer(n, dtype, narrow_storage) }}
{% endfor %}
uint left, top;  // Of the tile. Past the edges of the matrix, its last column and row stand in.
uint column_at(uint x) { return min(left + x, launch.width - 1); }
uint row_at(uint y) { return min(top + y, launch.height - 1); }

{% for n, dtype in operands %}
    {% if variant.rank == 2 %}
uint place{{ n }}(uint x, uint y) { return offset{{ n }}(uint[](row_at(y), column_at(x))); }
    {% else %}
shared uint distances{{ n }}[TILE_WIDTH + TILE_HEIGHT];  // Of the tile's columns, and then of its rows.
uint place{{ n }}(uint x, uint y) { return launch.start{{ n }} + distances{{ n }}[TILE_WIDTH + y] + distances{{ n }}[x]; }
    {% endif %}
{% endfor %}

// An invocation's element in a tile that is `side` long in the direction of its neighbours: how far along, and across.
uvec2 element(uint repeat, uint side) {
    uint own = gl_LocalInvocationID.x, earlier = repeat * gl_WorkGroupSize.x;
    return uvec2(own % side + earlier % side, own / side + earlier / side);
}
{% endblock %}

{% block prefetch %}
    uint tile = min(group_in_order(), launch.work_items - 1);
    left = take_remainder(tile, launch.tiles_across, launch.tiles_divider) * TILE_WIDTH;
    top = tile * TILE_HEIGHT;
    uint rows = group_in_order() < launch.work_items ? launch.height - top : 0;
{% if variant.rank > 2 %}
    for (uint i = gl_LocalInvocationID.x; i < TILE_WIDTH + TILE_HEIGHT; i += gl_WorkGroupSize.x) {
        uint at[] = coordinates(i < TILE_WIDTH ? column_at(i) : row_at(i - TILE_WIDTH) * launch.width);
    {% for n, dtype in inputs + outputs %}
        distances{{ n }}[i] = {{ parts.distance(n, range(variant.rank)) }};
    {% endfor %}
    }
    barrier();
{% endif %}
{% for n, dtype in inputs %}
    {{ dtype | register }} x{{ n }}[REPEATS];
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        uvec2 at = element(repeat, {{ "TILE_HEIGHT).yx" if variant.reads[n] == "column" else "TILE_WIDTH)" }};
        x{{ n }}[repeat] = load_one{{ n }}(place{{ n }}(at.x, at.y));
    }
{% endfor %}
{% for n, dtype in inputs if variant.reads[n] == "column" %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        uvec2 at = element(repeat, TILE_HEIGHT).yx;
        tile{{ n }}[at.x * PITCH + at.y] = x{{ n }}[repeat];
    }
{% endfor %}
    barrier();
{% endblock %}

{% block run_work_item %}
        uvec2 at = element(repeat, TILE_WIDTH);
{% for n, dtype in inputs if variant.reads[n] == "column" %}
        x{{ n }}[repeat] = tile{{ n }}[at.x * PITCH + at.y];
{% endfor %}
{% for n, dtype in outputs %}
        {{ dtype | register }} y{{ n }};
        uint target{{ n }} = place{{ n }}(at.x, at.y);
{% endfor %}
        {{ parts.evaluate(function, "xN[repeat]", "yN") }}
{% for n, dtype in outputs %}
        if (at.x < launch.width - left && at.y < rows) store_one{{ n }}(target{{ n }}, y{{ n }});
{% endfor %}
{% endblock %}

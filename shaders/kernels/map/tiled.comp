{# For an output whose rows are whole packets, with broadcast or transposed inputs. A turn takes one packet.
   If an input is contiguous down the columns, it takes a square of them instead, and so transposes in
   registers; neighbouring turns then cover a tile, so that loads and stores both come in long runs. They also do
   if all rows read one long row, so that each part of that is used up while it is in the cache. #}
{% extends "kernels/map/base.jinja" %}
{% block turn %}
{% set across, down = walk.rank - 1, [walk.rank - 2, 0] | max %}
const uint ROWS = {{ walk.lanes if "column" in walk.reads else 1 }};

{% for n, dtype in inputs %}
{{ buffers.packet_reader(n, dtype, walk.lanes) if walk.reads[n] in ("row", "common", "column") else buffers.element_reader(n, dtype) }}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.packet_writer(n, dtype, walk.lanes) }}
{% endfor %}
void turn(uint index) {
{% if walk.has_tiles %}
    uint width = launch.tile_width_log2, height = launch.tile_height_log2;
    uint at[] = coordinates(index >> (width + height));
    at[{{ across }}] = at[{{ across }}] << width | bitfieldExtract(index, 0, int(width));
    at[{{ down }}] = at[{{ down }}] << height | bitfieldExtract(index, int(width), int(height));
    if (at[{{ across }}] >= launch.packets_across || at[{{ down }}] >= launch.packets_down) return;
    at[{{ down }}] *= ROWS;
{% else %}
    uint at[] = coordinates(index);
{% endif %}
    at[{{ across }}] *= LANES;

{% for n, dtype in inputs %}
    {% set read = walk.reads[n] %}
    {% set row, lane = "row * launch.stride%d_%d" % (n, down), "lane * launch.stride%d_%d" % (n, across) %}
    {{ dtype | register }} x{{ n }}[ROWS][LANES];
    {% if read in ("row", "common") %}
    [[unroll]] for (uint row = 0; row < ROWS; row++) x{{ n }}[row] = load{{ n }}(offset{{ n }}(at) + {{ row }});
    {% elif read == "column" %}
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
        {{ dtype | register }} column[ROWS] = load{{ n }}(offset{{ n }}(at) + {{ lane }});
        [[unroll]] for (uint row = 0; row < ROWS; row++) x{{ n }}[row][lane] = column[row];
    }
    {% else %}
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
        [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
            x{{ n }}[row][lane] = {{ "lane > 0 ? x%d[row][0] : " % n if read == "repeated" }}load_one{{ n }}(offset{{ n }}(at) + {{ row }} + {{ lane }});
        }
    }
    {% endif %}
{% endfor %}

    [[unroll]] for (uint row = 0; row < ROWS; row++) {
{% for n, dtype in outputs %}
        {{ dtype | register }} y{{ n }}[LANES];
{% endfor %}
        [[unroll]] for (uint lane = 0; lane < LANES; lane++) {{ parts.evaluate(function, "xN[row][lane]", "yN[lane]") }}
        if (is_hasty && needs_care) return;
{% for n, dtype in outputs %}
        store{{ n }}(offset{{ n }}(at) + row * launch.stride{{ n }}_{{ down }}, y{{ n }});
{% endfor %}
    }
}
{% endblock %}

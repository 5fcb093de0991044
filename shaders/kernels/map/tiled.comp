{# For an output whose rows are whole vectors, with broadcast or transposed inputs. A work item takes one vector.
   If an input is contiguous down the columns, it takes a square of elements instead, and transposes it in registers.
   Neighbouring work items then cover a tile, so that loads and stores both come in long runs. They also cover tiles
   if all rows read one long row, so that each part of that row is used up while it is in the cache. #}
{% extends "kernels/map/base.jinja" %}
{% block work_item %}
{% set across, down = variant.rank - 1, [variant.rank - 2, 0] | max %}
const uint ROWS = {{ variant.vector_width if "column" in variant.reads else 1 }};

{% for n, dtype in inputs %}
    {% set has_vectors = variant.reads[n] in ("row", "common", "column") %}
{{ buffers.vector_reader(n, dtype, variant.vector_width) if has_vectors else buffers.element_reader(n, dtype) }}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.vector_writer(n, dtype, variant.vector_width) }}
{% endfor %}
void work_item(uint index) {
{% if variant.has_tiles %}
    uint width = launch.tile_width_log2, height = launch.tile_height_log2;
    uint at[] = coordinates(index >> (width + height));
    at[{{ across }}] = at[{{ across }}] << width | bitfieldExtract(index, 0, int(width));
    at[{{ down }}] = at[{{ down }}] << height | bitfieldExtract(index, int(width), int(height));
    if (at[{{ across }}] >= launch.vectors_across || at[{{ down }}] >= launch.vectors_down) return;
    at[{{ down }}] *= ROWS;
{% else %}
    uint at[] = coordinates(index);
{% endif %}
    at[{{ across }}] *= VECTOR_WIDTH;

{% for n, dtype in inputs %}
    {% set read = variant.reads[n] %}
    {% set row, i = "row * launch.stride%d_%d" % (n, down), "i * launch.stride%d_%d" % (n, across) %}
    {{ dtype | register }} x{{ n }}[ROWS][VECTOR_WIDTH];
    {% if read in ("row", "common") %}
    [[unroll]] for (uint row = 0; row < ROWS; row++) x{{ n }}[row] = load{{ n }}(offset{{ n }}(at) + {{ row }});
    {% elif read == "column" %}
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
        {{ dtype | register }} column[ROWS] = load{{ n }}(offset{{ n }}(at) + {{ i }});
        [[unroll]] for (uint row = 0; row < ROWS; row++) x{{ n }}[row][i] = column[row];
    }
    {% else %}
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
            x{{ n }}[row][i] = {{ "i > 0 ? x%d[row][0] : " % n if read == "repeated" }}load_one{{ n }}(offset{{ n }}(at) + {{ row }} + {{ i }});
        }
    }
    {% endif %}
{% endfor %}

    [[unroll]] for (uint row = 0; row < ROWS; row++) {
{% for n, dtype in outputs %}
        {{ dtype | register }} y{{ n }}[VECTOR_WIDTH];
{% endfor %}
        [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {{ parts.evaluate(function, "xN[row][i]", "yN[i]") }}
        if (in_fast_path && needs_slow_path) return;
{% for n, dtype in outputs %}
        store{{ n }}(offset{{ n }}(at) + row * launch.stride{{ n }}_{{ down }}, y{{ n }});
{% endfor %}
    }
}
{% endblock %}

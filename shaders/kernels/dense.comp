{# An elementwise kernel over contiguous operands. An invocation takes one packet of each: it makes
   the widest loads there are, and owns every word that it stores. #}
{% import "kernels/parts.comp" as parts %}
{{ parts.header(name, ["dtypes/pack.glsl"] + function.includes | list) }}
const int LANES = {{ lanes }};

layout(push_constant) uniform Launch {
    uint packets;
    uint first_packet[{{ function.inputs | length + function.outputs | length }}];
{% if function.uses_index %}
    uint first_index_low, first_index_high;
{% endif %}
{{ parts.parameter_words(function) -}}
} launch;

{{ parts.evaluate(function) }}
{% for input in function.inputs %}
{{ parts.packet_buffer(input.glsl, loop.index0, input.dtype, lanes, false) }}
{% endfor %}
{% for output in function.outputs %}
{{ parts.packet_buffer("out" ~ loop.index0, function.inputs | length + loop.index0, output.dtype, lanes, true) }}
{% endfor %}
void main() {
    uint packet = invocation_index();
    if (packet >= launch.packets) return;

{% for input in function.inputs %}
    {{ input.dtype | register }} {{ input.glsl }}[LANES];
    load_{{ input.glsl }}(launch.first_packet[{{ loop.index0 }}] + packet, {{ input.glsl }});
{% endfor %}
{% for output in function.outputs %}
    {{ output.dtype | register }} out{{ loop.index0 }}[LANES];
{% endfor %}
    [[unroll]] for (int lane = 0; lane < LANES; lane++) {
{% if function.uses_index %}
        uvec2 index = add64(uvec2(launch.first_index_low, launch.first_index_high), uvec2(packet * LANES + lane, 0u));
{% endif %}
        evaluate({{ "index, " if function.uses_index }}{% for input in function.inputs %}{{ input.glsl }}[lane], {% endfor %}
            {%- for output in function.outputs %}out{{ loop.index0 }}[lane]{{ ", " if not loop.last }}{% endfor %});
    }
{% for output in function.outputs %}
    store_out{{ loop.index0 }}(launch.first_packet[{{ function.inputs | length + loop.index0 }}] + packet, out{{ loop.index0 }});
{% endfor %}
}

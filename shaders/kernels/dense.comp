{# For operands that are contiguous and start on a packet. A turn takes one packet of each: it makes the
   widest loads there are, and owns every word that it stores. #}
{% extends "kernels/elementwise.comp" %}
{% block turn %}
{% import "kernels/buffers.comp" as buffers %}
{% set out = function.inputs | length %}
{% for input in function.inputs %}
{{ buffers.packet_reader(loop.index0, input.dtype, walk.lanes) }}
{% endfor %}
{{ buffers.packet_writer(out, function.result.dtype, walk.lanes) }}
void turn(uint packet) {
{% for input in function.inputs %}
    {{ input.dtype | register }} x{{ loop.index0 }}[LANES] = load{{ loop.index0 }}(launch.start{{ loop.index0 }} + packet * LANES);
{% endfor %}
    {{ function.result.dtype | register }} results[LANES];
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
{% if function.uses_index %}
        uvec2 index = add64(uvec2(launch.first_index_low, launch.first_index_high), uvec2(packet * LANES + lane, 0u));
{% endif %}
        results[lane] = evaluate({{ "index" if function.uses_index }}{% for n in range(out) %}x{{ n }}[lane]{{ ", " if not loop.last }}{% endfor %});
    }
    store(launch.start{{ out }} + packet * LANES, results);
}
{% endblock %}

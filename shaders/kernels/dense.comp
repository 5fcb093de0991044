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
void turn(uint packet{% for n in range(out) %}, Packet{{ n }} words{{ n }}{% endfor %}) {
{% for input in function.inputs %}
    {{ input.dtype | register }} x{{ loop.index0 }}[LANES] = unpack{{ loop.index0 }}(words{{ loop.index0 }});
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

{% block main %}
{% set inputs = range(function.inputs | length) %}
    // All loads go first, so that they are under way while the first turn computes.
{% for n in inputs %}
    Packet{{ n }} words{{ n }}[REPEATS];
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        words{{ n }}[repeat] = fetch{{ n }}(launch.start{{ n }} + min(turn_index(repeat), launch.turns - 1) * LANES);
    }
{% endfor %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        if (turn_index(repeat) < launch.turns) turn(turn_index(repeat){% for n in inputs %}, words{{ n }}[repeat]{% endfor %});
    }
{% endblock %}

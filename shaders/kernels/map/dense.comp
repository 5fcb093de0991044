{# For operands that are contiguous and start on a packet. A turn takes one packet of each: it makes the
   widest loads there are, and owns every word that it stores. #}
{% extends "kernels/map/base.jinja" %}
{% block turn %}
{% for n, dtype in inputs %}
{{ buffers.packet_reader(n, dtype, walk.lanes) }}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.packet_writer(n, dtype, walk.lanes) }}
{% endfor %}
// A turn past the end computes the last packet again, and stores nothing. Skipping it would hold back its loads.
uint fetched_at(uint packet) { return min(packet, launch.turns - 1) * LANES; }

void turn(uint packet{% for n, dtype in inputs %}, Packet{{ n }} packet{{ n }}{% endfor %}) {
{% for n, dtype in inputs %}
    {{ dtype | register }} x{{ n }}[LANES] = unpack{{ n }}(packet{{ n }});
{% endfor %}
{% for n, dtype in outputs %}
    {{ dtype | register }} y{{ n }}[LANES];
{% endfor %}
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
{% if function.uses_index %}
        uvec2 index = add64(uvec2(launch.first_index_low, launch.first_index_high), uvec2(packet * LANES + lane, 0u));
{% endif %}
        {{ parts.evaluate(function, "xN[lane]", "yN[lane]") }}
    }
    if (is_hasty && needs_care || packet >= launch.turns) return;
{% for n, dtype in outputs %}
    store{{ n }}(launch.start{{ n }} + packet * LANES, y{{ n }});
{% endfor %}
}
{% if hurries and inputs %}

void turn(uint packet) { turn(packet{% for n, dtype in inputs %}, fetch{{ n }}(launch.start{{ n }} + fetched_at(packet)){% endfor %}); }
{% endif %}
{% endblock %}

{% block prefetch %}
    // All loads go first, so that they are under way while the first turn computes.
{% for n, dtype in inputs %}
    Packet{{ n }} packets{{ n }}[REPEATS];
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        packets{{ n }}[repeat] = fetch{{ n }}(launch.start{{ n }} + fetched_at(turn_index(repeat)));
    }
{% endfor %}
{% endblock %}

{% block take_turn %}
        turn(turn_index(repeat){% for n, dtype in inputs %}, packets{{ n }}[repeat]{% endfor %});
{% endblock %}

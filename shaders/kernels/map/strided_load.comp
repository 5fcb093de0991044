{# For a contiguous output and any inputs. A turn fills one packet of the output, element by element. The
   first and last packets may reach past the output; no other turn touches them, so they are merged plainly. #}
{% extends "kernels/map/base.jinja" %}
{% block turn %}
{% for n, dtype in inputs %}
{{ buffers.element_reader(n, dtype) }}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.packet_writer(n, dtype, walk.lanes, partial=true) }}
{% endfor %}
void turn(uint packet) {
    uint lead = launch.start{{ inputs | length }} % LANES;
    uint first = packet * LANES - lead;
{% for n, dtype in outputs %}
    {{ dtype | register }} y{{ n }}[LANES];
{% endfor %}
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
        uint at[] = coordinates(min(first + lane, launch.elements - 1));
        {{ parts.evaluate(function, "load_oneN(offsetN(at))", "yN[lane]") }}
    }
{% for n, dtype in outputs %}
    store{{ n }}(launch.start{{ n }} + first, y{{ n }}, packet == 0 ? lead : 0, min(launch.elements - first, LANES));
{% endfor %}
}
{% endblock %}

{# For a contiguous output and any inputs. A turn fills one packet of the output, element by element. The
   first and last packets may reach past the output; no other turn touches them, so they are merged plainly. #}
{% extends "kernels/elementwise.comp" %}
{% block turn %}
{% import "kernels/buffers.comp" as buffers %}
{% set out = function.inputs | length %}
{% for input in function.inputs %}
{{ buffers.element_reader(loop.index0, input.dtype) }}
{% endfor %}
{{ buffers.packet_writer(out, function.result.dtype, walk.lanes, partial=true) }}
void turn(uint packet) {
    uint lead = launch.start{{ out }} % LANES;
    uint first = packet * LANES - lead;
    {{ function.result.dtype | register }} results[LANES];
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
        uint at[] = coordinates(min(first + lane, launch.elements - 1));
        results[lane] = evaluate({% for n in range(out) %}load{{ n }}(offset{{ n }}(at)){{ ", " if not loop.last }}{% endfor %});
    }
    store(launch.start{{ out }} + first, results, packet == 0 ? lead : 0, min(launch.elements - first, LANES));
}
{% endblock %}

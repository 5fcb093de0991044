{# For a contiguous output and any inputs. A work item fills one vector of the output, element by element. The
   first and last vectors may reach past the output; no other work item touches them, so they need no atomics. #}
{% extends "kernels/map/base.jinja" %}
{% block work_item %}
{% for n, dtype in inputs %}
{{ buffers.element_reader(n, dtype) }}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.vector_writer(n, dtype, variant.vector_width, partial=true) }}
{% endfor %}
void work_item(uint vector) {
    uint lead = launch.start{{ inputs | length }} % VECTOR_WIDTH;
    uint first = vector * VECTOR_WIDTH - lead;
{% for n, dtype in outputs %}
    {{ dtype | register }} y{{ n }}[VECTOR_WIDTH];
{% endfor %}
{% for n, dtype in inputs if dtype is sampler %}
    uint offsets{{ n }}[VECTOR_WIDTH];
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) offsets{{ n }}[i] = offset{{ n }}(coordinates(min(first + i, launch.elements - 1)));
    {{ dtype | register }} x{{ n }}[VECTOR_WIDTH] = load_each{{ n }}(offsets{{ n }});
{% endfor %}
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
        uint at[] = coordinates(min(first + i, launch.elements - 1));
        {{ parts.evaluate(function, "load_oneN(offsetN(at))", "yN[i]", drawn="xN[i]") }}
    }
{% for n, dtype in outputs %}
    store{{ n }}(launch.start{{ n }} + first, y{{ n }},
           vector == 0 ? lead : 0, min(launch.elements - first, VECTOR_WIDTH));
{% endfor %}
}
{% endblock %}

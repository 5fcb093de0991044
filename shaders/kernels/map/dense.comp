{# For operands that are contiguous and start at a multiple of the vector width. A work item takes one vector of each,
   so it makes the widest loads there are, and owns every word that it stores. #}
{% extends "kernels/map/base.jinja" %}
{% block work_item %}
{% for n, dtype in inputs %}
{{ buffers.vector_reader(n, dtype, variant.vector_width) }}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.vector_writer(n, dtype, variant.vector_width) }}
{% endfor %}
// A work item past the end computes the last vector again, and stores nothing. Skipping it would hold back its loads.
uint fetched_at(uint vector) { return min(vector, launch.work_items - 1) * VECTOR_WIDTH; }

void work_item(uint vector{% for n, dtype in inputs %}, Vector{{ n }} loaded{{ n }}{% endfor %}) {
{% for n, dtype in inputs %}
    {{ dtype | register }} x{{ n }}[VECTOR_WIDTH] = unpack{{ n }}(loaded{{ n }});
{% endfor %}
{% for n, dtype in outputs %}
    {{ dtype | register }} y{{ n }}[VECTOR_WIDTH];
{% endfor %}
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
{% if function.uses_index %}
        uvec2 index = add64(uvec2(launch.first_index_low, launch.first_index_high),
                            uvec2(vector * VECTOR_WIDTH + i, 0u));
{% endif %}
        {{ parts.evaluate(function, "xN[i]", "yN[i]") }}
    }
    if (in_fast_path && needs_slow_path || vector >= launch.work_items) return;
{% for n, dtype in outputs %}
    store{{ n }}(launch.start{{ n }} + vector * VECTOR_WIDTH, y{{ n }});
{% endfor %}
}
{% if has_fast_path and inputs %}

// For the slow path, which loads the vectors again.
void work_item(uint vector) {
    work_item(vector{% for n, dtype in inputs %}, fetch{{ n }}(launch.start{{ n }} + fetched_at(vector)){% endfor %});
}
{% endif %}
{% endblock %}

{% block prefetch %}
    // All loads go first, so that they are under way while the first work item computes.
{% for n, dtype in inputs %}
    Vector{{ n }} vectors{{ n }}[REPEATS];
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        vectors{{ n }}[repeat] = fetch{{ n }}(launch.start{{ n }} + fetched_at(work_item_index(repeat)));
    }
{% endfor %}
{% endblock %}

{% block run_work_item %}
        work_item(work_item_index(repeat){% for n, dtype in inputs %}, vectors{{ n }}[repeat]{% endfor %});
{% endblock %}

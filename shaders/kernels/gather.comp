{# Gathers elements from an array, at the indices in a second array. A work item moves one.
   Operand 0 has the indices, 1 is one segment of the array, and 2 gets the elements. A dispatch skips
   the places that lie outside its segment, so no index can make it reach outside a buffer. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
#include "math/int64/operators.glsl"

{{ parts.coordinates("coordinates", range(rank)) }}
{{ buffers.element_reader(0, index_dtype) }}
{{ buffers.element_reader(1, dtype) }}
{{ buffers.element_writer(2, dtype) }}
void main() {
    uint work_item = group_in_order() * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    if (work_item >= launch.work_items) return;
    uint at[] = coordinates(work_item);

    uvec2 index = load_one0(launch.start0 + {{ parts.distance(0, range(rank)) }});
    uvec2 last = uvec2(launch.last_low, launch.last_high);
    if (is_negative64(index)) index = launch.wraps != 0 ? add64(index, add64(last, uvec2(1u, 0u))) : uvec2(0u);
    if (below64(last, index)) index = last;

    uint along_others = launch.rest + {{ parts.distance(1, range(rank)) }};
    uvec2 place = add64(multiply64(index, uvec2(launch.step_low, launch.step_high)), uvec2(launch.base_low, launch.base_high));
    place = add64(place, uvec2(along_others, 0u));
    if (place.y != 0 || place.x >= launch.segment_length) return;

    uint offset1 = launch.start1 + place.x, offset2 = launch.start2 + {{ parts.distance(2, range(rank)) }};
    store_one2(offset2, load_one1(offset1));
}
{% endblock %}

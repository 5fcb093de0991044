{# Gathers elements from an array, at the indices in a second array. A work item moves one span of a row (see
   lib/spans.jinja), which is a single element unless the whole row has one index and no gaps.
   Where each column picks from itself, the work goes down strips of STRIP columns, so that those stay in the cache.
   The middle coordinate then counts strips.
   Operand 0 has the indices, 1 is one segment of the array, and 2 gets the elements. An index out of range takes the
   nearest end, and a dispatch skips the places that lie outside its segment, so none can reach outside a buffer. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/spans.jinja" as spans %}
#include "math/int64/operators.glsl"

const uint VECTOR_WIDTH = {{ vector_width }};

{{ parts.coordinates("coordinates", range(rank)) }}
{{ spans.declarations() }}
{{ buffers.element_reader(0, index_dtype) }}
{{ spans.reader(1, dtype, vector_width, narrow_storage) }}
{{ spans.writer(2, dtype, vector_width, narrow_storage) }}
layout(binding = 3) writeonly buffer Fault { uint fault[]; };

bool is_faulty = false;

uvec2 in_range(uvec2 index) {
    uvec2 last = uvec2(launch.last_low, launch.last_high);
    if (is_negative64(index)) index = COUNTS_BACK ? add64(index, add64(last, uvec2(1u, 0u))) : uvec2(0u);
    is_faulty = is_faulty || below64(last, index);
    return below64(last, index) ? last : index;
}

void main() {
    uint others[REPEATS], targets[REPEATS];
    uvec2 indices[REPEATS];
    Span spans[REPEATS];
    {{ dtype | register }} values[REPEATS][VECTOR_WIDTH];

    // Each loop's loads are under way together. A work item past the end repeats the last one's, and stores nothing.
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        uint work_item = (group_in_order() * REPEATS + repeat) * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
        uint at[] = coordinates(min(work_item, launch.work_items - 1) / STRIP), number = 0;
        bool is_live = work_item < launch.work_items;
        if (STRIP > 1) {
            at[1] = at[1] * STRIP + work_item % STRIP;
            is_live = is_live && at[1] <= launch.last_column;
            at[1] = min(at[1], launch.last_column);
        }
{% if vector_width > 1 %}
        number = at[{{ rank - 1 }}];
        at[{{ rank - 1 }}] = 0;
{% endif %}
        indices[repeat] = load_one0(launch.start0 + {{ parts.distance(0, range(rank)) }});
        others[repeat] = launch.rest + {{ parts.distance(1, range(rank)) }};
        targets[repeat] = launch.start2 + {{ parts.distance(2, range(rank)) }};
        spans[repeat] = span_of(number, targets[repeat]);
        if (!is_live) spans[repeat].count = 0;
    }
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        uvec2 place = multiply64(in_range(indices[repeat]), uvec2(launch.step_low, launch.step_high));
        place = add64(add64(place, uvec2(launch.base_low, launch.base_high)), uvec2(others[repeat], 0u));
        if (SEVERAL_SEGMENTS && (place.y != 0 || place.x >= launch.segment_length)) place.x = spans[repeat].count = 0;
        values[repeat] = load_span1(launch.start1 + place.x, spans[repeat]);
    }
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        store_span2(targets[repeat] + uint(spans[repeat].column), spans[repeat], values[repeat]);
    }
    if (CHECKS && is_faulty) fault[launch.start3] = 1;
}
{% endblock %}

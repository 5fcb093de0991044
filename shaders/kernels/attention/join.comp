{# Joins the states that attention's kernels leave for each chunk of the keys, in order. A work item is one element. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
#include "math/f32/exp.glsl"

const uint AT_ONCE = 16;  // Chunks whose loads overlap.

layout(binding = 0) readonly buffer States { float states[]; };
{{ buffers.element_writer(1, dtype) }}
void main() {
    uint index = invocation_index(), size = launch.value_size;
    if (index >= launch.count) return;
    uint first = launch.start0 + index / size * launch.chunks * (size + 2), column = index % size;

    float top = uintBitsToFloat(0xFF7FFFFFu);  // The lowest finite number.
    vec2 both = vec2(0.0);
    for (uint chunk = 0; chunk < launch.chunks; chunk += AT_ONCE) {
        vec3 taken[AT_ONCE];  // Each is a sum, a total and a top.
        float highest = top;
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++) {
            uint at = first + min(chunk + n, launch.chunks - 1) * (size + 2);
            taken[n] = vec3(states[at + column], states[at + size + 1], states[at + size]);
            highest = max(highest, taken[n].z);
        }
        both *= fading_f32(top - highest);
        top = highest;
        [[unroll]] for (uint n = 0; n < AT_ONCE; n++) {
            if (chunk + n < launch.chunks) both += taken[n].xy * fading_f32(taken[n].z - top);
        }
    }
    store_one1(launch.start1 + index, both.y == 0.0 ? both.x : both.x / both.y);
}
{% endblock %}

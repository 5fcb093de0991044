{# The least and the greatest of each part of a vector of integers. A workgroup takes `share` neighbours. #}
{% extends "lib/base.jinja" %}
{% import "lib/indices.jinja" as indices %}
{% block kernel %}
#include "math/int64/operators.glsl"

{{ indices.reader(0) }}
layout(binding = 1) writeonly buffer Extremes { uvec2 extremes[]; };

const uint BLOCK = gl_WorkGroupSize.x;
const uint BATCH = {{ batch }};  // So many loads are under way at once.
shared uvec4 found[BLOCK];

bool less(uvec2 a, uvec2 b) { return INDEX_IS_SIGNED ? less_i64(a, b) : less_u64(a, b); }

// Each holds a least and then a greatest.
uvec4 combine(uvec4 a, uvec4 b) { return uvec4(less(b.xy, a.xy) ? b.xy : a.xy, less(a.zw, b.zw) ? b.zw : a.zw); }

void main() {
    uint own = gl_LocalInvocationID.x, part = group_in_order(), first = part * launch.share;
    // What lies past the end reads the last element again.
    uvec4 best = index_of(min(first, launch.last)).xyxy;
    for (uint at = first + own; at < first + launch.share; at += BATCH * BLOCK) {
        uvec2 loaded[BATCH];
        [[unroll]] for (uint i = 0; i < BATCH; i++) loaded[i] = index_of(min(at + i * BLOCK, launch.last));
        [[unroll]] for (uint i = 0; i < BATCH; i++) best = combine(best, loaded[i].xyxy);
    }
    found[own] = best;
    for (uint distance = BLOCK / 2; distance > 0; distance /= 2) {
        barrier();
        if (own < distance) found[own] = best = combine(best, found[own + distance]);
    }
    if (own == 0 && part < launch.parts) {
        extremes[launch.start1 + 2 * part] = best.xy;
        extremes[launch.start1 + 2 * part + 1] = best.zw;
    }
}
{% endblock %}

{# Combines single values for a few places. Each invocation has a total of its own for every place, in shared memory, so
   it needs no atomics and takes the same time for any indices. A workgroup leaves one total a place for join.comp. #}
{% extends "kernels/scatter/base.jinja" %}
{% block scatter %}
layout(binding = 2) writeonly buffer Parts { Value parts[]; };

shared Value totals[SLOTS];  // By place and then by invocation, so that neighbours use different banks.

void main() {
    const uint width = gl_WorkGroupSize.x;
    uint own = gl_LocalInvocationID.x, group = group_index();
    for (uint key = 0; key < launch.places; key++) totals[key * width + own] = Value(uvec2(launch.identity_low, launch.identity_high));

    uint end = min((group + 1) * launch.tile, launch.entries);
    for (uint first = group * launch.tile + own; first < end; first += BATCH * width) {
        uvec2 some_indices[BATCH];
        Value some_values[BATCH];
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            some_indices[i] = index_of(min(first + i * width, end - 1));
            some_values[i] = value_of(min(first + i * width, end - 1), 0);
        }
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            uint key = key_of(some_indices[i]), slot = key * width + own;
            if (first + i * width < end && key < launch.places) totals[slot] = combine(totals[slot], some_values[i]);
        }
    }
    barrier();

    for (uint key = own; key < launch.places && group < launch.parts; key += width) {
        // Each starts at another bank.
        Value total = totals[key * width + own];
        for (uint i = 1; i < width; i++) total = combine(total, totals[key * width + (own + i) % width]);
        parts[launch.start2 + key * launch.parts + group] = total;
    }
}
{% endblock %}

{# Combines what private.comp left with the target. A workgroup takes one place. #}
{% extends "kernels/scatter/base.jinja" %}
{% block scatter %}
layout(binding = 0) readonly buffer Parts { Value parts[]; };

shared Value totals[gl_WorkGroupSize.x];

void main() {
    uint own = gl_LocalInvocationID.x, key = group_index(), offset;
    Value identity = Value(uvec2(launch.identity_low, launch.identity_high)), total = identity;
    for (uint part = own; part < launch.parts && key < launch.places; part += gl_WorkGroupSize.x) {
        total = combine(total, parts[launch.start0 + key * launch.parts + part]);
    }
    totals[own] = total;
    for (uint distance = gl_WorkGroupSize.x / 2; distance > 0; distance /= 2) {
        barrier();
        if (own < distance) totals[own] = total = combine(total, totals[own + distance]);
    }
    // A place that got nothing keeps its bits, even those of a subnormal or a NaN.
    if (own == 0 && total != identity && locate(key, 0, offset)) store_target(offset, combine(load_target(offset), total));
}
{% endblock %}

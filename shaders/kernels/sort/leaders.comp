{# The first key in each section of SECTION neighbours of a row. LANES invocations read a section together. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
layout(binding = 1) writeonly buffer Leaders { Bits leaders[]; };

const uint LANES = {{ lanes }};
shared Bits found[BLOCK];

void main() {
    uint lane = gl_LocalInvocationID.x, section = group_in_order() * (BLOCK / LANES) + lane / LANES;
    uint row = min(section / launch.sections, launch.rows - 1), first = section % launch.sections * SECTION;

    Bits best = LAST_KEY;
    [[unroll]] for (uint i = 0; i < SECTION; i += LANES) {
        // The last section may be short, and then reads the row's last element again.
        Bits key = key_of(load0(row * launch.columns + min(first + i + lane % LANES, launch.columns - 1)));
        best = precedes(key, best) ? key : best;
    }
    found[lane] = best;
    barrier();

    if (lane % LANES != 0 || section >= launch.rows * launch.sections) return;
    [[unroll]] for (uint i = 1; i < LANES; i++) best = precedes(found[lane + i], best) ? found[lane + i] : best;
    leaders[launch.start1 + section] = best;
}
{% endblock %}

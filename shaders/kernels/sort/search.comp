{# A binary search for each value: how many of the sorted elements precede it, or with `counts_ties` do not follow it. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
{{ access.reader(1, wide) }}
layout(binding = 2) writeonly buffer Places { uvec2 places[]; };

void main() {
    uint at = invocation_index();
    if (at >= launch.count) return;
    Bits wanted = key_of(load1(at));
    uint low = 0, high = launch.columns;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        Bits key = key_of(load0(middle));
        if (launch.counts_ties != 0 ? !precedes(wanted, key) : precedes(key, wanted)) low = middle + 1;
        else high = middle;
    }
    places[launch.start2 + at] = uvec2(low, 0u);
}
{% endblock %}

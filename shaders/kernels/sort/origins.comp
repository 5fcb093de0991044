{# Turns indices among a row's candidates into indices in the row. #}
{% extends "lib/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block kernel %}
layout(binding = 0) readonly buffer Winners { uint winners[]; };
layout(binding = 1) readonly buffer Chosen { uint chosen[]; };
{{ access.index_writer(2) }}
void main() {
    uint at = invocation_index(), row = at / launch.count;
    if (row >= launch.rows) return;
    uint winner = winners[launch.start0 + at];
    uint section = chosen[launch.start1 + row * launch.count + winner / launch.section];
    store_index(at, section * launch.section + winner % launch.section);
}
{% endblock %}

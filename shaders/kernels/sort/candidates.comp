{# Copies the `count` chosen sections of each row side by side. What a short last section lacks is filled with an element
   that sorts last. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
{{ access.padded_reader(wide) }}
layout(binding = 1) readonly buffer Chosen { uint chosen[]; };
layout(binding = 2) writeonly buffer Candidates { Bits candidates[]; };

void main() {
    uint at = invocation_index(), choice = at / launch.section, row = choice / launch.count;
    if (row >= launch.rows) return;
    uint column = chosen[launch.start1 + choice] * launch.section + at % launch.section;
    candidates[launch.start2 + at] = padded(row * launch.columns, column);
}
{% endblock %}

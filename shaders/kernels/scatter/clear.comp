{# Clears the words of fixed_point.comp, four at a time. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
layout(binding = 0) writeonly buffer Vectors { uvec4 vectors[]; };

void main() {
    if (invocation_index() < launch.vectors) vectors[launch.start0 / 4 + invocation_index()] = uvec4(0u);
}
{% endblock %}

{# Does nothing, and compiles only if the compiler knows these GLSL extensions. #}
#version 450
{% for extension in extensions %}
#extension {{ extension }} : require
{% endfor %}

void main() {}

{# The gradient of max pooling. Each element adds up the windows that chose it, so none is written twice.
   Operand 1 has the places that they chose, as i64. #}
{% extends "kernels/windows/base.jinja" %}
{% block terms %}
layout(binding = 1) readonly buffer Places { uvec2 places[]; };
#define State {{ dtype | register }}
#define START NOTHING

void take(inout State sum, uint plane, Link to, uint channel, uint member, uvec2 own) {
    bool is_chosen = places[launch.start1 + plane + to.place].x == own.x * launch.width + own.y;
    State value = source(plane, to);
    sum = add_{{ dtype.compute }}(sum, is_chosen ? value : NOTHING);
}

State finish(State sum, uvec2 own) { return sum; }
{% endblock %}

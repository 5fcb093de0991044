{# The mean of each window. Its sum is divided by DIVISOR, or if that is 0, by the number of its elements. #}
{% extends "kernels/windows/base.jinja" %}
{% block terms %}
#include "math/{{ dtype.compute }}/divide.glsl"
#define State {{ dtype | register }}
#define START NOTHING

void take(inout State sum, uint plane, Link to, uint channel, uint member, uvec2 own) {
    sum = add_{{ dtype.compute }}(sum, source(plane, to));
}

State finish(State sum, uvec2 own) {
    uvec2 low = COUNTS_PADDING ? uvec2(0) : BEFORE, high = uvec2(launch.source_height, launch.source_width) + 2 * BEFORE - low;
    uvec2 counts = min(own * STRIDE + TAPS, high) - max(own * STRIDE, low);
    int divisor = int(DIVISOR != 0 ? DIVISOR : counts.x * counts.y);
    return divide_{{ dtype.compute }}(sum, {{ "from_integer" if dtype.name == "f64" else "float" }}(divisor));
}
{% endblock %}

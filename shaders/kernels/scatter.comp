{# For any layout at all. A turn takes one element. #}
{% extends "kernels/elementwise.comp" %}
{% block turn %}
{% import "kernels/buffers.comp" as buffers %}
{% set out = function.inputs | length %}
{% for input in function.inputs %}
{{ buffers.element_reader(loop.index0, input.dtype) }}
{% endfor %}
{{ buffers.element_writer(out, function.result.dtype) }}
void turn(uint element) {
    uint at[] = coordinates(element);
    store(offset{{ out }}(at), evaluate({% for n in range(out) %}load{{ n }}(offset{{ n }}(at)){{ ", " if not loop.last }}{% endfor %}));
}
{% endblock %}

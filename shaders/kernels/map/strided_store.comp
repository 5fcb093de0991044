{# For any layout at all. A work item takes one element. #}
{% extends "kernels/map/base.jinja" %}
{% block work_item %}
{% for n, dtype in inputs %}
{{ buffers.element_reader(n, dtype) }}
{% endfor %}
{% for n, dtype in outputs %}
{{ buffers.element_writer(n, dtype) }}
{% endfor %}
void work_item(uint element) {
    uint at[] = coordinates(element);
{% for n, dtype in outputs %}
    {{ dtype | register }} y{{ n }};
{% endfor %}
    {{ parts.evaluate(function, "load_oneN(offsetN(at))", "yN") }}
{% for n, dtype in outputs %}
    store_one{{ n }}(offset{{ n }}(at), y{{ n }});
{% endfor %}
}
{% endblock %}

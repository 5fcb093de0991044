{# For any layout at all. A work item takes one span of a row (see lib/spans.jinja), which is a single element unless
   the output's rows have no gaps. The last coordinate counts spans. #}
{% extends "kernels/map/base.jinja" %}
{% block work_item %}
{% import "lib/spans.jinja" as spans %}
{% set across = variant.rank - 1 %}
{{ spans.declarations() }}
{% for n, dtype in inputs %}
    {% if variant.reads[n:n + 1] == ("row",) %}
{{ spans.reader(n, dtype, variant.vector_width, narrow_storage) }}
    {% else %}
{{ buffers.element_reader(n, dtype, narrow_storage) }}
    {% endif %}
{% endfor %}
{% for n, dtype in outputs %}
{{ spans.writer(n, dtype, variant.vector_width, narrow_storage) }}
{% endfor %}
struct Item {
    uint row[{{ variant.rank }}];
    Span span;
{% for n, dtype in inputs %}
    {{ dtype | register }} x{{ n }}[VECTOR_WIDTH];
{% endfor %}
};

// A work item past the end loads the last one's elements again, and stores nothing.
Item fetched(uint index) {
    Item item;
    item.row = coordinates(min(index, launch.work_items - 1));
    uint number = item.row[{{ across }}];
    item.row[{{ across }}] = 0;
    item.span = span_of(number, offset{{ inputs | length }}(item.row));
    if (index >= launch.work_items) item.span.count = 0;
{% for n, dtype in inputs %}
    {% if variant.reads[n:n + 1] == ("row",) %}
    item.x{{ n }} = load_span{{ n }}(offset{{ n }}(item.row), item.span);
    {% else %}
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {
        item.x{{ n }}[i] = {{ "i > 0 ? item.x%d[0] : " % n if variant.reads[n:n + 1] == ("repeated",) -}}
            load_one{{ n }}(offset{{ n }}(item.row) + column_of(item.span, i) * launch.stride{{ n }}_{{ across }});
    }
    {% endif %}
{% endfor %}
    return item;
}

void work_item(Item item) {
{% for n, dtype in outputs %}
    {{ dtype | register }} y{{ n }}[VECTOR_WIDTH];
{% endfor %}
    [[unroll]] for (uint i = 0; i < VECTOR_WIDTH; i++) {{ parts.evaluate(function, "item.xN[i]", "yN[i]") }}
    if (in_fast_path && needs_slow_path) return;
{% for n, dtype in outputs %}
    store_span{{ n }}(offset{{ n }}(item.row) + uint(item.span.column) * launch.stride{{ n }}_{{ across }}, item.span, y{{ n }});
{% endfor %}
}
{% if has_fast_path %}

void work_item(uint index) { work_item(fetched(index)); }
{% endif %}
{% endblock %}

{% block prefetch %}
    Item items[REPEATS];
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) items[repeat] = fetched(work_item_index(repeat));
{% endblock %}

{% block run_work_item %}
        work_item(items[repeat]);
{% endblock %}

{# Scatters entries that are few, or known to be distinct. A work item looks at the entries within `reach` of its own.
   The first entry of each place combines them all, in order, and is the only one to touch that place. #}
{% extends "kernels/scatter/base.jinja" %}
{% block scatter %}
void main() {
    if (invocation_index() >= launch.work_items) return;
    WorkItem item = work_item();
    uint own = item.number, key = key_of(index_of(own)), offset;
    if (!locate(key, item.along_target, offset)) return;
    for (uint entry = own - min(own, launch.reach); entry < own; entry++) {
        if (key_of(index_of(entry)) == key) return;
    }

    Value total = REDUCE == LAST ? Value(0u) : load_target(offset);
    for (uint entry = own; entry < min(own + launch.reach + 1, launch.entries); entry++) {
        if (key_of(index_of(entry)) == key) total = combine(total, value_of(entry, item.along_values));
    }
    store_target(offset, total);
}
{% endblock %}

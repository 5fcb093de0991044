{# Scatters entries that a stable sort has put into runs of equal keys. The table has the sorted keys, and then a row of
   heads for each tile of entries.

   Tiles make larger blocks, TILE at a time, level upon level. A block's head combines its leading entries, as far as
   they go on with a run from before it. One pass for each level finds the heads, and leaves each in the row of the
   block's first tile. In the last pass, the tile in which a run starts adds the heads of the blocks that follow. So
   a run of any length takes at most TILE steps on each level, and its place is read and written once. #}
{% extends "kernels/scatter/base.jinja" %}
{% block scatter %}
const uint TILE_LOG2 = {{ tile_log2 }}, TILE = 1u << TILE_LOG2;

layout(binding = 0) buffer Table { uint table[]; };
layout(binding = 0) buffer Heads { Value heads[]; };
layout(binding = 1) readonly buffer Order { uint order[]; };

uint key_at(uint at) { return table[launch.start0 + at]; }
Value value_at(uint at, WorkItem item) { return value_of(order[launch.start1 + at], item.along_values); }

uint head_at(uint at, WorkItem item) {
    return (launch.start0 + launch.first_head) / {{ 1 if family == "u32" else 2 }} + at / TILE * launch.columns + item.column;
}

// Combines up to TILE parts of `launch.span` entries each.
void find_head(WorkItem item) {
    uint first = item.number * TILE * launch.span, key = key_at(first);
    if (first == 0 || key_at(first - 1) != key) return;
    uint end = min(first + TILE * launch.span, launch.entries);
    Value total = Value(0u);
    for (uint at = first; at < end && key_at(at) == key; at += launch.span) {
        Value part = launch.span == 1 ? value_at(at, item) : heads[head_at(at, item)];
        total = at == first ? part : combine(total, part);
    }
    heads[head_at(first, item)] = total;
}

void combine_runs(WorkItem item) {
    uint at = item.number * TILE, end = at + TILE, key = at == 0 ? NO_KEY : key_at(at - 1), offset = 0;
    bool is_own = false;  // Whether this run starts in this tile, and has a place.
    Value total = Value(0u);
    while (at < launch.entries) {
        uint next = key_at(at);
        if (at >= end && (next != key || !is_own)) break;
        if (next != key) {
            if (is_own) store_target(offset, total);
            key = next;
            is_own = locate(key, item.along_target, offset);
            if (is_own) total = load_target(offset);
        }
        if (is_own) total = combine(total, at < end ? value_at(at, item) : heads[head_at(at, item)]);
        at += at < end ? 1u : 1u << uint(findLSB(at)) / TILE_LOG2 * TILE_LOG2;  // The largest block that starts here.
    }
    if (is_own) store_target(offset, total);
}

// Assignment needs no heads.
void store_last_of_runs(WorkItem item) {
    for (uint at = item.number * TILE; at < min((item.number + 1) * TILE, launch.entries); at++) {
        uint key = key_at(at), offset;
        if (at + 1 < launch.entries && key_at(at + 1) == key) continue;
        if (locate(key, item.along_target, offset)) store_target(offset, value_at(at, item));
    }
}

void main() {
    if (invocation_index() >= launch.work_items) return;
    WorkItem item = work_item();
    if (REDUCE == LAST) store_last_of_runs(item);
    else if (launch.span != 0) find_head(item);
    else combine_runs(item);
}
{% endblock %}

{# A stable merge sort of rows that fit a workgroup's tile, each padded to a power of two. An invocation sorts ITEMS
   neighbours in registers. Then runs merge in pairs, and it takes ITEMS of their result, from where a binary search
   along the merge path says. Only the first `count` of each row are written. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
{{ access.writer(1, wide) }}
{{ access.index_writer(2) }}
const uint ITEMS = {{ items }}, TILE = BLOCK * ITEMS;

// A gap after every 32 puts the invocations' first items into different banks. A merge may look one past the end.
shared Bits tile_keys[TILE + TILE / 32 + 1];
shared uint tile_columns[TILE + TILE / 32 + 1];

uint spread(uint at) { return at + at / 32; }

Bits keys[ITEMS];
uint columns[ITEMS];

// Odd-even transposition swaps only neighbours, so ties keep their order. The items may be of several tiny rows.
void sort_own(uint padded) {
{% for step in range(items) %}
    [[unroll]] for (uint i = {{ step % 2 + 1 }}; i < ITEMS; i += 2) {
        bool swaps = (i & (padded - 1)) != 0 && precedes(keys[i], keys[i - 1]);
        Bits key = keys[i];
        uint column = columns[i];
        keys[i] = swaps ? keys[i - 1] : key;
        columns[i] = swaps ? columns[i - 1] : column;
        keys[i - 1] = swaps ? key : keys[i - 1];
        columns[i - 1] = swaps ? column : columns[i - 1];
    }
{% endfor %}
}

// Takes the items from `first` on of the merger of two runs. Among equals, the left run's come first.
void merge(uint first, uint run) {
    uint left = first & ~(2 * run - 1), right = left + run, end = right + run, before = first - left;
    uint low = max(before, run) - run, high = min(before, run);
    while (low < high) {
        uint middle = (low + high) / 2;
        if (precedes(tile_keys[spread(right + before - 1 - middle)], tile_keys[spread(left + middle)])) high = middle;
        else low = middle + 1;
    }

    uint a = left + low, b = right + before - low;
    Bits key_a = tile_keys[spread(a)], key_b = tile_keys[spread(b)];
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        bool takes_b = b < end && (a == right || precedes(key_b, key_a));
        uint taken = takes_b ? b : a;
        keys[i] = takes_b ? key_b : key_a;
        columns[i] = tile_columns[spread(taken)];
        Bits next = tile_keys[spread(taken + 1)];
        key_a = takes_b ? key_a : next;
        key_b = takes_b ? next : key_b;
        a += uint(!takes_b);
        b += uint(takes_b);
    }
}

void main() {
    uint padded = 1u << launch.log_padded, first_row = group_in_order() * (TILE >> launch.log_padded);
    uint lane = gl_LocalInvocationID.x, first = lane * ITEMS;

    // The padding ties at most with the last key, and so stays behind every element, and needs no sorting.
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        uint at = i * BLOCK + lane, row = first_row + (at >> launch.log_padded), column = at & (padded - 1);
        bool exists = row < launch.rows && column < launch.columns;
        Bits key = key_of(load0(exists ? row * launch.columns + column : 0));
        tile_keys[spread(at)] = exists ? key : LAST_KEY;
    }
    barrier();
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        keys[i] = tile_keys[spread(first + i)];
        columns[i] = (first + i) & (padded - 1);
    }
    bool is_padding = (first & (padded - 1)) >= launch.columns;
    if (!is_padding) sort_own(padded);

    for (uint run = ITEMS; run < padded; run *= 2) {
        [[unroll]] for (uint i = 0; i < ITEMS; i++) {
            tile_keys[spread(first + i)] = keys[i];
            tile_columns[spread(first + i)] = columns[i];
        }
        barrier();
        if (!is_padding) merge(first, run);
        barrier();
    }
    [[unroll]] for (uint i = 0; i < ITEMS; i++) tile_columns[spread(first + i)] = columns[i];
    barrier();

    // A key has lost a zero's sign and a NaN's payload, so the elements are read again.
    for (uint at = lane; at < TILE; at += BLOCK) {
        uint row = first_row + (at >> launch.log_padded), place = at & (padded - 1), column = tile_columns[spread(at)];
        if (row >= launch.rows || place >= launch.count) continue;
        if (launch.writes_values != 0) store1(row * launch.count + place, load0(row * launch.columns + column));
        if (launch.index_words != 0) store_index(row * launch.count + place, column);
    }
}
{% endblock %}

{# A binary search for each value: how many of the sorted elements precede it, or with `counts_ties` do not follow it.

   A workgroup takes a tile of values. As long as the least and the greatest go the same way, so do all, and one
   invocation takes those steps for them. That leaves few if the values are nearly in order. Narrowing further would make
   each tile look at other elements, which the cache could not hold. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
{{ access.reader(1, wide) }}
layout(binding = 2) writeonly buffer Places { uvec2 places[]; };

const uint ITEMS = {{ items }};
shared Bits least[BLOCK], greatest[BLOCK];
shared uint common_place, common_length;

Bits first_of(Bits a, Bits b) { return precedes(b, a) ? b : a; }
Bits last_of(Bits a, Bits b) { return precedes(a, b) ? b : a; }

// One step of a search among so many elements from `place` on. Half of them are left, rounded down.
uint step_from(uint place, uint length, Bits wanted) {
    Bits key = key_of(load0(place + length / 2));
    return (launch.counts_ties != 0 ? !precedes(wanted, key) : precedes(key, wanted)) ? place + length - length / 2 : place;
}

void take_common_steps(Bits wanted[ITEMS]) {
    uint lane = gl_LocalInvocationID.x;
    Bits low = wanted[0], high = wanted[0];
    [[unroll]] for (uint i = 1; i < ITEMS; i++) low = first_of(low, wanted[i]), high = last_of(high, wanted[i]);
    least[lane] = low, greatest[lane] = high;
    for (uint distance = BLOCK / 2; distance > 0; distance /= 2) {
        barrier();
        if (lane < distance) {
            least[lane] = first_of(least[lane], least[lane + distance]);
            greatest[lane] = last_of(greatest[lane], greatest[lane + distance]);
        }
    }
    barrier();
    if (lane == 0) {
        uint place = 0, length = launch.columns;
        for (; length > 0; length /= 2) {
            uint next = step_from(place, length, least[0]);
            if (next != step_from(place, length, greatest[0])) break;
            place = next;
        }
        common_place = place, common_length = length;
    }
    barrier();
}

void main() {
    uint first = group_index() * BLOCK * ITEMS + gl_LocalInvocationID.x, found[ITEMS];
    Bits wanted[ITEMS];
    [[unroll]] for (uint i = 0; i < ITEMS; i++) wanted[i] = key_of(load1(min(first + i * BLOCK, launch.count - 1)));
    take_common_steps(wanted);

    [[unroll]] for (uint i = 0; i < ITEMS; i++) found[i] = common_place;
    for (uint length = common_length; length > 0; length /= 2) {
        [[unroll]] for (uint i = 0; i < ITEMS; i++) found[i] = step_from(found[i], length, wanted[i]);
    }
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        uint at = first + i * BLOCK;
        if (at < launch.count) places[launch.start2 + at] = uvec2(found[i] + (launch.merges != 0 ? at : 0), 0u);
    }
}
{% endblock %}

{# Adds single integers of 32 or 64 bits by atomics, as their sum is the same in any order. So that a frequent place is
   no bottleneck, an invocation first adds up equal keys that it meets in succession, and a workgroup keeps the sums of
   up to SLOTS places in shared memory. Where there are more places, the first key to ask for a slot gets it. #}
{% extends "kernels/scatter/base.jinja" %}
{% block scatter %}
{% set words = 1 if family == "u32" else 2 %}
layout(binding = 2) buffer TargetWords { uint target_words[]; };

shared uint owners[SLOTS], lows[SLOTS]{{ ", highs[SLOTS]" if words == 2 }};

{% macro add_atomically(low, high) %}
    {% if words == 1 %}
    atomicAdd({{ low }}, sum);
    {% else %}
    uint carry;
    uaddCarry(atomicAdd({{ low }}, sum.x), sum.x, carry);
    if (sum.y + carry != 0) atomicAdd({{ high }}, sum.y + carry);
    {% endif %}
{% endmacro %}
void add_to_slot(uint slot, Value sum) {
{{ add_atomically("lows[slot]", "highs[slot]") -}}
}

void add_to_target(uint key, Value sum) {
    uint offset;
    if (sum == Value(0u) || !locate(key, 0, offset)) return;
{{ add_atomically("target_words[%d * offset]" % words, "target_words[2 * offset + 1]") -}}
}

void add(uint key, Value sum) {
    if (key >= launch.places) return;
    // Fibonacci hashing, as indices are often multiples of a power of two.
    uint slot = launch.places <= SLOTS ? key : key * 0x9E3779B1u >> (32 - findMSB(SLOTS));
    uint owner = launch.places <= SLOTS ? key : atomicCompSwap(owners[slot], NO_KEY, key);
    if (owner == key || owner == NO_KEY) add_to_slot(slot, sum);
    else add_to_target(key, sum);
}

void main() {
    const uint width = gl_WorkGroupSize.x;
    uint own = gl_LocalInvocationID.x, group = group_index(), slots = min(launch.places, SLOTS);
    for (uint slot = own; slot < slots; slot += width) {
        owners[slot] = launch.places <= SLOTS ? slot : NO_KEY;
        lows[slot] = {{ "highs[slot] = " if words == 2 }}0;
    }
    barrier();

    uint end = min((group + 1) * launch.tile, launch.entries), key = NO_KEY;
    Value sum = Value(0u);
    for (uint first = group * launch.tile + own; first < end; first += BATCH * width) {
        uvec2 some_indices[BATCH];
        Value some_values[BATCH];
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            some_indices[i] = index_of(min(first + i * width, end - 1));
            some_values[i] = value_of(min(first + i * width, end - 1), 0);
        }
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            uint next = first + i * width < end ? key_of(some_indices[i]) : NO_KEY;
            if (next != key) add(key, sum);
            sum = next != key ? some_values[i] : combine(sum, some_values[i]);
            key = next;
        }
    }
    add(key, sum);
    barrier();

    for (uint slot = own; slot < slots; slot += width) add_to_target(owners[slot], Value(lows[slot]{{ ", highs[slot]" if words == 2 }}));
}
{% endblock %}

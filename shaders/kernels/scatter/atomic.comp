{# Adds single integers of 32 or 64 bits by atomics, as their sum is the same in any order. An address is a key. #}
{% extends "kernels/scatter/tally.jinja" %}
{% block adding %}
{% set words = 1 if family == "u32" else 2 %}
layout(binding = 2) buffer TargetWords { uint target_words[]; };

shared uint lows[SLOTS]{{ ", highs[SLOTS]" if words == 2 }};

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
    uint slot;
    if (claim_slot(key, slot)) add_to_slot(slot, sum);
    else add_to_target(key, sum);
}

void clear_slot(uint slot) { lows[slot] = {{ "highs[slot] = " if words == 2 }}0; }
void empty_slot(uint slot) { add_to_target(owners[slot], Value(lows[slot]{{ ", highs[slot]" if words == 2 }})); }
{% endblock %}

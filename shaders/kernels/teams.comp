{# Macros for rows.comp that join the states of a team's members, through shared memory. `fold` is an Accumulator,
   and `n` tells its functions from those of other folds. Every invocation must call them, as they hold barriers. #}

{% macro basics(n, fold) %}
{% set State, words = fold.item.dtype | register, fold.item.dtype.size // 4 %}
{{ State }} identity{{ n }}() { return {{ fold.identity }}; }

{{ State }} combine{{ n }}({% for input in fold.combine.inputs %}{{ State }} {{ input.glsl }}{{ ", " if not loop.last }}{% endfor %}) {
{{ parts.statements(fold.combine.statements.values()) }}    return {{ fold.combine.result.glsl }};
}

void put{{ n }}(uint slot, {{ State }} state) {
    [[unroll]] for (uint word = 0; word < {{ words }}; word++) exchange[word * SLOTS + slot] = state[word];
}

{{ State }} get{{ n }}(uint slot) {
    return uint[]({% for word in range(words) %}exchange[{{ word }} * SLOTS + slot]{{ ", " if not loop.last }}{% endfor %});
}
{% endmacro %}


{# Combines the first `count` of an array of `most` states in a tree, into its first. #}
{% macro tree(n, array, most, count) %}
{% for step in (1, 2, 4, 8) if step < most %}
    {% for at in range(0, most, 2 * step) %}
        if ({{ at + step }} < {{ count }}) {{ array }}[{{ at }}] = combine{{ n }}({{ array }}[{{ at }}], {{ array }}[{{ at + step }}]);
    {% endfor %}
{% endfor %}
{% endmacro %}


{% macro reduction(n, fold) %}
{% set State = fold.item.dtype | register %}
// Gives every member the state of the whole team.
{{ State }} team_total{{ n }}({{ State }} state) {
{% if n > 0 %}
    if (SMALL_TEAM != 1) barrier();
{% endif %}
    if (SMALL_TEAM == 2) {
        put{{ n }}(slot_of(member), state);
        barrier();
        state = combine{{ n }}(get{{ n }}(slot_of(0)), get{{ n }}(slot_of(1)));
    } else if (SMALL_TEAM == 0) {
        for (uint step = team_size >> 1; step > 0; step >>= 1) {
            if (member >= step && member < 2 * step) put{{ n }}(slot_of(member), state);
            barrier();
            if (member < step) state = combine{{ n }}(state, get{{ n }}(slot_of(member + step)));
        }
        if (member == 0) put{{ n }}(slot_of(0), state);
        barrier();
        state = get{{ n }}(slot_of(0));
    }
    return state;
}
{% endmacro %}


{% macro scan(n, fold) %}
{% set State = fold.item.dtype | register %}
// The slot of the chunk's packet-th packet, where each member owns a run of REPEATS neighbours.
uint packet_slot(uint packet) { return packet % REPEATS * PITCH + slot_of(packet / REPEATS); }

// Replaces the state of each of this member's packets with that of `carry` and all packets before it.
void team_prefixes(inout {{ State }} packets[MOST_REPEATS], {{ State }} carry) {
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) put{{ n }}(packet_slot(repeat * team_size + member), packets[repeat]);
    barrier();
    uint own = slot_of(member);
    packets[0] = get{{ n }}(own);
    [[unroll]] for (uint i = 1; i < REPEATS; i++) packets[i] = combine{{ n }}(packets[i - 1], get{{ n }}(i * PITCH + own));

    {{ State }} so_far = packets[REPEATS - 1];
    for (uint step = 1; step < team_size; step <<= 1) {
        put{{ n }}(own, so_far);
        barrier();
        if (member >= step) so_far = combine{{ n }}(get{{ n }}(slot_of(member - step)), so_far);
        barrier();
    }
    put{{ n }}(own, so_far);
    barrier();
    if (member > 0) carry = combine{{ n }}(carry, get{{ n }}(slot_of(member - 1)));
    barrier();

    put{{ n }}(own, carry);
    [[unroll]] for (uint i = 1; i < REPEATS; i++) put{{ n }}(i * PITCH + own, combine{{ n }}(carry, packets[i - 1]));
    barrier();
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) packets[repeat] = get{{ n }}(packet_slot(repeat * team_size + member));
}
{% endmacro %}

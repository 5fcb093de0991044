{# The last step of a radix pass: each tile's elements move to where their digits belong, with their indices.

   A team of TEAM invocations ranks a part of the tile, TEAM neighbours at a time: each finds its peers, those with the
   same digit. With `by_ballot` a team is a subgroup; otherwise peers meet in shared memory. The tile is then put in
   order in shared memory, so that neighbouring invocations write to neighbouring places. #}
{% extends "kernels/sort/base.jinja" %}
{% import "kernels/sort/access.jinja" as access %}
{% block sorting %}
{{ access.reader(0, wide) }}
{{ access.padded_reader(wide) }}
layout(binding = 0) readonly buffer EarlierIndices { uint earlier_indices[]; };  // They follow the elements.
layout(binding = 1) readonly buffer Offsets { uint offsets[]; };
{{ access.writer(2, wide) }}
{{ access.index_writer(3) }}
const uint DIGITS = 256, ITEMS = {{ items }}, TILE = BLOCK * ITEMS, TEAMS = BLOCK / TEAM;
const uint SECTION = 16;  // The digits' counts are summed in sections of so many.

shared uint staged[TILE];
shared uint team_counts[TEAMS * DIGITS];  // In the end, where each team's elements of each digit start in the tile.
shared uvec2 digit_counts[DIGITS + DIGITS / SECTION], section_counts[DIGITS / SECTION];  // In the tile, and in the row.
shared uint moves[DIGITS];  // From a place in the ordered tile to that in the row.

uint team, member;
uint places[ITEMS];  // In the ordered tile.

// How many of the team's elements so far have this digit. All invocations call it together.
{% if by_ballot %}
uint rank(uint digit) {
    uvec2 peers = uvec2(~0u >> (32 - min(TEAM, 32u)), TEAM > 32 ? ~0u : 0u);
    [[unroll]] for (uint bit = 1; bit < DIGITS; bit *= 2) {
        bool is_set = (digit & bit) != 0;
        peers &= subgroupBallot(is_set).xy ^ (is_set ? 0u : ~0u);
    }
    uvec2 earlier = peers & gl_SubgroupLtMask.xy;
    uint at = team * DIGITS + digit, before = team_counts[at] + bitCount(earlier.x) + bitCount(earlier.y);
    subgroupBarrier();
    if ((peers & gl_SubgroupGtMask.xy) == uvec2(0u)) team_counts[at] = before + 1;
    subgroupBarrier();
    return before;
}
{% else %}
uint rank(uint digit) {
    uint at = team * DIGITS + digit, own = 1u << member;
    atomicOr(staged[at], own);
    barrier();
    uint peers = staged[at], before = team_counts[at], ahead = bitCount(peers & (own - 1u));
    barrier();
    atomicAnd(staged[at], ~own);
    if (ahead == 0) team_counts[at] = before + bitCount(peers);
    return before + ahead;
}
{% endif %}

// A gap after each section puts the sections into different banks.
uint spread(uint digit) { return digit + digit / SECTION; }

void read_offsets(uint row, uint tile) {
    for (uint digit = gl_LocalInvocationID.x; digit < DIGITS; digit += BLOCK) {
        uint of_tiles = launch.start1 + row * (launch.tiles + launch.stretches + 1) * DIGITS + digit;
        uint of_stretches = of_tiles + launch.tiles * DIGITS;
        moves[digit] = offsets[of_tiles + tile * DIGITS] + offsets[of_stretches + tile / launch.stretch * DIGITS];
        digit_counts[spread(digit)].y = offsets[of_stretches + launch.stretches * DIGITS];
    }
}

// Turns the teams' counts into places, and works out `moves`.
void place_digits() {
    for (uint digit = gl_LocalInvocationID.x; digit < DIGITS; digit += BLOCK) {
        uint sum = 0;
        [[unroll]] for (uint each = 0; each < TEAMS; each++) sum += team_counts[each * DIGITS + digit];
        digit_counts[spread(digit)].x = sum;
    }
    barrier();
    if (gl_LocalInvocationID.x < DIGITS / SECTION) {
        uvec2 sum = uvec2(0u);
        [[unroll]] for (uint i = 0; i < SECTION; i++) {
            uint at = spread(gl_LocalInvocationID.x * SECTION) + i;
            uvec2 count = digit_counts[at];
            digit_counts[at] = sum;
            sum += count;
        }
        section_counts[gl_LocalInvocationID.x] = sum;
    }
    barrier();
    for (uint digit = gl_LocalInvocationID.x; digit < DIGITS; digit += BLOCK) {
        uvec2 start = digit_counts[spread(digit)];
        [[unroll]] for (uint section = 0; section < DIGITS / SECTION - 1; section++) {
            if (section < digit / SECTION) start += section_counts[section];
        }
        moves[digit] += start.y - start.x;
        [[unroll]] for (uint each = 0; each < TEAMS; each++) {
            uint count = team_counts[each * DIGITS + digit];
            team_counts[each * DIGITS + digit] = start.x;
            start.x += count;
        }
    }
    barrier();
}

// Takes a word of each item, and gives those of the ordered tile at every BLOCK-th place.
void reorder(inout uint words[ITEMS]) {
    [[unroll]] for (uint i = 0; i < ITEMS; i++) staged[places[i]] = words[i];
    barrier();
    [[unroll]] for (uint i = 0; i < ITEMS; i++) words[i] = staged[i * BLOCK + gl_LocalInvocationID.x];
}

uint digit_in(Bits element) { return digit_of(key_of(element), launch.shift); }

{% set element = "uvec2(low[i], high[i])" if wide else "low[i]" %}
void main() {
    team = {{ "gl_SubgroupID" if by_ballot else "gl_LocalInvocationID.x / TEAM" }};
    member = {{ "gl_SubgroupInvocationID" if by_ballot else "gl_LocalInvocationID.x % TEAM" }};
    uint row = group_in_order() / launch.tiles, tile = group_in_order() % launch.tiles;
    uint present = row < launch.rows ? min(TILE, launch.columns - tile * TILE) : 0;
    row = min(row, launch.rows - 1);
    uint first = team * TEAM * ITEMS + member, tile_start = row * launch.columns + tile * TILE;

    // What lies past the row's end sorts last, and so stays at the tile's end.
    uint low[ITEMS]{{ ", high[ITEMS]" if wide }};
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        Bits element = padded(row * launch.columns, tile * TILE + first + i * TEAM);
        {{ "low[i] = element.x, high[i] = element.y" if wide else "low[i] = element" }};
    }
    read_offsets(row, tile);
    for (uint at = gl_LocalInvocationID.x; at < TEAMS * DIGITS; at += BLOCK) {
        team_counts[at] = 0;
{% if not by_ballot %}
        staged[at] = 0;
{% endif %}
    }
    barrier();

    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        uint digit = digit_in({{ element }});
        places[i] = rank(digit) * DIGITS + digit;
    }
    barrier();
    place_digits();
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        places[i] = team_counts[team * DIGITS + places[i] % DIGITS] + places[i] / DIGITS;
    }

    reorder(low);
{% if wide %}
    barrier();
    reorder(high);
{% endif %}
    uint targets[ITEMS];
    [[unroll]] for (uint i = 0; i < ITEMS; i++) {
        uint at = i * BLOCK + gl_LocalInvocationID.x, move = moves[digit_in({{ element }})];
        targets[i] = at < present ? at + move : ~0u;
        if (launch.writes_values != 0 && targets[i] < launch.count) store2(row * launch.count + targets[i], {{ element }});
    }

    if (HAS_INDICES) {
        uint indices[ITEMS], earlier = launch.start0 * {{ 2 if wide else 1 }} + launch.earlier_indices + tile_start;
        [[unroll]] for (uint i = 0; i < ITEMS; i++) {
            uint at = first + i * TEAM;
            indices[i] = launch.earlier_indices != 0 && at < present ? earlier_indices[earlier + at] : tile * TILE + at;
        }
        barrier();
        reorder(indices);
        [[unroll]] for (uint i = 0; i < ITEMS; i++) {
            if (targets[i] < launch.count) store_index(row * launch.count + targets[i], indices[i]);
        }
    }
}
{% endblock %}

{# For reductions, scans and the programs that fusion makes of them. A row is the elements along the folded axes.

   A team of invocations takes one chunk of one row, and keeps it in registers: each member has REPEATS packets.
   The program runs in phases, each of which computes on the elements and then folds them across the team.
   No team waits for another. A row of several chunks takes several dispatches, which pass states in a buffer.

   A team's members are neighbouring invocations if a row lies along memory. If rows lie across it, as columns do,
   2^side_log2 teams are interleaved instead, so that neighbouring invocations still read neighbouring elements.

   The first axes are those of the grid of teams, one of which counts the chunks. The others are the row's.
   In a listed walk, the teams' rows are instead the runs in a table: (start, length, place of the result). #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/row_groups.jinja" as teams %}
{% set grid, along = range(walk.grid_rank), range(walk.grid_rank, walk.grid_rank + walk.row_rank) %}
{% for file in function.includes %}
#include "{{ file }}"
{% endfor %}

const uint LANES = {{ program.lanes }}, MOST_REPEATS = {{ most_repeats }};

{{ parts.launch_words(words, program.ports | length, walk.in_uniform) }}
{{ parts.coordinates("grid_coordinates", grid) }}
{{ parts.coordinates("row_coordinates", along) }}
uint team_size, side_log2, member, row_length, first_position;
bool is_live;

uint slot_of(uint other) { return gl_LocalInvocationID.x + ((other - member) << side_log2); }

// Where in the row an element of this member lies. Without packets, members take turns element by element.
uint position(uint repeat, uint lane) {
    if (ALIGNED || {{ program.is_scan | lower }}) return first_position + (repeat * team_size + member) * LANES + lane;
    return first_position + (repeat * LANES + lane) * team_size + member;
}

{% if function.uses_index %}
// A packet's indices differ only in their last bits, and saying so lets the compiler compare them itself.
uvec2 index_at(uint repeat, uint lane) {
    uvec2 index = add64(uvec2(launch.first_index_low, launch.first_index_high), uvec2(position(repeat, ALIGNED ? 0 : lane), 0u));
    return ALIGNED ? uvec2(index.x & ~(LANES - 1) | lane, index.y) : index;
}

{% endif %}
{% for port in program.ports %}
    {% set n, dtype = loop.index0, port.value.dtype %}
    {% set has_packets = not port.per_row and dtype.kind != "record" %}
{{ buffers.element_writer(n, dtype) if port.is_output else buffers.element_reader(n, dtype) }}
    {% if has_packets %}
{{ (buffers.packet_writer if port.is_output else buffers.packet_reader)(n, dtype, program.lanes) }}
    {% endif %}
uint row_start{{ n }};
    {% if not port.per_row %}

// Past the end of the row, its first element stands in.
uint offset{{ n }}(uint repeat, uint lane) {
    uint at[] = row_coordinates(position(repeat, lane) < row_length ? position(repeat, lane) : 0);
    return row_start{{ n }} + {{ parts.distance(n, along) }};
}

        {% if port.is_output %}
void write{{ n }}(uint repeat, {{ dtype | register }} values[LANES]) {
            {% if has_packets %}
    if (ALIGNED && is_live && position(repeat, 0) < row_length) store{{ n }}(offset{{ n }}(repeat, 0), values);
            {% endif %}
    [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
        if (!ALIGNED && is_live && position(repeat, lane) < row_length) store_one{{ n }}(offset{{ n }}(repeat, lane), values[lane]);
    }
}
        {% else %}
void read{{ n }}(uint repeat, out {{ dtype | register }} values[LANES]) {
            {% if has_packets %}
    if (ALIGNED) values = load{{ n }}(offset{{ n }}(repeat, 0));
            {% endif %}
    if (!ALIGNED) [[unroll]] for (uint lane = 0; lane < LANES; lane++) values[lane] = load_one{{ n }}(offset{{ n }}(repeat, lane));
}
        {% endif %}
    {% endif %}

{% endfor %}
{% if program.state_words %}
// The padding spreads a scan's accesses over the banks.
const uint PITCH = gl_WorkGroupSize.x + {{ "32 / REPEATS" if program.is_scan else 0 }};
const uint SLOTS = PITCH * {{ "REPEATS" if program.is_scan else 1 }};
shared uint exchange[SLOTS * {{ program.state_words }}];

{% endif %}
{% for phase in program.phases if phase.fold %}
{{ teams.basics(loop.index0, phase.fold) }}
{{ (teams.scan if program.is_scan else teams.reduction)(loop.index0, phase.fold) }}
{% endfor %}
void find_row() {
    uint invocation = group_in_order() * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    uint team_log2 = SMALL_TEAM != 0 ? findMSB(SMALL_TEAM) : launch.team_log2;
    side_log2 = SMALL_TEAM != 0 ? 0 : launch.side_log2;
    uint team = invocation >> (side_log2 + team_log2) << side_log2 | invocation & (1u << side_log2) - 1;
    team_size = 1u << team_log2;
    member = invocation >> side_log2 & team_size - 1;
    is_live = team < launch.teams;

    uint at[] = grid_coordinates(min(team, launch.teams - 1));
    first_position = {{ parts.distance("_position", grid) }};
    row_length = launch.row_length;
{% for port in program.ports %}
    row_start{{ loop.index0 }} = launch.start{{ loop.index0 }} + {{ parts.distance(loop.index0, grid) }};
{% endfor %}
{% if walk.is_listed %}
    uint run[] = load_one0(row_start0);
    row_length = run[1];
    {% for port in program.ports[1:] %}
    row_start{{ loop.index }} += run[{{ 2 if port.per_row else 0 }}];
    {% endfor %}
{% endif %}
}

void main() {
    find_row();
{{ parts.parameters(function) -}}
{% for port in program.ports if port.per_row and not port.is_output %}
    {% set n = program.ports.index(port) %}
    {{ port.value.dtype | register }} {{ port.value.glsl }} = load_one{{ n }}(row_start{{ n }});
{% endfor %}
{% for value in program.held %}
    {{ value.dtype | register }} all_{{ value.glsl }}[MOST_REPEATS][LANES];
{% endfor %}
{% for phase in program.phases %}
    {% set n, fold = loop.index0, phase.fold %}

{{ parts.statements(phase.row_statements) -}}
    {% for port in phase.loads %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) read{{ program.ports.index(port) }}(repeat, all_{{ port.value.glsl }}[repeat]);
    {% endfor %}
    {% if fold %}
    {{ fold.item.dtype | register }} packets{{ n }}[MOST_REPEATS];
    {% endif %}
    {% if fold or phase.stores %}
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        {% if fold %}
        {{ fold.item.dtype | register }} items[LANES];
        {% endif %}
        {% for port in phase.stores %}
        {{ port.value.dtype | register }} y{{ loop.index0 }}[LANES];
        {% endfor %}
        [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
        {% if function.uses_index %}
            uvec2 index = index_at(repeat, lane);
        {% endif %}
        {% for value in phase.reads %}
            {{ value.dtype | register }} {{ value.glsl }} = all_{{ value.glsl }}[repeat][lane];
        {% endfor %}
{{ parts.statements(phase.element_statements, 12) -}}
        {% for value in phase.keeps %}
            all_{{ value.glsl }}[repeat][lane] = {{ value.glsl }};
        {% endfor %}
        {% for port in phase.stores %}
            y{{ loop.index0 }}[lane] = {{ port.value.glsl }};
        {% endfor %}
        {% if fold %}
            items[lane] = {{ fold.item.glsl }};
            {% if not program.is_scan %}
            if (!ALIGNED && position(repeat, lane) >= row_length) items[lane] = identity{{ n }}();
            {% endif %}
        {% endif %}
        }
        {% for port in phase.stores %}
        write{{ program.ports.index(port) }}(repeat, y{{ loop.index0 }});
        {% endfor %}
        {% if fold and program.is_scan %}
        [[unroll]] for (uint lane = 1; lane < LANES; lane++) items[lane] = combine{{ n }}(items[lane - 1], items[lane]);
        all_{{ fold.total.glsl }}[repeat] = items;
        packets{{ n }}[repeat] = items[LANES - 1];
        {% elif fold %}
{{ teams.tree(n, "items", program.lanes, "LANES") }}        packets{{ n }}[repeat] = items[0];
        if (ALIGNED && position(repeat, 0) >= row_length) packets{{ n }}[repeat] = identity{{ n }}();
        {% endif %}
    }
    {% endif %}
    {% if fold and program.is_scan %}
    {% set all = "all_" ~ fold.total.glsl ~ "[repeat]" %}
    team_prefixes(packets{{ n }}, launch.has_carry != 0 ? carry : identity{{ n }}());
    [[unroll]] for (uint repeat = 0; repeat < REPEATS; repeat++) {
        {% if fold.kind == "exclusive" %}
        [[unroll]] for (uint lane = LANES - 1; lane > 0; lane--) {{ all }}[lane] = combine{{ n }}(packets{{ n }}[repeat], {{ all }}[lane - 1]);
        {{ all }}[0] = packets{{ n }}[repeat];
        {% else %}
        [[unroll]] for (uint lane = 0; lane < LANES; lane++) {{ all }}[lane] = combine{{ n }}(packets{{ n }}[repeat], {{ all }}[lane]);
        {% endif %}
    }
    {% elif fold %}
    {
{{ teams.tree(n, "packets%d" % n, most_repeats, "REPEATS") }}    }
    {{ fold.total.dtype | register }} {{ fold.total.glsl }} = team_total{{ n }}(packets{{ n }}[0]);
    {% endif %}
{% endfor %}
{% for port in program.ports if port.per_row and port.is_output %}
    {% set n = program.ports.index(port) %}
    if (is_live && member == 0) store_one{{ n }}(row_start{{ n }}, {{ port.value.glsl }});
{% endfor %}
}
{% endblock %}

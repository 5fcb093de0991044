{# The plain tier. A workgroup takes a tile of the output, and each invocation keeps a few 4 x 4 blocks of its sums.
   While one step's part of a and b is multiplied from shared memory, the next step's is fetched into registers.
   Where tiles are too few to fill the device, several teams of invocations share one, and take its steps in turns.
   That is a kernel of its own: NVIDIA's driver makes this one a fifth slower with it, even where TEAMS is 1. #}
{% extends "kernels/product/base.jinja" %}
{% block main %}
{% set sides = (("a", "A", "ROW", "first_row"), ("b", "B", "COLUMN", "first_column")) %}
{# Pairs of words take compilers more registers and loads than real doubles do. #}
{% set T, held, given = ("double", "to_native", "from_native") if "shaderFloat64" in spec.needs.features else (dtype | register, "", "") %}
const uint THREADS = ROW_THREADS * COLUMN_THREADS, BLOCKS = 4 * ROW_BLOCKS * COLUMN_BLOCKS;
{% if has_teams %}
uint team, thread;  // The second counts within the first.
{% endif %}

// Where a line lies in shared memory. The pairs of doubles that 8 invocations read at once lie together.
uint shuffled(uint line, uint lines) {
    return {{ "lines >= 32 ? line / 32 * 32 + line % 4 / 2 * 16 + line % 32 / 4 * 2 + line % 2 : " if held }}line;
}

{% for name, NAME, LINE, first in sides %}
const uint {{ LINE }}S = 4 * {{ LINE }}_BLOCKS * {{ LINE }}_THREADS;
const uint {{ NAME }}_PITCH = {{ LINE }}S + {{ 2 if held else 4 }};  // The padding spreads a transposing store over the banks.
const uint {{ NAME }}_LOADS = ({{ LINE }}S * STEP + 4 * THREADS - 1) / (4 * THREADS);
shared {{ T }} {{ name }}_tile[STAGES * {{ "TEAMS * " if has_teams }}STEP * {{ NAME }}_PITCH];
{{ dtype | register }} next_{{ name }}[{{ NAME }}_LOADS][4];

// The line and the depth, within the tile, of one of this invocation's elements. Neighbouring invocations take
// neighbouring vectors, or else neighbouring elements.
bool place_in_{{ name }}(uint load, uint i, out uvec2 at) {
    const uint WIDTH = {{ NAME }}_ALONG_DEPTH ? STEP : {{ LINE }}S;
    uint own = {{ "thread" if has_teams else "gl_LocalInvocationID.x" }} * ({{ NAME }}_ALIGNED ? 4 : 1), common_part = 4 * load * THREADS + ({{ NAME }}_ALIGNED ? i : i * THREADS);
    at = uvec2(own / WIDTH + common_part / WIDTH, own % WIDTH + common_part % WIDTH);
    at = {{ NAME }}_ALONG_DEPTH ? at : at.yx;
    return {{ LINE }}S * STEP % (4 * THREADS) == 0 || own + common_part < {{ LINE }}S * STEP;
}
{% endfor %}

void fetch_all(uint depth) {
    uvec2 at;
{% for name, NAME, LINE, first in sides %}
    [[unroll]] for (uint element = 0; element < 4 * {{ NAME }}_LOADS; element += {{ NAME }}_ALIGNED ? 4 : 1) {
        if (!place_in_{{ name }}(element / 4, element % 4, at)) continue;
        if ({{ NAME }}_ALIGNED) next_{{ name }}[element / 4] = fetch_{{ name }}({{ first }} + at.x, depth + at.y);
        else next_{{ name }}[element / 4][element % 4] = element_of_{{ name }}({{ first }} + at.x, depth + at.y);
    }
{% endfor %}
}

{{ fetch_step("!(A_ALIGNED && B_ALIGNED)") }}
void share_step(uint stage) {
    uvec2 at;
{% for name, NAME, LINE, first in sides %}
    [[unroll]] for (uint element = 0; element < 4 * {{ NAME }}_LOADS; element++) {
        if (!place_in_{{ name }}(element / 4, element % 4, at)) continue;
        {{ name }}_tile[(stage * STEP + at.y) * {{ NAME }}_PITCH + shuffled(at.x, {{ LINE }}S)] = {{ held }}(next_{{ name }}[element / 4][element % 4]);
    }
{% endfor %}
}

{% if has_teams %}
// Gives the first team the sums of all.
shared {{ T }} of_teams[4 * TEAMS * THREADS];
void join_teams(inout {{ T }} sums[4]) {
    barrier();
    [[unroll]] for (uint i = 0; i < 4; i++) of_teams[4 * gl_LocalInvocationID.x + i] = sums[i];
    barrier();
    if (team != 0) return;
    [[unroll]] for (uint other = 1; other < TEAMS; other++) {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            {{ T }} term = of_teams[4 * (other * THREADS + thread) + i];
            sums[i] = {{ "sums[i] + term" if held else "added(sums[i], term)" }};
        }
    }
}

{% endif %}
void main() {
    bool has_tile = locate(launch.first_tile + group_index(), ROWS, COLUMNS);
    // 32 neighbouring invocations take 4 x 8 blocks, which needs the fewest reads of shared memory.
    const uint ACROSS = COLUMN_THREADS < 8 ? COLUMN_THREADS : 8;
{% if has_teams %}
    team = gl_LocalInvocationID.x / THREADS;
    thread = gl_LocalInvocationID.x - team * THREADS;
{% else %}
    uint thread = gl_LocalInvocationID.x;
{% endif %}
    uint row = thread / ACROSS % ROW_THREADS * 4, column = (thread / (ACROSS * ROW_THREADS) * ACROSS + thread % ACROSS) * 4;

    {{ T }} sums[BLOCKS][4];
    [[unroll]] for (uint at = 0; at < BLOCKS; at++) sums[at] = {{ T }}[]({{ ([held ~ "(NOTHING)"] * 4) | join(", ") }});

{% if has_teams %}
    fetch_step(first_depth + team * STEP);
    for (uint depth = first_depth, turn = 0; depth < end_depth; depth += TEAMS * STEP, turn = (turn + 1) % STAGES) {
        uint stage = turn * TEAMS + team;
{% else %}
    fetch_step(first_depth);
    for (uint depth = first_depth, stage = 0; depth < end_depth; depth += STEP, stage = (stage + 1) % STAGES) {
{% endif %}
        if (STAGES == 1) barrier();
        share_step(stage);
        barrier();
        fetch_step(depth + {{ "(TEAMS + team) * " if has_teams }}STEP);
        [[unroll]] for (uint k = 0; k < STEP; k++) {
            {{ T }} a[4 * ROW_BLOCKS], b[4 * COLUMN_BLOCKS];
{% for name, NAME, LINE, first in sides %}
            [[unroll]] for (uint i = 0; i < 4 * {{ LINE }}_BLOCKS; i++) {
                {{ name }}[i] = {{ name }}_tile[(stage * STEP + k) * {{ NAME }}_PITCH + i / 4 * 4 * {{ LINE }}_THREADS + shuffled({{ LINE | lower }}, {{ LINE }}S) + shuffled(i % 4, {{ LINE }}S)];
            }
{% endfor %}
            [[unroll]] for (uint at = 0; at < BLOCKS; at++) {
                [[unroll]] for (uint j = 0; j < 4; j++) {
                    sums[at][j] = {{ "fma" if held else "multiply_add" }}(a[at / COLUMN_BLOCKS], b[at % COLUMN_BLOCKS * 4 + j], sums[at][j]);
                }
            }
        }
    }

{% if has_teams %}
    [[unroll]] for (uint at = 0; at < BLOCKS; at++) join_teams(sums[at]);
    if (team != 0) return;
{% endif %}
    if (!has_tile) return;
{{ finish_all("BLOCKS", "i / 4 * 4 * ROW_THREADS + row + i % 4", "j * 4 * COLUMN_THREADS + column", given=given) }}
}
{% endblock %}

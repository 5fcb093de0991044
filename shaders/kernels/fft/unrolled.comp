{# A pass of one length, as straight code. In each stage an invocation takes a few butterflies into registers. The first
   stage reads memory, the last writes it, and shared memory carries the points in between.
   Its size limits how many workgroups run at once, so the points pass through it in turns: the real parts and then the
   imaginary ones, and of a long line one window at a time.

   For a convolution the stages run again in reverse. The two in the middle are then alike, so their points stay in registers. #}
{% extends "kernels/fft/base.jinja" %}
{% block geometry %}
const uint LENGTH = {{ tile.length }}, LINES = {{ tile.lines }}, PITCH = {{ tile.pitch }};
#define INNER {{ "launch.inner" if tile.loads_across else "1u" }}
#define PARTS {{ "launch.parts" if tile.loads_across else "1u" }}
#define DONE {{ "launch.done" if tile.stores_across and not tile.convolves else "1u" }}
{% endblock %}
{% block transform %}
{% include "kernels/fft/butterflies.jinja" %}
shared Real tile[LINES * PITCH];

{# Multiplies v[t] by the root t × k. Only every fourth root and the first three are computed, and the rest are products. #}
{% for stage in stages %}
{% if stage.span > 1 %}
void twiddle{{ loop.index0 }}(inout Point v[{{ stage.radix }}], uint k) {
    {% set high, low = quarter_step(stage.span * stage.radix, real) %}
    const Circle circle = Circle({{ stage.span * stage.radix }}, {{ literal(high) }}, {{ literal(low) }});
{% for t in range(1, stage.radix) %}
    Point w{{ t }} = {{ "root(circle, %d * k)" % t if t <= 4 or t % 4 == 0 else "mul(w%d, w%d)" % (t - t % 4, t % 4) }};
    v[{{ t }}] = mul(v[{{ t }}], w{{ t }});
{% endfor %}
}

{% endif %}
{% endfor %}
{# The point `t` of the butterfly j, as its place in the line. #}
{% macro place(stage, j, t) %}
{{ "LENGTH - " ~ j if stage.is_fold and t else "%s + %d" % (j, t * stage.width) }}
{%- endmacro %}
{# Moves one window of the results of the stage before `s` through shared memory. #}
{% macro exchange(s, part, window) %}
    {% set earlier, stage = stages[s - 1], stages[s] %}
    {% set run, gap, size = earlier.span * earlier.radix, tile.gap(earlier), tile.window(earlier, stage) %}
    {% for r in range(tile.rounds(earlier)) %}
    {% set id = "%d_%d" % (s - 1, r) %}
    {% if earlier.is_fold %}
    if (works{{ id }}) tile[line{{ id }} * PITCH + j{{ id }}] = v{{ id }}[0].{{ part }};
    if (works{{ id }} && j{{ id }} > 0) tile[line{{ id }} * PITCH + LENGTH - j{{ id }}] = v{{ id }}[1].{{ part }};
    {% else %}
    at = j{{ id }} / {{ earlier.span }} * {{ run + gap }} + j{{ id }} % {{ earlier.span }} - {{ window * size }};
    if (works{{ id }}{{ " && at < %d" % size if tile.windows > 1 }}) {
        {% for t in range(earlier.radix) %}
        tile[line{{ id }} * PITCH + at + {{ t * earlier.span }}] = v{{ id }}[{{ t }}].{{ part }};
        {% endfor %}
    }
    {% endif %}
    {% endfor %}
    barrier();
    {% for r in range(tile.rounds(stage)) %}
    {% set id = "%d_%d" % (s, r) %}
    {% for t in range(stage.radix) %}
    {% set offset = t * tile.spacing(earlier, stage) - window * size %}
    {% if stage.is_fold and t %}
    v{{ id }}[1].{{ part }} = tile[line{{ id }} * PITCH + (j{{ id }} == 0 ? 0 : LENGTH - j{{ id }})];
    {% elif 0 <= offset < size %}
    v{{ id }}[{{ t }}].{{ part }} = tile[line{{ id }} * PITCH + j{{ id }} + j{{ id }} / {{ run }} * {{ gap }} + {{ offset }}];
    {% endif %}
    {% endfor %}
    {% endfor %}
{% endmacro %}
void main() {
    // The second half of a convolution's points are zeros on the way in, and of no use on the way out.
    const bool STARTS_CONVOLUTION = BEFORE == CHIRP && SOURCE != ONES, ENDS_CONVOLUTION = AFTER == CHIRP;
    uint first = group_in_order() * LINES, at;
{% for stage in stages %}
    {% set s, radix, width, count = loop.index0, stage.radix, stage.width, tile.lines * stage.width %}
    {% set is_across = tile.stores_across if loop.last and not loop.first and not stage.filters else tile.loads_across %}
    {% set is_first, is_last = loop.first, loop.last %}

    // {{ "A fold" if stage.is_fold else "Radix %d" % radix }}. A spare invocation repeats the last butterfly, and does not write.
    {% for r in range(tile.rounds(stage)) %}
    {% set id = "%d_%d" % (s, r) %}
    uint index{{ id }} = gl_LocalInvocationID.x + {{ loop.index0 * tile.block }};
    bool works{{ id }} = {{ "true" if loop.index * tile.block <= count else "index%s < %d" % (id, count) }};
    index{{ id }} = works{{ id }} ? index{{ id }} : {{ count - 1 }};
    uint line{{ id }} = index{{ id }} {{ "% LINES" if is_across else "/ %d" % width }};
    uint j{{ id }} = index{{ id }} {{ "/ LINES" if is_across else "%% %d" % width }};
    Point v{{ id }}[{{ radix }}];
    {% if is_first or stage.filters %}
    Line source{{ id }} = line_at(min(first + line{{ id }}, launch.lines - 1));
    {% for t in range(radix) %}
    {% if is_first %}
    v{{ id }}[{{ t }}] = {{ "STARTS_CONVOLUTION ? Point(ZERO, ZERO) : " if 2 * t >= radix }}fetch(source{{ id }}, {{ place(stage, "j" ~ id, t) }});
    {% else %}
    v{{ id }}[{{ t }}] = filtered(source{{ id }}.part + (j{{ id }} + {{ t * width }}) * PARTS, v{{ s - 1 }}_{{ r }}[{{ t }}]);
    {% endif %}
    {% endfor %}
    {% endif %}
    {% endfor %}
    {% if not is_first and not stage.filters %}
    {% for turn in range(2 * tile.windows) %}
    {% if turn or stages[1:s] | rejectattr("filters") | list %}
    barrier();
    {% endif %}
{{ exchange(s, ("re", "im")[turn // tile.windows], turn % tile.windows) -}}
    {% endfor %}
    {% endif %}
    {% for r in range(tile.rounds(stage)) %}
    {% set id = "%d_%d" % (s, r) %}
    {% for t in range(radix) if is_first %}
    {{ "if (!STARTS_CONVOLUTION) " if 2 * t >= radix }}v{{ id }}[{{ t }}] = prepared(source{{ id }}, j{{ id }} + {{ t * width }}, v{{ id }}[{{ t }}]);
    {% endfor %}
    {% if stage.span > 1 %}
    twiddle{{ s }}(v{{ id }}, j{{ id }} % {{ stage.span }});
    {% endif %}
    {% if stage.is_fold %}
    fold(v{{ id }}, j{{ id }}, {{ is_first | lower }});
    {% elif radix > 1 %}
    transform(v{{ id }});
    {% endif %}
    {% if is_last %}
    if (works{{ id }} && first + line{{ id }} < launch.lines) {
        Line line = line_at(first + line{{ id }});
        {% for t in range(radix) %}
        {{ "if (!ENDS_CONVOLUTION) " if 2 * t >= radix }}store(line, {{ place(stage, "j" ~ id, t) }}, v{{ id }}[{{ t }}]);
        {% endfor %}
    }
    {% endif %}
    {% endfor %}
{% endfor %}
}
{% endblock %}

{# A pass of one length, as straight code. In each stage an invocation takes a few butterflies into registers. The first
   stage reads memory, the last writes it, and shared memory carries the points in between.

   For a convolution the stages run again in reverse. The two in the middle are then alike, so their points stay in registers. #}
{% extends "kernels/fft/base.jinja" %}
{% block geometry %}
const uint LENGTH = {{ tile.length }}, LINES = {{ tile.lines }}, PITCH = {{ tile.pitch }};
#define INNER {{ "launch.inner" if tile.loads_across else "1u" }}
#define PARTS {{ "launch.parts" if tile.loads_across else "1u" }}
#define DONE {{ "launch.done" if tile.stores_across else "1u" }}
{% endblock %}
{% block transform %}
{% include "kernels/fft/butterflies.jinja" %}
{% if tile.radices | length > 1 %}
shared Point tile[LINES * PITCH];
{% endif %}

{# Multiplies v[t] by the root t × k. Only every fourth root and the first three are computed, and the rest are products. #}
{% for stage in stages if stage.span > 1 %}
void twiddle{{ stage.number }}(inout Point v[{{ stage.radix }}], uint k) {
    {% set high, low = quarter_step(stage.span * stage.radix, real) %}
    const Circle circle = Circle({{ stage.span * stage.radix }}, {{ literal(high) }}, {{ literal(low) }});
{% for t in range(1, stage.radix) %}
    Point w{{ t }} = {{ "root(circle, %d * k)" % t if t <= 4 or t % 4 == 0 else "mul(w%d, w%d)" % (t - t % 4, t % 4) }};
    v[{{ t }}] = mul(v[{{ t }}], w{{ t }});
{% endfor %}
}

{% endfor %}
void main() {
    uint first = group_in_order() * LINES;
{% for stage in stages %}
    {% set s, radix, stride = stage.number, stage.radix, tile.length // stage.radix %}
    {% set earlier = loop.previtem if not loop.first else none %}
    {% set later = loop.nextitem if not loop.last else none %}
    {% set rounds = range((tile.lines * stride + tile.block - 1) // tile.block) %}

    // Radix {{ radix }}. A spare invocation repeats the last butterfly, and does not write.
    {% for r in rounds %}
    {% set id = "%d_%d" % (s, r) %}
    uint index{{ id }} = gl_LocalInvocationID.x + {{ r * tile.block }};
    bool works{{ id }} = {{ "true" if (r + 1) * tile.block <= tile.lines * stride else "index%s < %d" % (id, tile.lines * stride) }};
    index{{ id }} = works{{ id }} ? index{{ id }} : {{ tile.lines * stride - 1 }};
    uint line{{ id }} = index{{ id }} {{ "% LINES" if stage.is_across else "/ %d" % stride }};
    uint j{{ id }} = index{{ id }} {{ "/ LINES" if stage.is_across else "%% %d" % stride }};
    Point v{{ id }}[{{ radix }}];
    {% if not earlier %}
    Line source{{ id }} = line_at(min(first + line{{ id }}, launch.lines - 1));
    {% for t in range(radix) %}
    v{{ id }}[{{ t }}] = fetch(source{{ id }}, j{{ id }} + {{ t * stride }});
    {% endfor %}
    {% for t in range(radix) %}
    v{{ id }}[{{ t }}] = prepared(source{{ id }}, j{{ id }} + {{ t * stride }}, v{{ id }}[{{ t }}]);
    {% endfor %}
    {% elif stage.span == 1 %}
    {% for t in range(radix) %}
    v{{ id }}[{{ t }}] = filtered(j{{ id }} + {{ t * stride }}, v{{ s - 1 }}_{{ r }}[{{ t }}]);
    {% endfor %}
    {% else %}
    uint from{{ id }} = line{{ id }} * PITCH + j{{ id }}{{ " + j%s / %d" % (id, earlier.radix) if earlier.has_gaps }};
    {% for t in range(radix) %}
    v{{ id }}[{{ t }}] = tile[from{{ id }} + {{ t * (stride + (stride // earlier.radix if earlier.has_gaps else 0)) }}];
    {% endfor %}
    twiddle{{ s }}(v{{ id }}, j{{ id }} % {{ stage.span }});
    {% endif %}
    transform(v{{ id }});
    {% endfor %}

    {% if not later %}
    {% for r in rounds %}
    {% set id = "%d_%d" % (s, r) %}
    if (works{{ id }} && first + line{{ id }} < launch.lines) {
        Line line = line_at(first + line{{ id }});
        {% for t in range(radix) %}
        store(line, j{{ id }} + {{ t * stride }}, v{{ id }}[{{ t }}]);
        {% endfor %}
    }
    {% endfor %}
    {% elif later.span > 1 %}
    {% if earlier %}
    barrier();
    {% endif %}
    {% for r in rounds %}
    {% set id = "%d_%d" % (s, r) %}
    if (works{{ id }}) {
        uint to = line{{ id }} * PITCH + j{{ id }} / {{ stage.span }} * {{ stage.span * radix + stage.has_gaps }} + j{{ id }} % {{ stage.span }};
        {% for t in range(radix) %}
        tile[to + {{ t * stage.span }}] = v{{ id }}[{{ t }}];
        {% endfor %}
    }
    {% endfor %}
    barrier();
    {% endif %}
{% endfor %}
}
{% endblock %}

{# Moves a generator past one call's draws, of which `singles` and `doubles` came from NumPy's stream. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
{% import "lib/draws.jinja" as draws %}
#include "lib/philox.glsl"
{{ draws.generator_reader(0) }}
layout(binding = 1) writeonly buffer Advanced { uvec2 advanced[]; };

void main() {
    if (invocation_index() != 0) return;
    Generator generator = generator0();
    uvec2 singles = uvec2(launch.singles_low, launch.singles_high);
    uvec2 words = add64(generator.words, uvec2(launch.doubles_low, launch.doubles_high)), spare = generator.spare;
    if (singles != uvec2(0u)) {
        uvec2 end = add64(shift_left64(words, 1), subtract64(singles, uvec2(spare.y, 0u)));
        words = shift_right64(add64(end, uvec2(1u, 0u)), 1);
        spare = end.x % 2 == 0 ? uvec2(0u) : uvec2(numpy_halves(generator, end)[0], 1u);
    }
    advanced[launch.start1] = generator.key0;
    advanced[launch.start1 + 1] = generator.key1;
    advanced[launch.start1 + 2] = words;
    advanced[launch.start1 + 3] = spare;
    advanced[launch.start1 + 4] = add64(generator.draws, uvec2(1u, 0u));
}
{% endblock %}

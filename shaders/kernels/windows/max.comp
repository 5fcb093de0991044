{# The first maximum of each window, or with an i64 result, its place in the plane. NaN is the greatest. #}
{% extends "kernels/windows/base.jinja" %}
{% block terms %}
struct State { {{ dtype | register }} best; uint place; };
const uint NOWHERE = ~0u;
#define START State({{ "f64(0u, 0xFFF00000u)" if dtype.name == "f64" else "uintBitsToFloat(SIGN | INFINITY_BITS)" }}, NOWHERE)

void take(inout State state, uint plane, Link to, uint channel, uint member, uvec2 own) {
    {{ dtype | register }} value = load_one0(launch.start0 + plane + to.place);
    bool wins = !less_equal_{{ dtype.compute }}(value, state.best) && !is_nan(state.best);
    if (to.exists && (wins{{ " || state.place == NOWHERE" if not result.is_float }})) state = State(value, to.place);
}

{{ result | register }} finish(State state, uvec2 own) { return {{ "state.best" if result.is_float else "uvec2(state.place, 0u)" }}; }
{% endblock %}

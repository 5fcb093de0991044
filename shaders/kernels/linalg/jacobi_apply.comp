{# Multiplies each tile by the rotations that jacobi_pivot.comp found: those of V and U on the right, and those of A on both
   sides. The diagonal tiles of A have had theirs, and if A is Hermitian, those above the diagonal give those below. #}
{% extends "kernels/linalg/jacobi.jinja" %}
{% block jacobi %}
{% from "kernels/linalg/loops.jinja" import repeat %}
shared Scalar lefts[ROOM], rights[ROOM];

void main() {
    locate();
    uint plane = task / (launch.pairs * launch.pairs) % PLANES, problem = task / (launch.pairs * launch.pairs * PLANES);
    uvec2 pairs = uvec2(task / launch.pairs, task) % launch.pairs, pivots = problem * launch.pairs + pairs;
    bool mirrors = HERMITIAN && plane == 0;
    bool moves = has_task && (plane > 0 || (mirrors ? pairs.x < pairs.y : pairs.x != pairs.y));

    Scalar results[4], right_turns[4], left_turns[4];
    if (moves) {
        [[unroll]] for (uint quarter = 0; quarter < 4; quarter++) {
            results[quarter] = element_or_zero(problem, plane, in_matrix(pairs, quarter));
            right_turns[quarter] = load1(rotation_at(pivots.y, max(plane, 1), in_tile(quarter)));
            left_turns[quarter] = load1(rotation_at(pivots.x, PLANES - 1, plane == 0 ? in_tile(quarter).yx : uvec2(0)));
        }
        moves = (load2(pivots.y) | load2(plane == 0 ? pivots.x : pivots.y)) != 0;
    }

    [[dont_unroll]] for (uint pass = 0; pass < 2; pass++) {
        bool works = moves && (pass == 0 || plane == 0);
        if (works) {
            [[unroll]] for (uint quarter = 0; quarter < 4; quarter++) {
                lefts[own_in_shared(quarter)] = pick(pass == 0, results[quarter], conjugated(left_turns[quarter]));
                rights[own_in_shared(quarter)] = pick(pass == 0, right_turns[quarter], results[quarter]);
                results[quarter] = ZERO;
            }
        }
        barrier();
        if (works) {
{% call repeat("k", "SIZE") %}
{% call repeat("quarter", "4") %}
    uvec2 at = in_tile(quarter);
    results[quarter] = mad(lefts[in_shared(slot, at.x, k)], rights[in_shared(slot, k, at.y)], results[quarter]);
{% endcall %}
{% endcall %}
        }
        barrier();
    }

    [[unroll]] for (uint quarter = 0; quarter < 4; quarter++) {
        uvec2 at = in_matrix(pairs, quarter);
        if (!moves || !is_inside(at)) continue;
        store0(element_at(problem, plane, at), results[quarter]);
        if (mirrors) store0(element_at(problem, plane, at.yx), conjugated(results[quarter]));
    }
}
{% endblock %}

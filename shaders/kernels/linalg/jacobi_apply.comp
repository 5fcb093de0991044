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
    if (moves) moves = load2(pivots.y) != 0 || plane == 0 && load2(pivots.x) != 0;

    Scalar results[4] = {ZERO, ZERO, ZERO, ZERO};
    [[dont_unroll]] for (uint pass = 0; pass < 2; pass++) {
        bool works = moves && (pass == 0 || plane == 0);
        if (works) {
            [[unroll]] for (uint quarter = 0; quarter < 4; quarter++) {
                uvec2 at = in_matrix(pairs, quarter);
                Scalar left = ZERO, right = results[quarter];
                if (pass == 0) {
                    if (is_inside(at)) left = load0(element_at(problem, plane, at));
                    right = load1(rotation_at(pivots.y, max(plane, 1), in_tile(quarter)));
                } else {
                    left = conjugated(load1(rotation_at(pivots.x, PLANES - 1, in_tile(quarter).yx)));
                }
                lefts[own_in_shared(quarter)] = left;
                rights[own_in_shared(quarter)] = right;
                results[quarter] = ZERO;
            }
        }
        barrier();
        for (uint k = 0; works && k < size; k++) {
{% call repeat("quarter", "4") %}
    uvec2 at = in_tile(quarter);
    results[quarter] = mad(lefts[in_shared(slot, at.x, k)], rights[in_shared(slot, k, at.y)], results[quarter]);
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

{# Tries cooperative matrices as the products use them: through shared memory, in both layouts, with sums that go on.
   Each of two subgroups adds up two products, and the host checks every element. #}
{% extends "lib/base.jinja" %}
{% block kernel %}
layout(binding = 0) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

const uint SUBGROUPS = 2, STEPS = 2;
const uint ROW = SIDE / 8, MATRIX = SIDE * ROW;  // In parts of 16 bytes.
const uint PARTS = SUBGROUPS * 2 * STEPS * MATRIX;

shared uvec4 staged[PARTS];
shared float results[SUBGROUPS * SIDE * SIDE];

void main() {
    for (uint at = gl_LocalInvocationID.x; at < PARTS; at += gl_WorkGroupSize.x) staged[at] = inputs[launch.start0 / 8 + at];
    barrier();

    coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator> sum =
        coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>(0.0);
    for (uint step = 0; step < STEPS; step++) {
        coopmat<{{ element }}, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseA> a;
        coopmat<{{ element }}, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseB> b;
        uint at = (gl_SubgroupID * 2 * STEPS + step) * MATRIX;
        if (gl_SubgroupID == 0) {
            coopMatLoad(a, staged, at, ROW, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, staged, at + STEPS * MATRIX, ROW, gl_CooperativeMatrixLayoutRowMajor);
        } else {
            coopMatLoad(a, staged, at, ROW, gl_CooperativeMatrixLayoutColumnMajor);
            coopMatLoad(b, staged, at + STEPS * MATRIX, ROW, gl_CooperativeMatrixLayoutColumnMajor);
        }
        sum = coopMatMulAdd(a, b, sum);
    }
    coopMatStore(sum, results, gl_SubgroupID * SIDE * SIDE, SIDE, gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    for (uint at = gl_LocalInvocationID.x; at < SUBGROUPS * SIDE * SIDE; at += gl_WorkGroupSize.x) sums[launch.start1 + at] = results[at];
}
{% endblock %}

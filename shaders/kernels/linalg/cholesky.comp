{# Cholesky's factor of the first `width` columns of each matrix in buffer 0, whose lower triangle it reads. Buffer 1 gets
   them, and zeros in their mirror image. Buffer 2 notes each matrix that is not positive definite, whose factor gets NaN.

   An invocation keeps DEPTH elements of one column, and a team has `bands` such invocations for each column. A matrix has
   `teams` of them. Each factors the top square for itself, and has some of the rows below that. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
{% from "kernels/linalg/loops.jinja" import repeat %}
{{ scalars(0) }}
{{ scalars(1) }}
{{ indices(2) }}
shared Scalar columns[2][gl_WorkGroupSize.x];  // Each team's column of this step, and of the next.

void main() {
    uint members = launch.width * launch.bands, per_group = gl_WorkGroupSize.x / members, height = launch.bands * DEPTH;
    uint slot = gl_LocalInvocationID.x / members, task = group_index() * per_group + slot;
    uint matrix = task / launch.teams, team = task % launch.teams, skipped = team * (height - launch.width);
    uint column = gl_LocalInvocationID.x % launch.width, first = gl_LocalInvocationID.x % members / launch.width * DEPTH;
    bool is_active = slot < per_group && matrix < launch.batches, has_failed = false;
    uint source = is_active ? matrix * launch.stride0_0 + column * launch.stride0_2 : 0, start = is_active ? slot * height : 0;

    Scalar own[DEPTH];
{% call repeat("n", "DEPTH") %}
    uint row = first + n + (first + n < launch.width ? 0 : skipped);
    own[n] = load0(source + clamp(row, column, launch.rows - 1) * launch.stride0_1);
{% endcall %}

    // A column is divided by its root only at the end.
    Real own_square = REAL_ONE, own_inverse = REAL_ONE;
    for (uint j = 0; j < launch.width; j++) {
        if (is_active && column == j) {
{% call repeat("n", "DEPTH") %}
    columns[j % 2][start + first + n] = own[n];
{% endcall %}
        }
        barrier();
        Scalar left[DEPTH], beside = columns[j % 2][start + column];
{% call repeat("n", "DEPTH") %}
    left[n] = columns[j % 2][start + first + n];
{% endcall %}
        Real square = real_part(columns[j % 2][start + j]), inverse = over_root(square);
        inverse = pick(is_positive(square), inverse, REAL_NAN);
        has_failed = has_failed || !(is_positive(square) || is_nan(square));
        own_square = pick(column == j, square, own_square);
        own_inverse = pick(column == j, inverse, own_inverse);
        Scalar multiplier = negate(conjugated(mul(mul(beside, inverse), inverse)));
{% call repeat("n", "DEPTH") %}
    own[n] = pick(column > j, mad(left[n], multiplier, own[n]), own[n]);
{% endcall %}
    }
    if (!is_active) return;

    Scalar diagonal = from_real(root(pick(is_positive(own_square), own_square, REAL_NAN)));
    uint target = matrix * launch.stride1_0;
{% call repeat("n", "DEPTH") %}
    bool is_below = first + n >= launch.width;
    uint row = first + n + (is_below ? skipped : 0);
    Scalar value = pick(row > column, mul(own[n], own_inverse), pick(row == column, diagonal, ZERO));
    if (row < launch.rows && (is_below || team == 0)) store1(target + row * launch.stride1_1 + column * launch.stride1_2, value);
{% endcall %}
    for (uint row = launch.width + skipped + column; row < min(skipped + height, launch.rows); row += launch.width) {
        for (uint j = first / DEPTH; j < launch.width; j += launch.bands) store1(target + j * launch.stride1_1 + row * launch.stride1_2, ZERO);
    }
    if (team == 0 && first == 0 && column == 0 && (has_failed || launch.is_first != 0)) store2(matrix, uint(has_failed));
}
{% endblock %}

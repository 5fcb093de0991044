{# Subtracts from each matrix of buffer 2 the product of those of buffers 0 and 1, or with the conjugate of the latter.
   It serves what the kernels of product/ do badly: complex elements, little depth, and the lower triangle alone.
   A workgroup takes a square tile, and an invocation 4 × 4 elements of that, SIDE apart. #}
{% extends "kernels/linalg/base.jinja" %}
{% block main %}
{% from "kernels/linalg/loops.jinja" import repeat %}
{{ scalars(0) }}
{{ scalars(1) }}
{{ scalars(2) }}
const uint SIDE = {{ update_side }}, THREADS = SIDE * SIDE, TILE = 4 * SIDE, LOADS = TILE * STEP / THREADS;
const uint PITCH = TILE + {{ [16 // dtype.size, 1] | max }};  // The padding spreads a transposing store over the banks.

// A line is a row of the first factor or a column of the second. The four lines of an invocation lie together.
shared Scalar lines0[STEP * PITCH], lines1[STEP * PITCH];

uint matrix;
uvec2 corner;
Scalar fetched0[LOADS], fetched1[LOADS];

// The line and the depth of a load. Neighbouring invocations take neighbouring elements.
uvec2 load_place(uint load, bool is_along_depth) {
    uint at = load * THREADS + gl_LocalInvocationID.x;
    return is_along_depth ? uvec2(at / STEP, at % STEP) : uvec2(at % TILE, at / TILE);
}

// Beyond the edges it loads copies, since a branch around each load would make it wait for each.
void fetch_step(uint depth) {
{% for n, first, count, across, along in ((0, "corner.x", "rows", 1, 2), (1, "corner.y", "columns", 2, 1)) %}
{% call repeat("load", "LOADS") %}
    uvec2 at = min(load_place(load, ALONG_DEPTH{{ n }}) + uvec2({{ first }}, depth), uvec2(launch.{{ count }}, launch.depth) - 1);
    fetched{{ n }}[load] = load{{ n }}(matrix * launch.stride{{ n }}_0 + at.x * launch.stride{{ n }}_{{ across }} + at.y * launch.stride{{ n }}_{{ along }});
{% endcall %}
{% endfor %}
}

void share_step(uint depth) {
{% for n in range(2) %}
{% call repeat("load", "LOADS") %}
    uvec2 at = load_place(load, ALONG_DEPTH{{ n }});
    Scalar value = pick(depth + at.y < launch.depth, fetched{{ n }}[load], ZERO);
    lines{{ n }}[at.y * PITCH + at.x % SIDE * 4 + at.x / SIDE] = {{ "pick(launch.is_hermitian != 0, conjugated(value), value)" if n else "value" }};
{% endcall %}
{% endfor %}
}

void main() {
    uint down = (launch.rows + TILE - 1) / TILE, across = (launch.columns + TILE - 1) / TILE;
    matrix = group_index() / (down * across);
    corner = uvec2(group_index() / across % down, group_index() % across) * TILE;
    bool has_tile = matrix < launch.batches && (launch.is_hermitian == 0 || corner.x >= corner.y);
    uvec2 own = uvec2(gl_LocalInvocationID.x / SIDE, gl_LocalInvocationID.x % SIDE);

    Scalar sums[16];
{% call repeat("n", "16") %}
    sums[n] = ZERO;
{% endcall %}
    if (has_tile) fetch_step(0);
    for (uint depth = 0; has_tile && depth < launch.depth; depth += STEP) {
        barrier();
        share_step(depth);
        barrier();
        if (depth + STEP < launch.depth) fetch_step(depth + STEP);
{% call repeat("k", "STEP") %}
{% call repeat("n", "16") %}
    sums[n] = mad(lines0[k * PITCH + 4 * own.x + n / 4], lines1[k * PITCH + 4 * own.y + n % 4], sums[n]);
{% endcall %}
{% endcall %}
    }
    if (!has_tile) return;

    [[unroll]] for (uint pass = 0; pass < 2; pass++) {
{% call repeat("n", "16") %}
    uvec2 wanted = corner + own + uvec2(n / 4, n % 4) * SIDE, at = min(wanted, uvec2(launch.rows, launch.columns) - 1);
    uint place = matrix * launch.stride2_0 + at.x * launch.stride2_1 + at.y * launch.stride2_2;
    if (pass == 0) sums[n] = sub(load2(place), sums[n]);
    else if (at == wanted) store2(place, sums[n]);
{% endcall %}
    }
}
{% endblock %}

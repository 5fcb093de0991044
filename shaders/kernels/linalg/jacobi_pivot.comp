{# Gives each diagonal tile of A up to `sweeps` sweeps of plane rotations in shared memory, and keeps their products.
   Buffer 3 notes the pairs that still had work in their last sweep, in any turn since turn 0. #}
{% extends "kernels/linalg/jacobi.jinja" %}
{% block jacobi %}
{% from "kernels/linalg/loops.jinja" import repeat %}
{{ indices(3) }}
{% include "kernels/linalg/rotations.jinja" %}

const uint MAX_ROTATIONS = gl_WorkGroupSize.x / 4;

shared Scalar tiles[PLANES * ROOM];
shared Scalar rotations[4][(PLANES - 1) * MAX_ROTATIONS];  // Element by element, which spreads them over the banks.
shared uint busy_sweeps[MAX_ROTATIONS], most_busy_sweeps;

Block block_at(uint start, uvec2 rows, uvec2 columns) {
    uvec2 starts = start + rows * SIZE;
    return Block(tiles[starts.x + columns.x], tiles[starts.x + columns.y], tiles[starts.y + columns.x], tiles[starts.y + columns.y]);
}

void put_block(uint start, uvec2 rows, uvec2 columns, Block block) {
    uvec2 starts = start + rows * SIZE;
    tiles[starts.x + columns.x] = block.a;
    tiles[starts.x + columns.y] = block.b;
    tiles[starts.y + columns.x] = block.c;
    tiles[starts.y + columns.y] = block.d;
}

Block rotation(uint at) { return Block(rotations[0][at], rotations[1][at], rotations[2][at], rotations[3][at]); }

void put_rotation(uint at, Block block) {
    rotations[0][at] = block.a;
    rotations[1][at] = block.b;
    rotations[2][at] = block.c;
    rotations[3][at] = block.d;
}

// Two indices of one block meet only in turn 0, when every block is in some pair. So all meet once a sweep.
bool is_across_only() { return launch.turn != 0; }

uvec2 partners(uint turn, uint index) {
    return is_across_only() ? uvec2(index, REACH + (index + turn) % REACH) : players(REACH, turn, index);
}

// The first invocations do this for all slots, so that few subgroups take the long path.
void choose_rotation(uint turn) {
    uint index = gl_LocalInvocationID.x, of_slot = index / REACH;
    if (of_slot >= launch.slots || group_index() * launch.slots + of_slot >= launch.tasks) return;
    uvec2 own = partners(turn, index % REACH);
    Block block = block_at(in_shared(of_slot, 0, 0), own, own), left = IDENTITY, right = IDENTITY;
    if (is_coupled(block, HERMITIAN)) {
        diagonalize(block, HERMITIAN, left, right);
        put_block(in_shared(of_slot, 0, 0), own, own, block);
    }
    put_rotation(index, right);
    if (!HERMITIAN) put_rotation((PLANES - 2) * MAX_ROTATIONS + index, left);
}

// An invocation has a block of 2 × 2 in each plane. That of A takes two passes, each of which leaves its adjoint.
void rotate(uint turn) {
    uvec2 rows = partners(turn, down), columns = partners(turn, across);
    Block blocks[PLANES], turns[PLANES + 1];
{% call repeat("pass", "PLANES + 1") %}
    if (pass < PLANES) blocks[pass] = block_at(pass * ROOM + in_shared(slot, 0, 0), rows, columns);
    turns[pass] = rotation(pass % 2 * (PLANES - 2) * MAX_ROTATIONS + slot * REACH + (pass == 1 ? down : across));
{% endcall %}
{% call repeat("pass", "PLANES + 1") %}
    uint plane = max(pass, 1) - 1;
    Block block = product(blocks[plane], turns[pass]);
    blocks[plane] = block = pass < 2 ? adjoint(block) : block;
    if (pass > 1 || pass == 1 && down != across) put_block(plane * ROOM + in_shared(slot, 0, 0), rows, columns, block);
{% endcall %}
}

void main() {
    locate();
    uint problem = task / launch.pairs;
    uvec2 pairs = uvec2(task % launch.pairs);
    if (has_task) {
        [[unroll]] for (uint quarter = 0; quarter < 4; quarter++) {
            uvec2 at = in_matrix(pairs, quarter);
            tiles[own_in_shared(quarter)] = element_or_zero(problem, 0, at);
            for (uint plane = 1; plane < PLANES; plane++) tiles[plane * ROOM + own_in_shared(quarter)] = pick(at.x == at.y, ONE, ZERO);
        }
    }
    if (gl_LocalInvocationID.x < MAX_ROTATIONS) busy_sweeps[gl_LocalInvocationID.x] = 0;
    if (gl_LocalInvocationID.x == 0) most_busy_sweeps = 0;
    barrier();

    for (uint sweep = 1; sweep <= launch.sweeps; sweep++) {
        bool has_work = false;
        for (uint quarter = 0; has_task && quarter < 4; quarter++) {
            uvec2 at = in_tile(quarter);
            if (is_across_only() ? quarter != 1 : at.x >= at.y) continue;
            has_work = has_work || is_coupled(block_at(in_shared(slot, 0, 0), at, at), HERMITIAN);
        }
        if (has_work) {
            atomicMax(busy_sweeps[slot], sweep);
            atomicMax(most_busy_sweeps, sweep);
        }
        barrier();
        if (most_busy_sweeps < sweep) break;
        bool is_busy = has_task && busy_sweeps[slot] == sweep;
        for (uint turn = 0; turn < (is_across_only() ? REACH : SIZE - 1); turn++) {
            choose_rotation(turn);
            barrier();
            if (is_busy) rotate(turn);
            barrier();
        }
    }

    if (!has_task) return;
    for (uint quarter = 0; busy_sweeps[slot] > 0 && quarter < 4; quarter++) {
        uvec2 at = in_matrix(pairs, quarter);
        if (is_inside(at)) store0(element_at(problem, 0, at), tiles[own_in_shared(quarter)]);
    }
    for (uint at = 0; at < 4 * (PLANES - 1); at++) {
        uint plane = 1 + at / 4;
        store1(rotation_at(task, plane, in_tile(at % 4)), tiles[plane * ROOM + own_in_shared(at % 4)]);
    }
    if (down == 0 && across == 0) {
        store2(task, busy_sweeps[slot]);
        bool is_unsettled = busy_sweeps[slot] == launch.sweeps;
        if (launch.turn == 0 || is_unsettled) store3(task, uint(is_unsettled));
    }
}
{% endblock %}

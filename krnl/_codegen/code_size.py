"""Keeping a kernel with software f64 quick to compile.

Drivers inline every call and unroll loops, and a mobile GPU's compiler takes 40 ms over each copy of an operation.
So loops around operations stay rolled, and a function with many of them holds one copy of each, as a subroutine.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from . import subroutines
from .spirv import DONT_UNROLL, UNROLL, Instruction, Module, Op, opcode_of

MAX_INLINED = 44  # Operations in a function. As subroutines they take 10 to 30% longer on NVIDIA.
_SPARE_ITERATIONS = 25_000  # Of the 65,535 after which lavapipe 22 ends a shader's loops. Plans count on the rest.


class _Loop(NamedTuple):
    merge: Instruction
    trips: float  # The most, which is infinite unless it is unrolled and counts up to a constant.


def keep_short(module: Module, software: set[int], constants: Sequence[int], limits_loops: bool) -> None:
    """Rewrite the callers of the functions `software`. The `constants` are those that will specialize the kernel.

    If the driver `limits_loops`, this is done only where the iterations that it adds are known to be few.
    """
    values = module.integers(constants)
    calls = {name: list(_calls_in_loops(body, values)) for name, body in module.functions.items()}

    @functools.cache
    def operations(name: int) -> int:
        return sum(operations(called) for called, _ in calls[name]) or int(name in software)

    @functools.cache
    def can_call(name: int) -> bool:
        return subroutines.can_call(module.functions[name]) and all(can_call(called) for called, _ in calls[name])

    def is_worth_cutting(body: Sequence[Instruction]) -> bool:
        """A polynomial's loop, for one, is quicker as it is."""
        return subroutines.can_cut(body) and not any(opcode_of(x) == Op.LOOP_MERGE and x[3] == UNROLL for x in body)

    shareable = {x for x, body in module.functions.items() if operations(x) and can_call(x) and is_worth_cutting(body)}
    shareable.discard(module.entry_point)
    loops: dict[int, Instruction] = {}  # By the label that follows each.
    runs: dict[int, float] = defaultdict(float)  # How often an invocation may run each loop's body, and each root.
    loops_below: dict[int, set[int]] = {}  # For each root, which is a function that gets subroutines.

    def visit(name: int, times: float, root: int | None) -> None:
        if name in shareable and root is None and operations(name) > MAX_INLINED:
            loops_below.setdefault(root := name, set())
            runs[root] += times
        for called, around in calls[name]:
            if operations(called):
                for depth, (merge, _) in enumerate(around, start=1):
                    loops[merge[1]] = merge
                    runs[merge[1]] += times * math.prod(loop.trips for loop in around[:depth])
                    loops_below.get(root or 0, set()).add(merge[1])
                visit(called, times * math.prod(loop.trips for loop in around), root if name in shareable else None)

    visit(module.entry_point, 1, None)
    if limits_loops:
        for root, below in loops_below.items():  # Up to two steps an operation, and lavapipe enters every loop in each.
            runs[root] *= 2 * operations(root) * (1 + len(below))
        runs = {name: count for name, count in runs.items() if count < math.inf}
        if sum(runs.values()) > _SPARE_ITERATIONS:
            runs = {name: count for name, count in runs.items() if name in loops}
        if sum(runs.values()) > _SPARE_ITERATIONS:
            return
    for label in loops.keys() & runs.keys():
        loops[label][3] = DONT_UNROLL
    leaves = {name for name in software if not any(operations(called) for called, _ in calls[name])}
    module.functions |= {
        x: subroutines.with_subroutines(module, x, shareable, leaves) for x in loops_below if x in runs
    }


def _calls_in_loops(body: Sequence[Instruction], values: Mapping[int, int]) -> Iterator[tuple[int, tuple[_Loop, ...]]]:
    """Each function that this one calls, with the loops around the call, from the outermost."""
    loops: list[_Loop] = []
    for at, found in enumerate(body):
        if opcode_of(found) == Op.LOOP_MERGE:
            tests = (body[n - 1] for n in range(at, len(body)) if opcode_of(body[n]) == Op.BRANCH_CONDITIONAL)
            test = next(tests, found)
            counts_up = found[3] == UNROLL and opcode_of(test) in (Op.U_LESS_THAN, Op.S_LESS_THAN)
            loops.append(_Loop(found, max(values.get(test[4], math.inf), 1) if counts_up else math.inf))
        elif opcode_of(found) == Op.LABEL and loops and loops[-1].merge[1] == found[1]:
            loops.pop()
        elif opcode_of(found) == Op.FUNCTION_CALL:
            yield found[3], tuple(loops)

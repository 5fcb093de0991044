"""Keeping a kernel with software f64 quick to compile.

Drivers inline every call and unroll loops, and a GPU's compiler takes 40 ms over each copy of an operation. So calls
that cannot happen are dropped, long loops around operations stay rolled, and a function with many operations holds
one copy of each, as a subroutine.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from . import subroutines
from .module import DONT_UNROLL, UNROLL, Instruction, Module, Op, instruction, opcode_of

MAX_INLINED = 44  # Operations in a function. As subroutines they take 10 to 30% longer on NVIDIA.
MAX_INLINED_ON_ADRENO = 32  # Its compiler may take over 2 s for 40.
MAX_UNROLLED = 8  # Operations in all iterations of a loop. A rolled one keeps the arrays that it indexes in memory.
_SPARE_ITERATIONS = 25_000  # Of the 65,535 after which lavapipe 22 ends a shader's loops. Plans count on the rest.


class _Loop(NamedTuple):
    merge: Instruction
    trips: float  # The most, which is infinite unless it is unrolled and counts up to a constant.


def keep_short(
    module: Module, software: set[int], constants: Sequence[int], limits_loops: bool, max_inlined: int
) -> None:
    """Rewrite the callers of the functions `software`. The `constants` are those that will specialize the kernel.

    If the driver `limits_loops`, this is done only where the iterations that it adds are known to be few.
    """
    values = module.integers(constants)
    module.functions = {name: list(_without_dead_calls(module, x, values)) for name, x in module.functions.items()}
    survey = _Survey(module, software, values, max_inlined)
    chosen = survey.within_lavapipes_limit() if limits_loops else set(survey.runs)
    for label in survey.loops.keys() & chosen:
        survey.loops[label][3] = DONT_UNROLL
    module.functions |= {
        x: subroutines.with_subroutines(module, x, survey.shareable, survey.leaves) for x in survey.roots if x in chosen
    }


class _Survey:
    """Finds the loops that should stay rolled, and the roots, which are the functions that should get subroutines."""

    def __init__(self, module: Module, software: set[int], values: Mapping[int, int], max_inlined: int) -> None:
        calls = {name: list(_calls_in_loops(body, values)) for name, body in module.functions.items()}

        @functools.cache
        def operations(name: int) -> int:
            return sum(operations(called) for called, _ in calls[name]) or int(name in software)

        @functools.cache
        def can_call(name: int) -> bool:
            return subroutines.can_call(module.functions[name]) and all(can_call(called) for called, _ in calls[name])

        self._operations, self._max_inlined = operations, max_inlined
        self._calls = {name: [call for call in own if operations(call[0])] for name, own in calls.items()}
        self.leaves = {name for name in software if not self._calls[name]}
        cuttable = {name for name, body in module.functions.items() if operations(name) and _is_worth_cutting(body)}
        self.shareable = set(filter(can_call, cuttable)) - {module.entry_point}
        self.loops: dict[int, Instruction] = {}  # By the label that follows each.
        self.roots: dict[int, set[int]] = {}  # With the loops below each.
        self.runs: dict[int, float] = defaultdict(float)  # How often an invocation may run each loop's body and root.
        self._visit(module.entry_point, 1, None)

    def _visit(self, name: int, times: float, root: int | None) -> None:
        if name in self.shareable and root is None and self._operations(name) > self._max_inlined:
            self.roots.setdefault(root := name, set())
            self.runs[root] += times
        for called, around in self._calls[name]:
            for depth, loop in enumerate(around, start=1):
                if root or (loop.trips > 1 and self._unrolled(name, loop) > MAX_UNROLLED):
                    self.loops[label := loop.merge[1]] = loop.merge
                    self.runs[label] += times * _trips(around[:depth])
                    if root:
                        self.roots[root].add(label)
            self._visit(called, times * _trips(around), root if name in self.shareable else None)

    def _unrolled(self, name: int, loop: _Loop | None = None) -> float:
        """The operations in a function, or in one of its loops, if every loop were unrolled."""
        calls = self._calls[name]
        if loop:
            calls = [(called, around[around.index(loop) :]) for called, around in calls if loop in around]
        return sum(self._unrolled(called) * _trips(around) for called, around in calls) or 1

    def within_lavapipes_limit(self) -> set[int]:
        """The loops and roots whose iterations are few enough together; or else the loops alone; or else none."""
        runs = dict(self.runs)
        for root, below in self.roots.items():  # Up to two steps an operation, and lavapipe enters every loop in each.
            runs[root] *= 2 * self._operations(root) * (1 + len(below))
        known = {name for name, count in runs.items() if count < math.inf}
        choices = (known, known & self.loops.keys(), set[int]())
        return next(x for x in choices if sum(runs[name] for name in x) <= _SPARE_ITERATIONS)


def _is_worth_cutting(body: Sequence[Instruction]) -> bool:
    """Into the steps of a subroutine. A polynomial's loop, for one, is quicker as it is."""
    return subroutines.can_cut(body) and not any(opcode_of(x) == Op.LOOP_MERGE and x[3] == UNROLL for x in body)


def _without_dead_calls(
    module: Module, body: Sequence[Instruction], values: Mapping[int, int]
) -> Iterator[Instruction]:
    """A driver would inline a call first, and only then see that the constants rule out its branch."""
    dead: dict[int, int] = {}  # The first label of each such branch, and the label that follows the branch.
    end = None
    for before, found in itertools.pairwise([[0], *body]):
        kind = opcode_of(found)
        if opcode_of(before) == Op.SELECTION_MERGE and kind == Op.BRANCH_CONDITIONAL and found[1] in values:
            (condition, if_true, if_false), merge = found[1:4], before[1]
            first, after = (if_false, merge) if values[condition] else (if_true, if_false)
            if first != after:
                dead[first] = after
        elif kind == Op.LABEL and end in (None, found[1]):
            end = dead.get(found[1])
        if end is None or kind != Op.FUNCTION_CALL:
            yield found
        elif found[1] != module.void:
            yield instruction(Op.UNDEF, *found[1:3])


def _trips(loops: Sequence[_Loop]) -> float:
    return math.prod(loop.trips for loop in loops)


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

"""Choosing which nodes get arrays of their own, and which of those share a kernel.

It starts with none but the results, and stores a node only when some kernel turns out unable to compute it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from .._base.dtypes import DType
from .._base.layout import Shape, compose, contiguous
from .._launch.rows import DoesNotFit
from .._runtime.engine import Engine
from . import rewrites
from .graph import Apply, Assemble, Leaf, Node, Opaque, Reduce, Ref, toposort
from .lowering import MAX_WORK, Lowered, MustStore, Place, Store, lower, work_of
from .steps import Allocation, Schedule, Step, kernel_step, opaque_step

_MAX_TRIES = 4  # Kernels that a store is offered to, so that planning stays linear.
_REDUCTION_WORK = 64  # Each round of reductions has barriers and a loop, over which drivers take long.


class _Group(NamedTuple):
    stores: list[Store]
    lowered: Lowered
    step: Step


def plan(engine: Engine, leaves: Sequence[Place], results: Sequence[Ref]) -> Schedule:
    """`leaves` says where the arrays of the Leaf nodes lie, by slot."""
    cut = _ends_of_long_chains(results)
    while True:
        try:
            return _Attempt(engine, leaves, results, cut).schedule()
        except MustStore as needed:
            if cut.issuperset(needed.nodes):
                raise
            cut.update(needed.nodes)


def _ends_of_long_chains(results: Sequence[Ref]) -> set[Node]:
    """Found in one pass, since an attempt for each would take quadratic time."""
    ends: set[Node] = set()
    work: dict[Node, dict[Node, int]] = {}  # For each node, that of the ops which a kernel needs for it.
    for node in toposort([ref.node for ref in results]):
        inputs = () if isinstance(node, Opaque | Assemble) else node.inputs
        work[node] = {op: amount for ref in inputs for op, amount in work[ref.node].items()}
        if isinstance(node, Reduce):
            work[node][node] = _REDUCTION_WORK
        elif isinstance(node, Apply):
            work[node][node] = work_of(node.op, node.loop)
            # Storing one value for each row would leave the chain of the whole rows uncut, so that comes later.
            total = sum(work[node].values())
            if total > MAX_WORK or (total > MAX_WORK * 3 // 4 and _size(node.whole) == max(map(_widest, work[node]))):
                ends.add(node)
                work[node] = {}
    return ends


class _Attempt:
    def __init__(self, engine: Engine, leaves: Sequence[Place], results: Sequence[Ref], cut: set[Node]) -> None:
        self._engine, self._leaves = engine, leaves
        self._allocations: dict[int, Allocation] = {}
        self._levels = dict.fromkeys(range(len(leaves)), 0)  # By slot: how many kernels must come before.
        self._stored: dict[Node, Place] = {}
        self._groups: dict[int, list[_Group]] = {}
        self._single: list[tuple[int, Step]] = []  # Steps that share with no other, with their levels.

        for node in toposort([ref.node for ref in results], lambda x: [ref.node for ref in x.inputs if _size(ref)]):
            if isinstance(node, Opaque):
                self._add_opaque(node)
            elif isinstance(node, Assemble):
                self._add_assembly(node)
            elif node in cut:
                self._stored[node] = self._add_store(node.whole, node.dtype.compute, is_own=True)
        self._results: list[int] = []
        for ref in results:
            place = self._stored.get(ref.node)
            is_ready = (
                place and place.dtype is ref.node.dtype and ref == ref.node.whole and place.slot not in self._results
            )
            self._results.append((place if place and is_ready else self._add_store(ref, ref.node.dtype)).slot)

    def schedule(self) -> Schedule:
        grouped = [(level, group.step) for level, groups in self._groups.items() for group in groups]
        steps = [step for _, step in sorted(self._single + grouped, key=lambda pair: pair[0])]
        last_uses = {slot: step for step in steps for slot in step.reads | step.writes}
        for step in steps:
            step.allocates = [self._allocations.pop(slot) for slot in step.writes if slot in self._allocations]
        for slot in last_uses.keys() - self._results:
            last_uses[slot].frees.append(slot)
        unwritten = list(self._allocations.values())
        steps[:0] = (
            [Step("arrays with no values", set(), set(), lambda *_: None, allocates=unwritten)] if unwritten else []
        )
        return Schedule(steps, len(self._levels), self._results)

    def _new_place(self, shape: Shape, dtype: DType, is_allocated: bool = True) -> Place:
        slot = len(self._levels)
        self._levels[slot] = 0
        if is_allocated:
            self._allocations[slot] = Allocation(slot, shape, dtype)
        return Place(slot, contiguous(shape).canonical(), dtype)

    def _level_after(self, slots: set[int]) -> int:
        return 1 + max((self._levels[slot] for slot in slots), default=0)

    def _add_opaque(self, node: Opaque) -> None:
        inputs = [self._in_memory(ref) for ref in node.inputs]
        self._stored[node] = place = self._new_place(node.shape, node.dtype, is_allocated=False)
        self._add_single(opaque_step(node, inputs, place.slot))

    def _in_memory(self, ref: Ref) -> Place:
        node = ref.node
        whole = self._stored.get(node) or (isinstance(node, Leaf) and self._leaves[node.slot])
        if _size(ref) and whole and whole.dtype is node.dtype and (layout := compose(ref.layout, whole.layout)):
            return whole._replace(layout=layout)
        return self._add_store(ref, node.dtype)

    def _add_assembly(self, node: Assemble) -> None:
        place = self._new_place(node.shape, node.dtype)
        for ref, layout in zip(node.inputs, node.places, strict=True):
            if _size(ref):
                self._add_single(self._alone(Store(ref, place._replace(layout=layout.canonical()))).step)
        self._stored[node] = place

    def _add_single(self, step: Step) -> None:
        level = self._level_after(step.reads | step.writes)
        self._levels.update(dict.fromkeys(step.writes, level))
        self._single.append((level, step))

    def _add_store(self, source: Ref, dtype: DType, is_own: bool = False) -> Place:
        place = self._new_place(source.layout.shape, dtype)
        if _size(source):
            group = self._alone(Store(Ref(source.node, source.layout.canonical()), place, is_own))
            self._levels[place.slot] = level = self._level_after(group.step.reads)
            groups = self._groups.setdefault(level, [])
            candidates = (at for at in reversed(range(len(groups))) if _may_share(groups[at].lowered, group.lowered))
            for at in itertools.islice(candidates, _MAX_TRIES):
                if joined := self._together(groups[at].stores + group.stores):
                    groups[at] = joined
                    break
            else:
                groups.append(group)
        return place

    def _alone(self, store: Store) -> _Group:
        lowered = lower([store], self._stored, self._leaves)
        try:
            return _Group([store], lowered, kernel_step(self._engine, lowered))
        except DoesNotFit:
            rewrites.for_long_rows(lowered.reductions)
            others: list[Node] = [
                node for node in lowered.reductions if not (store.is_own and node is store.source.node)
            ]
            raise MustStore(*others or [store.source.node.inputs[0].node]) from None

    def _together(self, stores: list[Store]) -> _Group | None:
        try:
            lowered = lower(stores, self._stored, self._leaves)
            return _Group(stores, lowered, kernel_step(self._engine, lowered))
        except (MustStore, DoesNotFit):
            return None


def _widest(node: Node) -> int:
    return max(map(_size, (node.whole, *node.inputs)))


def _size(ref: Ref) -> int:
    return math.prod(ref.layout.shape)


def _may_share(first: Lowered, second: Lowered) -> bool:
    if first.shape != second.shape or first.axes == second.axes:
        return first.shape == second.shape
    # Elementwise results are written quickly along rows, but not down columns.
    axes = first.axes or second.axes or ()
    return None in (first.axes, second.axes) and len(first.shape) - 1 in axes

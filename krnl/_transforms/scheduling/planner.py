"""Choosing which nodes get arrays of their own, and which of those share a kernel.

It starts with the results and those of `first_cut`, and stores another only when some kernel is unable to compute it.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..._base.dtypes import DType
from ..._base.layout import Shape, compose, contiguous
from ..._core.primitive import Spec
from ..._launch.plan import Capabilities, Operand
from ..._launch.planners.rows import DoesNotFit
from ..._primitives.assemble import ASSEMBLE, AssembleParams
from ..._primitives.contract import CONTRACT
from ..._primitives.draw import DRAW
from ..graph import Node, Ref, copy_of, toposort
from . import rewrites
from .cuts import first_cut
from .epilogue import with_epilogue
from .fused_kernel import FUSED, Access, FusedParams, accessed
from .in_place import update_in_place
from .lowering import Lowered, MustStore, Store, lower
from .schedule import Schedule, Step

T = TypeVar("T")

_MAX_TRIES = 4  # Kernels that a store is offered to, so that planning stays linear.
_OPS_IN_A_NAME = 4


class _Group(NamedTuple):
    stores: list[Store]
    lowered: Lowered
    step: Step


def plan(
    caps: Capabilities,
    leaves: Sequence[Operand],
    results: Sequence[Ref],
    homes: Mapping[int, int],
    stored: Iterable[Node] = (),
) -> Schedule:
    """The steps that compute the results. `leaves` says how their arrays lie, and `homes` which may be overwritten.

    The `stored` nodes get arrays of their own in any case.
    """
    cut = first_cut(toposort([ref.node for ref in results]), stored)
    while True:
        count = len(cut)
        try:
            if (attempt := _Attempt(caps, leaves, results, cut)).is_sound:
                return attempt.schedule(homes)
        except MustStore:
            if len(cut) == count:
                raise


class _Attempt:
    """One try at a schedule in which the nodes of `cut` are stored, and all others are computed where they are used.

    An attempt that has to add to `cut` is no longer sound. It goes on only to find the other such nodes, which would
    otherwise take an attempt each. An Operand here is some elements of a slot's array, counted from its first.
    """

    def __init__(self, caps: Capabilities, leaves: Sequence[Operand], results: Sequence[Ref], cut: set[Node]) -> None:
        self._caps = caps
        self._arrays = list(leaves)  # By slot.
        self._leaves = [x.at(x.layout._replace(offset=0)) for x in leaves]
        self._levels = [0] * len(leaves)  # By slot: how many kernels must come before.
        self._stored: dict[Node, Operand] = {}
        self._calls: dict[object, list[Operand]] = {}  # The outputs of those that are not fused.
        self._groups: dict[int, list[_Group]] = {}
        self._products: dict[int, Step] = {}  # By the slots of their outputs.
        self._single: list[tuple[int, Step]] = []  # Steps that share with no other, with their levels.

        self._results: list[int] = []
        self._cut, self.is_sound = cut, True

        nodes = toposort([ref.node for ref in results], lambda x: [ref.node for ref in x.inputs if ref.size])
        self._ranks = {node: rank for rank, node in enumerate(nodes)}
        for node in nodes:
            self._storing_what_it_needs(self._add_node, node)
        for ref in results:
            self._storing_what_it_needs(self._add_result, ref)

    def schedule(self, homes: Mapping[int, int]) -> Schedule:
        grouped = [(level, group.step) for level, groups in self._groups.items() for group in groups]
        steps = self._with_epilogues([step for _, step in sorted(self._single + grouped, key=lambda pair: pair[0])])
        update_in_place(steps, self._arrays, self._results, homes)
        last_uses = {slot: step for step in steps for slot in (*step.reads, *step.outputs)}
        for slot in last_uses.keys() - self._results:
            last_uses[slot].frees.append(slot)
        return Schedule(steps, len(self._arrays), self._results)

    def _storing_what_it_needs(self, add: Callable[[T], None], item: T) -> None:
        while True:
            try:
                return add(item)
            except MustStore as needed:
                if self._cut.issuperset(needed.nodes):
                    raise
                nodes, self.is_sound = needed.nodes, False
            for node in sorted(nodes, key=lambda x: self._ranks.get(x, 0)):
                if node not in self._cut:
                    self._cut.add(node)
                    self._storing_what_it_needs(self._add_node, node)

    def _add_node(self, node: Node) -> None:
        if node.primitive is ASSEMBLE:
            self._add_assembly(node)
        elif node.primitive is DRAW and node not in self._cut:
            state = self._in_memory(node.inputs[0])
            self._stored[node] = Operand(state.slot, node.whole.layout.canonical(), node.params.sampler)
        elif node.primitive and not node.is_fusible:
            self._add_call(node)
        elif node in self._cut:
            self._stored[node] = self._add_store(node.whole, node.dtype.compute, is_own=True)

    def _add_result(self, ref: Ref) -> None:
        node, place = ref.node, self._stored.get(ref.node)
        if not (place and place.dtype is node.dtype and ref.is_whole and place.slot not in self._results):
            place = self._add_store(ref, node.dtype)
        self._results.append(place.slot)

    def _with_epilogues(self, steps: list[Step]) -> list[Step]:
        """Move each product that only one elementwise kernel reads into that kernel's place."""
        readers = Counter([*self._results, *(slot for step in steps for slot in step.reads)])
        merged: set[int] = set()
        for at, step in enumerate(steps):
            for slot in step.reads if step.primitive is FUSED and not step.is_update else ():
                if slot in self._products and readers[slot] == 1 and (both := self._merged(slot, step)):
                    steps[at] = both
                    merged.add(id(self._products[slot]))
                    break
        return [step for step in steps if id(step) not in merged]

    def _merged(self, product: int, kernel: Step) -> Step | None:
        if step := with_epilogue(self._caps, self._products[product], self._arrays[product].shape, kernel):
            arrays = [(self._arrays[slot], layout) for slot, layout in step.inputs]
            inputs = [x if layout is None else accessed(x, layout) for x, layout in arrays]
            step.plan = step.primitive.plan(self._caps, inputs, [self._arrays[step.outputs[0]]], step.params)
        return step

    def _new_array(self, shape: Shape, dtype: DType) -> Operand:
        self._levels.append(0)
        self._arrays.append(Operand(len(self._arrays), contiguous(shape).canonical(), dtype, is_whole=True))
        return self._arrays[-1]

    def _level_after(self, slots: Sequence[int]) -> int:
        return 1 + max((self._levels[slot] for slot in slots), default=0)

    def _add_single(self, step: Step, level: int | None = None) -> None:
        level = self._level_after([*step.reads, *step.outputs]) if level is None else level
        for slot in step.outputs:
            self._levels[slot] = level
        self._single.append((level, step))

    def _add_empty(self, array: Operand, level: int) -> None:
        self._add_single(Step(ASSEMBLE, AssembleParams(array.shape, array.dtype), [], [array.slot]), level)

    def _add_call(self, node: Node) -> None:
        assert node.primitive
        if node.call not in self._calls:
            inputs = [(x.slot, None if x.is_whole else x.layout) for x in map(self._in_memory, node.inputs)]
            outputs = self._calls[node.call] = [self._new_array(x.shape, x.dtype) for x in node.outputs()]
            self._add_single(step := Step(node.primitive, node.params, inputs, [x.slot for x in outputs], node.scalars))
            if node.primitive is CONTRACT:
                self._products[outputs[0].slot] = step
        self._stored[node] = self._calls[node.call][node.index]

    def _in_memory(self, ref: Ref) -> Operand:
        node = ref.node
        whole = self._stored.get(node) if node.primitive else self._leaves[node.params]
        if ref.size and whole and whole.dtype is node.dtype and (layout := compose(ref.layout, whole.layout)):
            return whole if layout == whole.layout else whole.at(layout)
        return self._add_store(ref, node.dtype)

    def _add_assembly(self, node: Node) -> None:
        array, steps = self._new_array(node.shape, node.dtype), []
        for ref, layout in zip(node.inputs, node.params.places, strict=True):
            if ref.size:
                source = ref if ref.node.dtype is node.dtype else copy_of(ref, node.dtype, node.dtype.is_half).whole
                steps.append(self._alone(Store(source.canonical(), array.at(layout.canonical()))).step)
        self._add_empty(array, self._level_after(steps[0].reads) - 1 if steps else 0)
        for step in steps:
            step.is_update = True
            self._add_single(step)
        self._stored[node] = array

    def _add_store(self, source: Ref, dtype: DType, is_own: bool = False) -> Operand:
        array = self._new_array(source.layout.shape, dtype)
        if not source.size:
            self._add_empty(array, 0)
            return array
        group = self._alone(Store(source.canonical(), array, is_own))
        self._levels[array.slot] = level = self._level_after(group.step.reads)
        if group.lowered.axes is None and any(self._is_all_of_product(x) for x in group.lowered.inputs):
            self._single.append((level, group.step))  # Shared with other stores, it could be no epilogue.
            return array
        groups = self._groups.setdefault(level, []) if self.is_sound else []
        candidates = (at for at in reversed(range(len(groups))) if _may_share(groups[at].lowered, group.lowered))
        for at in itertools.islice(candidates, _MAX_TRIES):
            if joined := self._together(groups[at].stores + group.stores):
                groups[at] = joined
                break
        else:
            groups.append(group)
        return array

    def _is_all_of_product(self, x: Operand) -> bool:
        return x.slot in self._products and math.prod(x.shape) == math.prod(self._arrays[x.slot].shape)

    def _alone(self, store: Store) -> _Group:
        lowered = lower([store], self._stored, self._leaves)
        try:
            return _Group([store], lowered, self._kernel_step(lowered))
        except DoesNotFit:
            rewrites.for_long_rows(lowered.reductions)
            others = [node for node in lowered.reductions if not (store.is_own and node is store.source.node)]
            raise MustStore(*others or [store.source.node.inputs[0].node]) from None

    def _together(self, stores: list[Store]) -> _Group | None:
        try:
            lowered = lower(stores, self._stored, self._leaves)
            return _Group(stores, lowered, self._kernel_step(lowered))
        except (MustStore, DoesNotFit):
            return None

    def _kernel_step(self, lowered: Lowered) -> Step:
        """The step of one kernel. It raises DoesNotFit if the device cannot run that, and compiles nothing yet."""
        reads, writes = (list(dict.fromkeys(x.slot for x in some)) for some in (lowered.inputs, lowered.outputs))
        accesses = [Access([*reads, *writes].index(x.slot), x.layout) for x in (*lowered.inputs, *lowered.outputs)]
        inputs, outputs = ([self._arrays[slot] for slot in slots] for slots in (reads, writes))
        along = "" if lowered.axes is None else f", with rows along the axes {lowered.axes}"
        description = f"{', '.join(lowered.names) or 'copy'} over {lowered.shape}{along}"
        specs = [Spec(x.shape, x.dtype) for x in outputs]
        name = "_".join(["fused", *list(dict.fromkeys(lowered.names))[:_OPS_IN_A_NAME]])
        params = FusedParams(lowered.function, accesses, specs, lowered.accumulators, lowered.axes, description, name)
        plan = FUSED.plan(self._caps, inputs, outputs, params)
        return Step(FUSED, params, [(slot, None) for slot in reads], writes, lowered.packings, plan=plan)


def _may_share(first: Lowered, second: Lowered) -> bool:
    if first.shape != second.shape or first.axes == second.axes:
        return first.shape == second.shape
    # Elementwise results are written quickly along rows, but not down columns.
    axes = first.axes or second.axes or ()
    return None in (first.axes, second.axes) and len(first.shape) - 1 in axes

"""Merging a run of plain calls, by the planner of `fuse`, into kernels that give the same bits in the same arrays."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import cast

from .. import _table
from .._base.dtypes import DType
from .._base.errors import KrnlError
from .._base.layout import Layout, contiguous
from .._core.prepared import Prepared
from .._core.registry import provides
from .._core.runs import Merged, Run
from .._launch.executor import Executable, Executor, sizes_of
from .._launch.plan import KernelPlan, Operand
from .._launch.planners.rows import DoesNotFit
from .._primitives.assemble import ASSEMBLE, AssembleParams
from .._primitives.map import MAP, map_params
from .._primitives.reduce import REDUCE
from .graph import Node, Ref, copy_of, toposort
from .scheduling import planner, schedule
from .scheduling.fused_kernel import FUSED
from .scheduling.lowering import MustStore

_MAX_SCRATCH = 8  # Times the run's largest array. Plain calls would have used the same few blocks again and again.


@provides("merge")
def merge(executor: Executor, run: Run) -> Merged | None:
    """Plan and compile a run. None means that it is better left as it is."""
    try:
        for joins_reductions in (True, False):
            draft = _Draft(_Graph(run, joins_reductions), executor)
            if draft.adds_in_order():
                return draft.linked() if draft.writes_are_safe() and draft.is_a_gain() else None
    except (KrnlError, MustStore, DoesNotFit):  # The calls run as they are, so nothing is lost.
        pass
    return None


class _Graph:
    """A run's nodes. An array is known by its place, the first of the run's operands that has its name."""

    def __init__(self, run: Run, joins_reductions: bool) -> None:
        self.run = run
        self.leaves: list[Operand] = []
        self.leaf_places: list[int] = []
        self.stored: set[Node] = set()
        self.results: dict[Node, int | None] = {}  # Each with the array that must have it, if one must.
        self.reductions: dict[int, Node] = {}  # By call, those that may join a kernel.
        self.apart: list[tuple[int, Node, int | None]] = []  # The others: the call, its input, and its array.
        self._values: dict[tuple[int, DType], Node] = {}  # What each array holds now.
        self._seen: set[tuple[object, ...]] = set()
        self._unread: set[Node] = set()

        written: dict[int, tuple[Node, Operand]] = {}
        wiring = iter(run.wiring)
        for number, kind in enumerate(run.kinds):
            (*inputs, output), (*places, place) = kind.operands, [next(wiring) for _ in kind.operands]
            for _ in kind.plan.temporaries:
                next(wiring)
            refs = list(map(self._read, places, inputs))
            target = None if run.is_dropped[number] else place
            if kind.primitive is not REDUCE:
                node = self._values[place, output.dtype] = self._elementwise(number, kind, refs)
                self._unread.add(node)
                self.results[node] = None
                written |= {} if target is None else {target: (node, output)}
            elif joins_reductions:
                node = self.reductions[number] = self._node(number, kind, output, refs)
                self.results[node] = target
            else:
                self.apart.append((number, refs[0].node, target))
        # A value that no call reads is stored even if it was dropped or overwritten, so that no work is skipped.
        needed = {*self._unread, *self.reductions.values(), *(node for _, node, _ in self.apart)}
        self.results = {node: place for node, place in self.results.items() if node in needed}
        for place, (node, output) in written.items():
            if not output.is_whole:
                self.results.pop(node, None)
            self.results[node if output.is_whole else _placed(node, output.layout)] = place

    def _read(self, place: int, operand: Operand) -> Ref:
        if (place, operand.dtype) not in self._values:
            leaf = operand._replace(slot=len(self.leaves), layout=operand.layout.unbroadcast().canonical())
            self._values[place, operand.dtype] = Node(leaf.shape, leaf.dtype, None, leaf.slot)
            self.leaves.append(leaf)
            self.leaf_places.append(place)
        node = self._values[place, operand.dtype]
        self._unread.discard(node)
        layout = contiguous(operand.shape) if operand.is_whole else node.whole.layout.broadcast_to(operand.shape)
        return Ref(node, layout.canonical())

    def _elementwise(self, number: int, kind: Prepared, refs: Sequence[Ref]) -> Node:
        output = kind.operands[-1]
        for node, _ in refs:
            if node.primitive and math.prod(node.shape) < math.prod(output.shape):
                self.stored.add(node)  # Or else it would be computed again for each element that it spreads to.
        refs = [ref.broadcast_to(output.shape) for ref in refs]
        node = self._node(number, kind, output, refs)
        # Between plain calls a half is in memory, so it rounds after each.
        if node.dtype.is_half:
            node = copy_of(node.whole, node.dtype, rounds=True)
        return node if node.dtype is output.dtype else copy_of(node.whole, output.dtype, output.dtype.is_half)

    def _node(self, number: int, kind: Prepared, output: Operand, refs: list[Ref]) -> Node:
        """A call's node, whose one scalar is the call's number."""
        call = (kind.primitive, kind.params, *refs)
        if refs and call in self._seen and kind.primitive in (MAP, REDUCE):
            refs = [_disguised(refs[0]), *refs[1:]]
        self._seen.add(call)
        dtype = kind.primitive.infer(kind.operands[:-1], kind.params)[0].dtype
        return Node(output.shape, dtype, kind.primitive, kind.params, tuple(refs), (number,))


def _disguised(ref: Ref) -> Ref:
    """The same values, as `where(False, 0, x)`. A compiler cannot know that, so it keeps equal calls apart."""
    where = _table.builtin()["where"]
    params = map_params(where, where.loop_in(dtype := ref.node.dtype), where.input_names[:2])
    zeros = MAP.pack(params, (False, 0))
    return Ref(Node(ref.layout.shape, dtype, MAP, params, (ref,), (zeros,)), contiguous(ref.layout.shape).canonical())


def _placed(node: Node, layout: Layout) -> Node:
    """A write to a view. The array is longer than the view reaches, so that no kernel takes the view for all of it."""
    params = AssembleParams((layout.extent[1] + 2,), node.dtype, (layout,))
    return Node(params.shape, node.dtype, ASSEMBLE, params, (node.whole,))


class _Draft:
    """A graph's schedule, with each slot given a place among the run's operands or the scratch arrays."""

    def __init__(self, graph: _Graph, executor: Executor) -> None:
        self._graph, self._executor, self._kinds = graph, executor, graph.run.kinds
        planned = planner.plan(executor.caps, graph.leaves, [node.whole for node in graph.results], {}, graph.stored)
        self._steps = [step for step in planned.steps if step.primitive is FUSED]
        self._slots = dict(zip(graph.results, planned.results, strict=True))
        self._scratch: list[int] = []
        self._places = dict(enumerate(graph.leaf_places))
        self._places |= {self._slots[node]: place for node, place in graph.results.items() if place is not None}
        self._slot_count = planned.slot_count
        for step in self._steps:
            for slot, spec in zip(step.outputs, step.params.outputs, strict=True):
                if slot not in self._places:
                    self._places[slot] = self._new_scratch(math.prod(spec.shape) * spec.dtype.size)

    def adds_in_order(self) -> bool:
        """Whether each reduction that has joined a kernel adds as it would by itself."""
        for number, node in self._graph.reductions.items():
            step = next(step for step in self._steps if self._slots[node] in step.outputs)
            is_exact = not (node.params.input_cast.is_float or node.dtype.is_float)
            if not is_exact and _plan_of(step).summation_order != self._kinds[number].plan.summation_order:
                return False
        return True

    def writes_are_safe(self) -> bool:
        """Whether an array that is written in place is read only before that, or for the element being written."""
        for at, step in enumerate(self._steps):
            for written, layout in _accesses(step, of_outputs=True):
                for later in self._steps[at:]:
                    for read, other in _accesses(later, of_outputs=False):
                        is_old = read < len(self._graph.leaves) and self._places[read] == self._places[written]
                        if is_old and not (later is step and self._is_update(step, read, other, written, layout)):
                            return False
        return True

    def is_a_gain(self) -> bool:
        largest = max(x.nbytes for kind in self._kinds for x in kind.operands)
        is_shorter = len(self._steps) + len(self._graph.apart) < len(self._kinds)
        return is_shorter and sum(self._scratch) <= _MAX_SCRATCH * largest

    def linked(self) -> Merged:
        slots = [self._places.get(slot, 0) for slot in range(self._slot_count)]
        steps = []
        for step in self._steps:
            reads, writes = ([(slot, self._bytes(slots[slot])) for slot in x] for x in (step.reads, step.outputs))
            with self._executor.engine.background_lock:
                executable = self._executor.link(_plan_of(step), reads, writes)
            steps.append((executable, self._with_temporaries(executable, slots), _scalars_of(step)))
        for number, source, place in self._graph.apart:
            kind = self._kinds[number]
            assert kind.executable
            own = [self._places[self._slots[source]], self._new_scratch(kind.new[0][2]) if place is None else place]
            steps.append((kind.executable, self._with_temporaries(kind.executable, own), [number]))
        return Merged.of(self._graph.run, steps, self._scratch)

    def _is_update(self, step: schedule.Step, read: int, read_at: Layout, written: int, written_at: Layout) -> bool:
        """Whether each element is stored where it was loaded, and after that, since its value needs the load."""
        read_at = read_at.shifted(self._graph.leaves[read].layout.offset)
        node = next(node for node, slot in self._slots.items() if slot == written)
        needs_load = any(x.primitive is None and x.params == read for x in toposort([node]))
        return step.params.axes is None and needs_load and read_at.canonical() == written_at.canonical()

    def _with_temporaries(self, executable: Executable, slots: Sequence[int]) -> list[int]:
        return [*slots, *map(self._new_scratch, executable.temporaries)]

    def _bytes(self, place: int) -> int:
        """How far the array in a place reaches."""
        sizes = [x for kind in self._kinds for x in (*(n for _, n in sizes_of(kind.operands)), *kind.plan.temporaries)]
        return [*sizes, *self._scratch][place]

    def _new_scratch(self, size: int) -> int:
        self._scratch.append(size)
        return len(self._graph.run.wiring) + len(self._scratch) - 1


def _plan_of(step: schedule.Step) -> KernelPlan:
    assert step.plan is not None
    return step.plan


def _scalars_of(step: schedule.Step) -> list[int | bytes]:
    """Those of each node in a fused kernel: a call's number, or constants."""
    return [cast("schedule.Packing", packing).scalars[0] for packing in step.scalars]


def _accesses(step: schedule.Step, of_outputs: bool) -> Iterator[tuple[int, Layout]]:
    """The slots that a kernel writes or reads, each with the elements."""
    slots = [*(slot for slot, _ in step.inputs), *step.outputs]
    return ((slots[at], layout) for at, layout in step.params.accesses if (at >= len(step.inputs)) == of_outputs)

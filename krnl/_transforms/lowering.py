"""From the nodes that one kernel computes to its ScalarFunction."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from .._base.dtypes import DType
from .._base.layout import Layout, Shape, compose, contiguous
from .._base.tracing import TracedNumber, value_of
from .._codegen.elementwise import inlined, op_function
from .._codegen.function import ScalarFunction, Value
from .._codegen.program import Accumulator
from .._codegen.reductions import MAX_STATE_WORDS, Use, accumulate, parameter_dtypes
from .._launch import parameters
from .._primitives import reduce
from .._table import shaders
from .._table.op import Loop, Op, Reduction
from .graph import Apply, Constant, Copy, Leaf, Node, Numbers, Reduce, Ref, toposort

_MAX_COPIES = 4  # Of a node that is seen through several views. Repeated stencils would multiply them without end.
MAX_WORK = 640  # In statements. Drivers take ever longer over larger kernels, and memory is no longer their limit.
_APPROXIMATION_WORK = 32  # A call of exp or sin is one statement here, but drivers inline it.

Packer: TypeAlias = Callable[[Numbers], bytes]


class MustStore(Exception):
    """These nodes cannot be computed where they are used, so they need arrays of their own."""

    def __init__(self, *nodes: Node) -> None:
        self.nodes = nodes


class Place(NamedTuple):
    """Elements of one of a schedule's arrays."""

    slot: int
    layout: Layout
    dtype: DType


class Store(NamedTuple):
    source: Ref
    target: Place
    is_own: bool = False  # The target is the source's own array, so the source must be computed and not read.


@dataclass
class Lowered:
    """All layouts have `shape`. Rows lie along `axes`, if it folds."""

    shape: Shape
    axes: tuple[int, ...] | None
    function: ScalarFunction = field(default_factory=ScalarFunction)
    inputs: dict[Place, Value] = field(default_factory=dict)
    outputs: list[Place] = field(default_factory=list)
    packers: list[bytes | Packer] = field(default_factory=list)  # They give the function's parameters, in order.
    accumulators: list[Accumulator] = field(default_factory=list)
    reductions: list[Reduce] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def lower(stores: Sequence[Store], stored: Mapping[Node, Place], leaves: Sequence[Place]) -> Lowered:
    """One kernel for all of `stores`, which reads the `stored` nodes and computes all others."""
    traversal = _Traversal(stored, leaves, {store.source.node for store in stores if store.is_own})
    nodes = toposort([store.source.node for store in stores], traversal.inputs)
    reductions = [node for node in nodes if isinstance(node, Reduce) and traversal.folds(node)]
    if reductions:
        last = reductions[-1]
        kernel = Lowered(last.inputs[0].layout.shape, last.axes)
        stores = [_along_rows(store, last) for store in stores]
    else:
        kernel = Lowered(stores[0].source.layout.shape, None)
    try:
        uses = traversal.uses([store.source for store in stores], kernel)
    except MustStore as needed:
        # A node that is being stored already fails only because it was laid along the rows.
        raise MustStore(*reductions) if traversal.own.issuperset(needed.nodes) else needed from None
    values = _Emitter(kernel, traversal).emit(uses)
    results = [_stored_as(kernel.function, values[store.source], store.target.dtype) for store in stores]
    kernel.function.returning(*results)
    kernel.outputs = [store.target for store in stores]
    return kernel


@functools.lru_cache(maxsize=1024)
def work_of(op: Op, loop: Loop) -> int:
    function = op_function(op, loop)
    approximations = sum("/fits/".join(file.rsplit("/", 1)) in shaders.library().files for file in function.includes)
    return len(function.statements) + _APPROXIMATION_WORK * approximations


def _along_rows(store: Store, reduction: Reduce) -> Store:
    """The store over the reduction's input: as it is, or else repeated along each row."""
    shape = reduction.inputs[0].layout.shape
    if store.source.layout.shape == shape:
        return store
    if math.prod(store.source.layout.shape) == math.prod(reduction.shape):
        rows = contiguous(reduction.shape).broadcast_to(shape)
        source, target = compose(rows, store.source.layout), compose(rows, store.target.layout)
        if source and target:
            return store._replace(source=Ref(store.source.node, source), target=store.target._replace(layout=target))
    raise MustStore(reduction)


def _stored_as(function: ScalarFunction, value: Value, dtype: DType) -> Value:
    """A half that goes into a temporary stays the f32 that it is held in."""
    return value.standing_for(dtype) if value.dtype.compute is dtype else value


@dataclass
class _Traversal:
    stored: Mapping[Node, Place]
    leaves: Sequence[Place]
    own: set[Node]

    def place(self, node: Node) -> Place | None:
        """Where the kernel reads the node, if it does."""
        if node in self.stored and node not in self.own:
            return self.stored[node]
        return self.leaves[node.slot] if isinstance(node, Leaf) else None

    def inputs(self, node: Node) -> list[Node]:
        return [] if self.place(node) else [ref.node for ref in node.inputs]

    def folds(self, node: Node) -> bool:
        return isinstance(node, Reduce) and not self.place(node)

    def uses(self, roots: Sequence[Ref], kernel: Lowered) -> dict[Ref, list[Ref]]:
        """Each way in which the kernel sees a node, with the ways in which it then sees its inputs; inputs first."""
        nodes = toposort([root.node for root in roots], self.inputs)
        seen: dict[Node, dict[Layout, list[Ref]]] = {node: {} for node in nodes}
        for root in roots:
            seen[root.node][root.layout] = []
        for node in reversed(nodes):
            if len(seen[node]) > _MAX_COPIES and self.inputs(node):
                raise MustStore(node)
            for layout, inputs in seen[node].items():
                inputs += self._inputs_at(node, layout, kernel)
                for ref in inputs:
                    seen[ref.node].setdefault(ref.layout, [])
        return {Ref(node, layout): inputs for node in nodes for layout, inputs in seen[node].items()}

    def _inputs_at(self, node: Node, layout: Layout, kernel: Lowered) -> list[Ref]:
        if self.place(node):
            return []
        if isinstance(node, Reduce):
            is_alike = (node.inputs[0].layout.shape, node.axes) == (kernel.shape, kernel.axes)
            if not is_alike or layout != contiguous(node.shape).broadcast_to(kernel.shape).canonical():
                raise MustStore(node)
            return list(node.inputs)
        layouts = [compose(layout, ref.layout) for ref in node.inputs]
        if None in layouts:
            raise MustStore(node)
        return [Ref(ref.node, x) for ref, x in zip(node.inputs, layouts, strict=True) if x]


class _Emitter:
    def __init__(self, kernel: Lowered, traversal: _Traversal) -> None:
        self._kernel, self._function, self._traversal = kernel, kernel.function, traversal
        self._parameters: dict[Node, list[Value]] = {}
        self._work = 0

    def emit(self, uses: Mapping[Ref, list[Ref]]) -> dict[Ref, Value]:
        """Reductions that need equally many others before them share a pass."""
        depths: dict[Ref, int] = {}
        for ref, inputs in uses.items():
            depths[ref] = max((depths[x] for x in inputs), default=0) + self._traversal.folds(ref.node)

        def turn(ref: Ref) -> tuple[int, bool]:
            return depths[ref], not self._traversal.folds(ref.node)

        values: dict[Ref, Value] = {}
        for (_, is_plain), group in itertools.groupby(sorted(uses, key=turn), turn):
            refs = list(group)
            if is_plain:
                for ref in refs:
                    values[ref] = self._value(ref, [values[x] for x in uses[ref]])
                    is_large = max(self._work, len(self._function.statements)) > MAX_WORK
                    if is_large and ref.node not in self._traversal.own and uses[ref]:
                        raise MustStore(ref.node)
            else:
                values.update(zip(refs, self._reduce([(x.node, values[uses[x][0]]) for x in refs]), strict=True))  # type: ignore[misc]
        return values

    def _value(self, ref: Ref, inputs: Sequence[Value]) -> Value:
        function, node = self._function, ref.node
        if whole := self._traversal.place(node):
            if (layout := compose(ref.layout, whole.layout)) is None:
                raise MustStore(node)
            place = whole._replace(layout=layout)
            if place not in self._kernel.inputs:
                self._kernel.inputs[place] = function.input("x", place.dtype)
            return self._kernel.inputs[place].standing_for(node.dtype)
        if isinstance(node, Constant):
            (value,) = self._declare(node, [node.dtype], functools.partial(_pack_constant, node.bits, node.dtype), [])
            return value
        if isinstance(node, Copy):
            if node.rounds:
                return function.cast(inputs[0], node.dtype)
            is_held = inputs[0].dtype is node.dtype.compute
            return inputs[0].standing_for(node.dtype) if is_held else function.convert(inputs[0], node.dtype)
        assert isinstance(node, Apply)
        return self._apply(node, inputs)

    def _apply(self, node: Apply, inputs: Sequence[Value]) -> Value:
        op, loop, values = node.op, node.loop, node.values
        scalars = {name: x.value for name, x in zip(op.input_names, node.operands, strict=True) if x}

        def pack(numbers: Numbers) -> bytes:
            given = {name: value_of(value, numbers) for name, value in scalars.items()}
            return parameters.for_kernel(op, loop, given, [value_of(value, numbers) for value in values])

        dtypes = [dtype for dtype, x in zip(loop.inputs, node.operands, strict=True) if x]
        dtypes += [parameter.dtype or loop.dtype.compute for parameter in op.parameters]
        declared, arrays = iter(self._declare(node, dtypes, pack, [*scalars.values(), *values])), iter(inputs)
        operands = [
            next(declared) if x else self._function.convert(next(arrays), dtype)
            for x, dtype in zip(node.operands, loop.inputs, strict=True)
        ]
        self._kernel.names.append(op.name)
        self._work += work_of(op, loop)
        return inlined(self._function, op, loop, operands, list(declared))

    def _reduce(self, reductions: Sequence[tuple[Reduce, Value]]) -> list[Value]:
        function, uses = self._function, []
        for node, x in reductions:
            dtype, count = (
                node.op.loop([node.input_cast]).dtype,
                math.prod(self._kernel.shape[axis] for axis in node.axes),
            )
            pack = functools.partial(_pack_reduction, node.op, node.input_cast, node.values, count)
            declared = self._declare(node, list(parameter_dtypes(node.op, dtype).values()), pack, node.values)
            uses.append(Use(node.op, function.convert(function.convert(x, node.input_cast), dtype), declared))
            self._kernel.names.append(node.op.name)
        accumulator, results = accumulate(function, uses)
        if accumulator.item.dtype.size > 4 * MAX_STATE_WORDS:
            raise MustStore(*(node for node, _ in reductions))
        self._kernel.accumulators.append(accumulator)
        self._kernel.reductions += [node for node, _ in reductions]
        return [function.convert(result, node.dtype) for result, (node, _) in zip(results, reductions, strict=True)]

    def _declare(self, node: Node, dtypes: Sequence[DType], pack: Packer, numbers: Sequence[object]) -> list[Value]:
        """Scalars are parameters even if they are constant, so that the GLSL depends on no size or value."""
        if node not in self._parameters:
            self._parameters[node] = [self._function.parameter("value", dtype) for dtype in dtypes]
            is_fixed = not isinstance(node, Constant) and not any(isinstance(x, TracedNumber) for x in numbers)
            self._kernel.packers.append(pack(()) if is_fixed else pack)
        return self._parameters[node]


def _pack_constant(bits: Callable[[Numbers], int], dtype: DType, numbers: Numbers) -> bytes:
    return parameters.words(bits(numbers), dtype)


def _pack_reduction(op: Reduction, input_cast: DType, values: Sequence[object], count: int, numbers: Numbers) -> bytes:
    return reduce.packed_parameters(op, input_cast, [value_of(value, numbers) for value in values], count)

"""From the nodes that one kernel computes to its ScalarFunction."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._base.dtypes import DType
from ..._base.layout import Layout, Shape, compose, contiguous
from ..._codegen.elementwise import inlined, op_function
from ..._codegen.function import ScalarFunction, Value
from ..._codegen.program import Accumulator
from ..._codegen.reductions import MAX_STATE_WORDS, Use, accumulate, parameter_dtypes
from ..._codegen.samplers import DRAW_WORK, Sampler
from ..._launch.plan import Operand
from ..._primitives.copy import COPY
from ..._primitives.fill import FILL
from ..._primitives.map import MAP, MapParams
from ..._primitives.reduce import REDUCE
from ..._table import shaders
from ..graph import Node, Ref, toposort
from .schedule import Packing

_MAX_COPIES = 4  # Of a node that is seen through several views. Repeated stencils would multiply them without end.
MAX_WORK = 640  # In statements. Drivers take ever longer over larger kernels, and memory is no longer their limit.
_APPROXIMATION_WORK = 32  # A call of exp or sin is one statement here, but drivers inline it.


class MustStore(Exception):
    """These nodes cannot be computed where they are used, so they need arrays of their own."""

    def __init__(self, *nodes: Node) -> None:
        self.nodes = nodes


class Store(NamedTuple):
    source: Ref
    target: Operand
    is_own: bool = False  # The target is the source's own array, so the source must be computed and not read.


@dataclass
class Lowered:
    """All layouts have `shape`. Rows lie along `axes`, if it reduces."""

    shape: Shape
    axes: tuple[int, ...] | None
    function: ScalarFunction = field(default_factory=ScalarFunction)
    inputs: dict[Operand, Value] = field(default_factory=dict)
    outputs: list[Operand] = field(default_factory=list)
    packings: list[Packing] = field(default_factory=list)  # They give the function's parameters, in order.
    accumulators: list[Accumulator] = field(default_factory=list)
    reductions: list[Node] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def lower(stores: Sequence[Store], stored: Mapping[Node, Operand], leaves: Sequence[Operand]) -> Lowered:
    """One kernel for all of `stores`, which reads the `stored` nodes and computes all others."""
    traversal = _Traversal(stored, leaves, {store.source.node for store in stores if store.is_own})
    nodes = toposort([store.source.node for store in stores], traversal.inputs)
    reductions = [node for node in nodes if traversal.reduces(node)]
    if reductions:
        last = reductions[-1]
        kernel = Lowered(last.inputs[0].layout.shape, last.params.axes)
        stores = [_along_rows(store, last) for store in stores]
    else:
        kernel = Lowered(stores[0].source.layout.shape, None)
    try:
        uses = traversal.uses([store.source for store in stores], kernel)
    except MustStore as needed:
        # A node that is being stored already fails only because it was laid along the rows.
        raise MustStore(*reductions) if traversal.own.issuperset(needed.nodes) else needed from None
    values = _Emitter(kernel, traversal).emit(uses)
    results = [_stored_as(values[store.source], store.target.dtype) for store in stores]
    kernel.function.returning(*results)
    kernel.outputs = [store.target for store in stores]
    return kernel


@functools.lru_cache(maxsize=1024)
def work_of(params: MapParams) -> int:
    function = op_function(params.op, params.loop)
    approximations = sum("/fits/".join(file.rsplit("/", 1)) in shaders.library().files for file in function.includes)
    return len(function.statements) + _APPROXIMATION_WORK * approximations


def _along_rows(store: Store, reduction: Node) -> Store:
    """The store over the reduction's input: as it is, or else repeated along each row."""
    shape = reduction.inputs[0].layout.shape
    if store.source.layout.shape == shape:
        return store
    if math.prod(store.source.layout.shape) == math.prod(reduction.shape):
        rows = contiguous(reduction.shape).broadcast_to(shape)
        source, target = compose(rows, store.source.layout), compose(rows, store.target.layout)
        if source and target:
            return store._replace(source=Ref(store.source.node, source), target=store.target.at(target))
    raise MustStore(reduction)


def _stored_as(value: Value, dtype: DType) -> Value:
    """A half that goes into a temporary stays the f32 that it is held in."""
    return value.standing_for(dtype) if value.dtype.compute is dtype else value


@dataclass
class _Traversal:
    stored: Mapping[Node, Operand]
    leaves: Sequence[Operand]
    own: set[Node]

    def place(self, node: Node) -> Operand | None:
        """Where the kernel reads the node, if it does."""
        if node in self.stored and node not in self.own:
            return self.stored[node]
        return None if node.primitive else self.leaves[node.params]

    def inputs(self, node: Node) -> list[Node]:
        return [] if self.place(node) else [ref.node for ref in node.inputs]

    def reduces(self, node: Node) -> bool:
        return node.primitive is REDUCE and not self.place(node)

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
        if node.primitive is REDUCE:
            is_alike = (node.inputs[0].layout.shape, node.params.axes) == (kernel.shape, kernel.axes)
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
            depths[ref] = max((depths[x] for x in inputs), default=0) + self._traversal.reduces(ref.node)

        def stage(ref: Ref) -> tuple[int, bool]:
            return depths[ref], not self._traversal.reduces(ref.node)

        values: dict[Ref, Value] = {}
        for (_, is_plain), group in itertools.groupby(sorted(uses, key=stage), stage):
            refs = list(group)
            if is_plain:
                for ref in refs:
                    values[ref] = self._value(ref, [values[x] for x in uses[ref]])
                    is_large = max(self._work, len(self._function.statements)) > MAX_WORK
                    if is_large and ref.node not in self._traversal.own and uses[ref]:
                        raise MustStore(ref.node)
            else:
                values.update(zip(refs, self._reduce([(x.node, values[uses[x][0]]) for x in refs]), strict=True))
        return values

    def _value(self, ref: Ref, inputs: Sequence[Value]) -> Value:
        function, node = self._function, ref.node
        if whole := self._traversal.place(node):
            if (layout := compose(ref.layout, whole.layout)) is None:
                raise MustStore(node)
            place = whole.at(layout)
            if place not in self._kernel.inputs:
                if isinstance(place.dtype, Sampler):
                    self._note_draw(node, layout)
                self._kernel.inputs[place] = function.input("x", place.dtype)
            return self._kernel.inputs[place].standing_for(node.dtype)
        if node.primitive is MAP:
            return self._map(node, inputs)
        if node.primitive is FILL:
            return self._declare(node, [node.dtype])[0]
        if node.primitive is COPY and node.params.rounds:
            return function.cast(inputs[0], node.dtype)
        is_held = inputs[0].dtype is node.dtype.compute
        return inputs[0].standing_for(node.dtype) if is_held else function.convert(inputs[0], node.dtype)

    def _note_draw(self, node: Node, layout: Layout) -> None:
        if layout.may_repeat_elements:  # Reading an element again costs less than drawing it again.
            raise MustStore(node)
        self._kernel.names.append("draw")
        self._work += DRAW_WORK

    def _map(self, node: Node, inputs: Sequence[Value]) -> Value:
        params: MapParams = node.params
        op, loop = params.op, params.loop
        typed = [(name in params.scalar_names, dtype) for name, dtype in zip(op.input_names, loop.inputs, strict=True)]
        dtypes = [dtype for is_scalar, dtype in typed if is_scalar]
        dtypes += [parameter.dtype or loop.dtype.parameter for parameter in op.parameters]
        declared, arrays = iter(self._declare(node, dtypes)), iter(inputs)
        operands = [next(declared) if is_scalar else self._function.convert(next(arrays), x) for is_scalar, x in typed]
        self._kernel.names.append(op.name)
        self._work += work_of(params)
        return inlined(self._function, op, loop, operands, list(declared))

    def _reduce(self, reductions: Sequence[tuple[Node, Value]]) -> list[Value]:
        function, uses = self._function, []
        for node, x in reductions:
            op, input_cast = node.params.op, node.params.input_cast
            dtype = op.loop([input_cast]).dtype
            declared = self._declare(node, list(parameter_dtypes(op, dtype).values()))
            uses.append(Use(op, function.convert(function.convert(x, input_cast), dtype), declared))
            self._kernel.names.append(op.name)
        accumulator, results = accumulate(function, uses)
        if accumulator.item.dtype.size > 4 * MAX_STATE_WORDS:
            raise MustStore(*(node for node, _ in reductions))
        self._kernel.accumulators.append(accumulator)
        self._kernel.reductions += [node for node, _ in reductions]
        return [function.convert(result, node.dtype) for result, (node, _) in zip(results, reductions, strict=True)]

    def _declare(self, node: Node, dtypes: Sequence[DType]) -> list[Value]:
        """The parameters for a node's scalars. Even constants are, so that the GLSL depends on no size or value."""
        if node not in self._parameters:
            self._parameters[node] = [self._function.parameter("value", dtype) for dtype in dtypes]
            if dtypes and node.primitive:
                self._kernel.packings.append(Packing(node.primitive, node.params, node.scalars))
        return self._parameters[node]

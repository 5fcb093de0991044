"""Trace: records the calls of krnl/_ops as a graph. Views need no recording, as they only change layouts."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn, TypeVar, cast

from .._base import host
from .._base.dtypes import DType
from .._base.layout import Layout, Shape, contiguous, decompose
from .._base.tracing import example_of, identity_of, value_of
from .._codegen.elementwise import result_dtype
from .._core.array import Array, asarray
from .._core.device import Device
from .._core.view import View
from .._launch.plan import result_shape
from .._primitives import copy as copying
from .._primitives import map as elementwise
from .._primitives import reduce
from .._primitives.map import Operand, Scalar
from .._runtime.pool import Storage
from .._table.op import Op, Reduction
from .graph import Apply, Assemble, Constant, Copy, Leaf, Node, Numbers, Opaque, Reduce, Ref

N = TypeVar("N", bound=Node)


class Symbol:
    """Stands in for a Storage. Writing to a traced array gives it a new node, which all its views then see.

    A traced argument has the strides of the real one, since they decide whether a reshape is a view or a copy.
    `base` is then where the node's elements lie.
    """

    def __init__(self, trace: Trace, node: Node, base: Layout | None = None) -> None:
        self.trace, self.node, self.base = trace, node, base
        self.is_written = False

    @property
    def blocks(self) -> NoReturn:
        raise TypeError(
            "a traced array has no values, so Python cannot read it or branch on it, and it cannot outlive its "
            "function; use krnl.where, or return it"
        )


class Trace:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.leaves: list[View] = []
        self._known: dict[Hashable, Any] = {}
        self._read: set[Node] = set()

    def argument(self, view: View) -> View:
        """A traced array that stands for `view`, and for what takes its place in later calls."""
        traced = self.like(view, self._leaf(view.with_layout(view.layout.unbroadcast())))
        traced.is_writeable = view.is_writeable
        return traced

    def like(self, model: View, node: Node) -> View:
        """A new traced array with the strides of `model`. The node has its elements, less those that it repeats."""
        if model.layout.is_contiguous:
            return self.view(Ref(node, contiguous(model.shape)))
        layout = model.layout._replace(offset=model.layout.offset - model.layout.extent[0])
        symbol = Symbol(self, node, layout.unbroadcast())
        return View(self.device, cast(Storage, symbol), node.dtype, model.shape).with_layout(layout)

    def view(self, ref: Ref) -> View:
        """A new traced array with the values of `ref`."""
        node = as_node(ref)
        return View(self.device, cast(Storage, Symbol(self, node)), node.dtype, node.shape)

    def ref(self, view: View) -> Ref:
        """The present values of a view."""
        ref = self._located(view)
        self._read.add(ref.node)
        return ref

    def _located(self, view: View) -> Ref:
        symbol: object = view.storage
        if not isinstance(symbol, Symbol):
            return self._intern((symbol, view.layout, view.dtype), lambda: self._leaf(view)).whole
        if symbol.trace is not self:
            return symbol.blocks
        if symbol.base is not None:
            if view.dtype is symbol.node.dtype and not view.size:
                return Ref(symbol.node, contiguous(view.shape))
            if view.dtype is symbol.node.dtype and (layout := decompose(view.layout, symbol.base)):
                return Ref(symbol.node, layout)
            # Strides cannot follow this view, so the elements are laid out as they are in memory.
            whole, span = symbol.node.whole, (symbol.base.extent[1] + 1,)
            symbol.node, symbol.base = Assemble(span, whole.node.dtype, (whole,), (symbol.base,)), None
        node = symbol.node
        if view.dtype is not node.dtype:
            node = self._intern((node, view.dtype), lambda: _reinterpreted(symbol.node, view.dtype))
        return Ref(node, view.layout.canonical())

    def array(self, data: Any) -> Array:
        return asarray(data, device=self.device)

    # ---- In place of the functions of krnl/_ops

    def empty(self, shape: Shape, dtype: DType) -> View:
        return self.view(Assemble(shape, dtype, (), ()).whole)

    def fill(self, out: View, bits: int) -> None:
        self.assign(out, self.view(Constant((), out.dtype, (), lambda numbers: bits).whole))

    def full(self, shape: Shape, number: Any, dtype: DType) -> View:
        return self.view(Constant(shape, dtype, (), lambda x: host.element_bits(value_of(number, x), dtype)).whole)

    def copy(self, source: View, dtype: DType | None, shape: Shape) -> View:
        ref, target = self._broadcast(source, shape), dtype or source.dtype
        rounds = dtype is not None and dtype.is_half
        return self.view(self._intern((ref, target, rounds), lambda: Copy(shape, target, (ref,), rounds)).whole)

    def assign(self, out: View, source: View) -> None:
        symbol: object = out.storage
        if not isinstance(symbol, Symbol):
            raise ValueError("a traced function may write only to its arguments and to arrays that it computed")
        value = self.ref(self.copy(source, None if source.dtype is out.dtype else out.dtype, out.shape))
        (old, place), symbol.is_written = self._located(out), True
        if place.is_contiguous and out.size == math.prod(old.shape):
            new = as_node(Ref(value.node, contiguous(old.shape)))
        elif isinstance(old, Assemble) and old not in self._read:  # Otherwise its writes would be done twice.
            new = Assemble(old.shape, old.dtype, (*old.inputs, value), (*old.places, place))
        else:
            new = Assemble(old.shape, old.dtype, (old.whole, value), (old.whole.layout, place))
        symbol.node = (
            new if new.dtype is symbol.node.dtype else _reinterpreted(new, symbol.node.dtype, symbol.node.shape)
        )

    def apply(self, op: Op, operands: Sequence[Operand], values: Sequence[object], out: View | None) -> View:
        views = [x for x in operands if isinstance(x, View)]
        shape = result_shape(op.name, views, out) if views or out else ()
        result = self._apply(op, elementwise.comparable(*operands) if op.compares else operands, values, shape)
        if out:
            copying.check_cast(op.name, result.dtype, out)
            self.assign(out, result)
        return out or result

    def _apply(self, op: Op, operands: Sequence[Operand], values: Sequence[object], shape: Shape) -> View:
        loop = op.loop([x.dtype or (example_of(x.value) if isinstance(x, Scalar) else None) for x in operands])
        inputs = tuple(self._broadcast(x, shape) for x in operands if isinstance(x, View))
        scalars = tuple(x if isinstance(x, Scalar) else None for x in operands)
        key = (op, loop, shape, inputs, *(x and identity_of(x.value) for x in scalars), *map(identity_of, values))
        node = self._intern(key, lambda: Apply(shape, result_dtype(op, loop), inputs, op, loop, scalars, tuple(values)))
        return self.view(node.whole)

    def fold(
        self, op: Reduction, x: View, axes: tuple[int, ...], dtype: DType | None, values: Sequence[object]
    ) -> View:
        """With the reduced axes kept."""
        ref, (input_cast, result) = self.ref(x), reduce.dtypes_of(op, x.dtype, dtype)

        def scan(views: Sequence[View], numbers: Numbers) -> View:
            return reduce.reduce(op, views[0], axes, False, dtype, [value_of(value, numbers) for value in values], None)

        def node() -> Node:
            if op.is_scan:
                return Opaque(x.shape, result, (ref,), op.name, scan, axes, op)
            shape = reduce.reduced_shape(x.shape, axes, keepdims=True)
            return Reduce(shape, result, (ref,), op, tuple(sorted(axes)), input_cast, tuple(values))

        return self.view(self._intern((op, ref, frozenset(axes), dtype, *map(identity_of, values)), node).whole)

    def later(self, name: str, run: Callable[..., View], inputs: Sequence[View], shape: Shape, dtype: DType) -> View:
        refs = tuple(map(self.ref, inputs))
        return self.view(Opaque(shape, dtype, refs, name, lambda views, numbers: run(*views)).whole)

    # ---- Parts of those

    def _broadcast(self, view: View, shape: Shape) -> Ref:
        node, layout = self.ref(view)
        return Ref(node, layout.broadcast_to(shape).canonical())

    def _leaf(self, view: View) -> Leaf:
        if view.device is not self.device:
            raise ValueError("the arrays are on different devices; move them with to_device")
        self.leaves.append(view)
        return Leaf(view.shape, view.dtype, (), len(self.leaves) - 1)

    def _intern(self, key: Hashable, make: Callable[[], N]) -> N:
        """So that a common subexpression is one node."""
        if key not in self._known:
            self._known[key] = make()
        return cast(N, self._known[key])


def as_node(ref: Ref) -> Node:
    return ref.node if ref.layout == ref.node.whole.layout else Copy(ref.layout.shape, ref.node.dtype, (ref,))


def _reinterpreted(node: Node, dtype: DType, shape: Shape | None = None) -> Node:
    size = math.prod(node.shape) * node.dtype.size // dtype.size

    def run(views: Sequence[View], numbers: Numbers) -> View:
        whole = copying.copy(views[0])
        return View(whole.device, whole.storage, dtype, (size,) if shape is None else shape)

    return Opaque((size,) if shape is None else shape, dtype, (node.whole,), "view", run)

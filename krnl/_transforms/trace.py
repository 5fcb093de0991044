"""Trace: records the calls of primitives as a graph. Views need no recording, as they only change layouts."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import Any, NoReturn, cast

from .._base.dtypes import DType
from .._base.layout import Layout, Shape, contiguous, decompose
from .._base.traced_numbers import identity_of
from .._core.bind import current_tracer
from .._core.device import Device
from .._core.primitive import Primitive, Scalars, Spec
from .._core.registry import provides
from .._core.view import View, check_writeable
from .._primitives.assemble import ASSEMBLE, AssembleParams
from .._primitives.bitcast import BITCAST
from .._primitives.complex_parts import part_ops
from .._primitives.map import MAP, map_params
from .._runtime.pool import Storage
from .graph import Node, Ref, Siblings, as_node, copy_of


class Symbol:
    """A traced array's stand-in for a Storage. A write gives it a new node, which all its views then see.

    A traced argument has the strides of the real one, since they decide whether a reshape is a view or a copy.
    `base` is then where the node's elements lie.
    """

    address = lease = None

    def __init__(self, trace: Trace, node: Node, base: Layout | None = None) -> None:
        self.trace, self.node, self.base = trace, node, base
        self.is_written = False

    def replace(self, node: Node) -> None:
        """Take the values that a write gives, perhaps through a view of another dtype."""
        own, self.is_written = self.node, True
        self.node = node if node.dtype is own.dtype else _reinterpreted(node, own.dtype, own.shape)

    @property
    def blocks(self) -> NoReturn:
        raise TypeError(
            "a traced array has no values, so Python cannot read it or branch on it, and it cannot outlive its "
            "function; use krnl.where, or return it"
        )


@provides("current_trace")
def current_trace() -> Trace | None:
    """The trace that this thread has under way."""
    tracer = current_tracer()
    return tracer if isinstance(tracer, Trace) else None


class Trace:
    def __init__(self, device: Device, serves_one_call: bool = False) -> None:
        self.device, self.serves_one_call = device, serves_one_call  # If so, its shapes may depend on its leaves.
        self.leaves: list[View] = []  # By slot, each without the elements that it repeats.
        self.primals: list[Node] = []  # Those of the functions that are being differentiated now.
        self.order = 0  # How many such functions there are, one within another.
        self.open_rules: list[object] = []  # Each custom_vjp whose forward rule is running.
        self.with_scalars: list[Node] = []  # Their numbers are checked in each call, even if no result needs them.
        self.carried: dict[Storage, tuple[int, View]] = {}  # What `carry` gave, with its leaf's slot.
        # If this is a list, indices are clipped with no wait, and each check adds bools: which were out of range.
        self.index_faults: list[View] | None = None
        self._known: dict[Hashable, Any] = {}  # So that a common subexpression is one node.
        self._read: set[Node] = set()  # The nodes that some call or result refers to.

    def bind(
        self, primitive: Primitive[Any], inputs: Sequence[View], params: Any, scalars: Scalars, out: Sequence[View]
    ) -> Sequence[View]:
        if primitive.has_window and out and out[0] is inputs[0]:
            return self._update(primitive, inputs, params, scalars)
        specs, refs = primitive.infer(inputs, params), [self.ref(x) for x in inputs]
        for spec, target in zip(specs, out, strict=False):
            check_writeable(target)
            primitive.check_out(params, spec, target)
        if primitive.is_elementwise:
            refs = [x if x.layout.shape == specs[0].shape else x.broadcast_to(specs[0].shape) for x in refs]
        key = (primitive, params, *refs, *map(identity_of, scalars))
        is_empty = primitive is ASSEMBLE and not inputs  # Each is its own, so that an update can take it over.
        if is_empty or (nodes := self._known.get(key)) is None:
            siblings = Siblings(specs) if len(specs) > 1 else None
            nodes = self._known[key] = Node(*specs[0], primitive, params, tuple(refs), scalars, siblings).outputs()
            self.with_scalars += nodes[: bool(scalars)]
        for target, node in zip(out, nodes, strict=False):
            self._assign(target, node)
        return out or [self.view(node) for node in nodes]

    def argument(self, view: View) -> View:
        """A traced array that stands for `view`, and for what takes its place in later calls."""
        traced = self.like(view, self._leaf(view))
        traced.is_writeable = view.is_writeable
        return traced

    def carry(self, state: View) -> View:
        """A traced array for a whole outside one that the function may write to, as to a random generator's state.

        Nothing else may refer to that array. It gets the final values after each call.
        """
        if state.storage not in self.carried:
            self.carried[state.storage] = len(self.leaves), self.view(self._leaf(state))
        return self.carried[state.storage][1]

    def like(self, model: View, node: Node) -> View:
        """A new traced array with the strides of `model`. The node has its elements, less those that it repeats."""
        if model.is_whole or model.layout.is_contiguous:
            return self.view(node if node.shape == model.shape else copy_of(Ref(node, contiguous(model.shape))))
        layout = model.layout.shifted(-model.layout.extent[0])
        symbol = Symbol(self, node, layout.unbroadcast())
        return View(self.device, cast(Storage, symbol), node.dtype, model.shape).with_layout(layout)

    def view(self, node: Node, layout: Layout | None = None) -> View:
        """A new traced array with the values of a node, or a view of one."""
        whole = View(self.device, cast(Storage, Symbol(self, node)), node.dtype, node.shape)
        return whole if layout is None or layout == whole.layout else whole.with_layout(layout)

    def ref(self, view: View) -> Ref:
        """The present values of a view."""
        return self._complex_part(view) or self._noted(view)

    def written_parts(self, argument: View, slot: int) -> list[tuple[Ref, Layout]] | None:
        """The values that were written to views of a contiguous argument, each with its place, in order.

        None unless those are all that happened to the leaf in `slot`, and nothing has read the array since.
        """
        symbol = _writable_symbol(argument)
        node = symbol.node
        if node.primitive is not ASSEMBLE or not node.inputs or symbol.base is not None or node in self._read:
            return None
        (first, place), *parts = zip(node.inputs, node.params.places, strict=True)
        is_leaf = first.node.primitive is None and first.node.params == slot
        return parts if is_leaf and first.layout == place == node.whole.layout else None

    def _noted(self, view: View) -> Ref:
        ref = self._located(view)
        self._read.add(ref.node)
        return ref

    def _complex_part(self, view: View) -> Ref | None:
        """A view of the real or the imaginary parts of a complex node, as an op that fuses where a bitcast cannot."""
        symbol: object = view.storage
        if not isinstance(symbol, Symbol) or not symbol.node.dtype.is_complex:
            return None
        dtype, (shape, strides, offset) = symbol.node.dtype, view.layout.canonical()
        if view.dtype is not dtype.real_dtype or any(stride % 2 for stride in strides):
            return None
        node, layout = self._noted(view.with_layout(Layout(shape, tuple(x // 2 for x in strides), offset // 2), dtype))
        op = part_ops()["imag" if offset % 2 else "real"]
        part = Node(node.shape, view.dtype, MAP, map_params(op, op.loop_in(dtype), ()), (node.whole,))
        return Ref(self._known.setdefault((node, op), part), layout)

    def _located(self, view: View) -> Ref:
        symbol: object = view.storage
        if not isinstance(symbol, Symbol):
            if (key := (symbol, view.layout, view.dtype)) not in self._known:
                self._known[key] = self._leaf(view).whole.broadcast_to(view.shape)
            return cast(Ref, self._known[key])
        if symbol.trace is not self:
            return symbol.blocks  # It raises.
        if symbol.base is not None:
            if view.dtype is symbol.node.dtype and not view.size:
                return Ref(symbol.node, contiguous(view.shape))
            if view.dtype is symbol.node.dtype and (layout := decompose(view.layout, symbol.base)):
                return Ref(symbol.node, layout)
            # Strides cannot follow this view, so the elements are laid out as they are in memory.
            span = (symbol.base.extent[1] + 1,)
            symbol.node, symbol.base = _assembled(span, [symbol.node.whole], [symbol.base]), None
        node = symbol.node
        if view.dtype is not node.dtype:
            node = self._known.setdefault((node, view.dtype), _reinterpreted(node, view.dtype))
        return Ref(node, view.layout.canonical())

    def _update(self, primitive: Primitive[Any], inputs: Sequence[View], params: Any, scalars: Scalars) -> list[View]:
        """Record an update of a view as one of the whole array, which can then run in place."""
        target, *others = inputs
        primitive.infer(inputs, params)
        check_writeable(target)
        symbol, (old, window) = _writable_symbol(target), self._noted(target)
        (new,) = self.bind(primitive, [self.view(old), *others], params._replace(window=window), scalars, ())
        symbol.replace(self._located(new).node)
        return [target]

    def _assign(self, out: View, node: Node) -> None:
        symbol = _writable_symbol(out)
        if (node.shape, node.dtype) != (out.shape, out.dtype):
            rounds = node.dtype is not out.dtype and out.dtype.is_half
            node = copy_of(node.whole.broadcast_to(out.shape), out.dtype, rounds)
        old, place = self._located(out)
        covers_old = out.size == math.prod(old.shape)
        if covers_old and place.is_contiguous:
            new = as_node(Ref(node, contiguous(old.shape)))
        elif covers_old and not place.may_repeat_elements and (back := decompose(contiguous(old.shape), place)):
            new = as_node(Ref(node, back.canonical()))  # A transpose, which what reads it can fuse.
        elif old.primitive is ASSEMBLE and old not in self._read:  # Otherwise its writes would be done twice.
            new = _assembled(old.shape, [*old.inputs, node.whole], [*old.params.places, place])
        else:
            new = _assembled(old.shape, [old.whole, node.whole], [old.whole.layout, place])
        symbol.replace(new)

    def _leaf(self, view: View) -> Node:
        if view.device is not self.device:
            raise ValueError("the arrays are on different devices; move them with to_device")
        self.leaves.append(view := view if view.is_whole else view.with_layout(view.layout.unbroadcast()))
        return Node(view.shape, view.dtype, None, len(self.leaves) - 1)


def _writable_symbol(view: View) -> Symbol:
    symbol: object = view.storage
    if not isinstance(symbol, Symbol):
        raise ValueError("a traced function may write only to its arguments and to arrays that it computed")
    return symbol


def _assembled(shape: Shape, parts: Sequence[Ref], places: Sequence[Layout]) -> Node:
    dtype = parts[-1].node.dtype
    return Node(shape, dtype, ASSEMBLE, AssembleParams(shape, dtype, tuple(places)), tuple(parts))


def _reinterpreted(node: Node, dtype: DType, shape: Shape | None = None) -> Node:
    spec = Spec((math.prod(node.shape) * node.dtype.size // dtype.size,) if shape is None else shape, dtype)
    return Node(*spec, BITCAST, spec, (node.whole,))

"""Reverse-mode differentiation, which extends a trace's graph with ordinary ops."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Sequence

from .. import _table
from .._base.layout import Layout, bounding_box
from .._core.array import Array, wrap
from .._functions.creation import zeros
from .._functions.manipulation import broadcast_to, flip
from .._primitives.map import Operand
from .._table.expression import Name, Operator
from .._table.op import Argument, Op
from .graph import Apply, Assemble, Copy, Node, Opaque, Reduce, Ref, toposort
from .reduction_gradients import REDUCTIONS
from .trace import Trace


def backward(trace: Trace, cotangents: Sequence[tuple[Ref, Array]], wanted: Sequence[Node]) -> list[Array]:
    """The gradient of each of `wanted`, given those of some results."""
    nodes = toposort([ref.node for ref, _ in cotangents], lambda x: [] if x in wanted else [r.node for r in x.inputs])
    affected = set(wanted)
    for node in nodes:
        is_differentiable = node.dtype.is_float and getattr(node, "is_differentiable", True)
        if is_differentiable and any(ref.node in affected for ref in node.inputs):
            affected.add(node)

    totals: dict[Node, Array] = {}

    def add(ref: Ref, gradient: Array) -> None:
        part = _unviewed(gradient, ref)
        if part._view.dtype is not ref.node.dtype:  # Not by astype, which would round a half in mid-chain.
            part = wrap(trace.view(Copy(part.shape, ref.node.dtype, (trace.ref(part._view),)).whole))
        totals[ref.node] = totals[ref.node] + part if ref.node in totals else part

    for ref, cotangent in cotangents:
        if ref.node in affected:
            add(ref, cotangent)
    for node in reversed(nodes):
        if node in totals and node not in wanted:
            for ref, gradient in zip(node.inputs, _gradients(trace, node, totals[node]), strict=True):
                if ref.node in affected:
                    add(ref, gradient())
    return [totals[node] if node in totals else zeros(node.shape, node.dtype.name) for node in wanted]


def _unviewed(gradient: Array, ref: Ref) -> Array:
    """From the gradient of a view to that of its whole node."""
    node, (shape, strides, offset) = ref
    if repeated := tuple(axis for axis, length in enumerate(shape) if length != 1 and not strides[axis]):
        gradient = gradient.sum(repeated, keepdims=True)
    if gradient.size and gradient.size == math.prod(node.shape) and 0 not in shape:
        upright = flip(gradient, [axis for axis, stride in enumerate(strides) if stride < 0])
        return upright.transpose(sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]))).reshape(node.shape)
    whole = zeros(node.shape, gradient.dtype)
    if 0 not in shape:
        _part(whole, Layout(gradient.shape, strides, offset))[...] = gradient
    return whole


def _part(whole: Array, layout: Layout) -> Array:
    return wrap(whole._view.with_layout(layout))


def _gradients(trace: Trace, node: Node, grad: Array) -> list[Callable[[], Array]]:
    """For each input, what computes the gradient of the view that the node reads."""

    def array(ref: Ref) -> Array:
        return _part(wrap(trace.view(ref.node.whole)), ref.layout)

    if isinstance(node, Copy):
        return [lambda: grad]
    if isinstance(node, Apply):
        inputs = iter(node.inputs)
        operands = {
            name: x or array(next(inputs))._view for name, x in zip(node.op.input_names, node.operands, strict=True)
        }
        known: dict[str, Operand] = {"grad": grad._view, "result": trace.view(node.whole), **operands}
        names = [name for name, x in zip(node.op.input_names, node.operands, strict=True) if x is None]
        return [functools.partial(_through_op, trace, node, name, known) for name in names]
    if isinstance(node, Assemble):
        return list(_through_assembly(node, grad.copy()))[::-1]
    if (
        isinstance(node, Reduce)
        and node.op is _table.builtin_reductions().get(node.op.name)
        and node.op.name in REDUCTIONS
    ):
        x, rule = array(node.inputs[0]).astype(node.dtype.name, copy=False), REDUCTIONS[node.op.name]
        count = math.prod(x.shape[axis] for axis in node.axes)
        return [lambda: broadcast_to(rule(grad, x, array(node.whole), node.axes, count, *node.values), x.shape)]
    if isinstance(node, Opaque) and node.op is _table.builtin_reductions()["cumsum"]:
        return [lambda: flip(flip(grad, node.axes).cumsum(node.axes[0]), node.axes)]
    raise TypeError(f"{node.op.name if isinstance(node, Reduce) else node.name} has no gradient")  # type: ignore[attr-defined]


def _through_op(trace: Trace, node: Apply, name: str, known: dict[str, Operand]) -> Array:
    op = _derivative(node.op, name)
    return wrap(trace.apply(op, [known[x] for x in op.input_names], node.values, None))


@functools.cache
def _derivative(op: Op, name: str) -> Op:
    """The op that gives the gradient of one input. It takes only what it reads, so as to keep no more alive."""
    if name not in op.derivatives:
        raise TypeError(f"{op.name} has no `derivative` by {name} in its row, or this is a gradient of a gradient")
    code = op.derivatives[name]
    if "grad" not in code.names:
        code = dataclasses.replace(code, results=(Operator("multiply", (Name("grad"), code.results[0])),))
    inputs = [Argument("grad", required=True), Argument("result", required=True), *op.inputs]
    return dataclasses.replace(
        op,
        name=f"{op.name}_by_{name}",
        inputs=tuple(x for x in inputs if x.name in code.names),
        expressions={dtype: code for dtype in op.dtypes if dtype.is_float},
        promotes={},
        requires={},
        derivatives={},
    )


def _through_assembly(node: Assemble, grad: Array) -> Iterator[Callable[[], Array]]:
    """From the last write to the first. What a write covers no longer depends on the earlier ones."""
    covers_earlier, so_far = [], None
    for place in node.places:
        box = bounding_box(place, node.shape)
        sides = list(zip(box, so_far or box, strict=True))
        covers_earlier.append(so_far is not None and all(a[0] <= b[1] and b[0] <= a[1] for a, b in sides))
        so_far = [(min(a[0], b[0]), max(a[1], b[1])) for a, b in sides]
    for place, may_cover in zip(reversed(node.places), reversed(covers_earlier), strict=True):
        yield _part(grad, place).copy().copy
        if may_cover:
            _part(grad, place)[...] = 0

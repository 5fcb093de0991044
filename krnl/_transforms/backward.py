"""Reverse-mode differentiation. It extends a trace's graph with ordinary ops, so gradients have gradients too."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from .._base.layout import Layout
from .._core.array import Array, wrap
from .._core.primitive import Applied
from .._core.registry import ops
from .graph import Node, Ref, copy_of, toposort
from .overlaps import overlaps_added
from .trace import Trace


def backward(trace: Trace, cotangents: Sequence[tuple[Ref, Array]], wanted: Sequence[Node]) -> list[Array]:
    """The gradient of each of `wanted`, given those of some results."""
    ends = set(wanted)
    nodes = toposort([ref.node for ref, _ in cotangents], lambda x: () if x in ends else [r.node for r in x.inputs])
    affected = affected_by(ends, nodes)
    totals: dict[tuple[object, int], Array] = {}  # By call and output.

    def add(ref: Ref, gradient: Array) -> None:
        if ref.node.dtype.is_complex:
            raise _through_complex()
        part, key = _unviewed(gradient, ref), (ref.node.call, ref.node.index)
        if part._view.dtype is not ref.node.dtype:  # Not by astype, which would round a half in mid-chain.
            part = wrap(trace.view(copy_of(trace.ref(part._view), ref.node.dtype)))
        totals[key] = totals[key] + part if key in totals else part

    for ref, cotangent in cotangents:
        if ref.node in affected:
            add(ref, cotangent)
    # A call is taken at the first of its outputs, which all their users follow.
    firsts = {node.call: node for node in reversed(nodes) if node in affected and node not in ends}
    for node in reversed(nodes):
        if firsts.get(node.call) is node:
            outputs = node.outputs()
            given = [totals.get((node.call, at)) for at in range(len(outputs))]
            if any(cotangent is not None for cotangent in given):
                needed = [ref.node in affected for ref in node.inputs]
                gradients = _gradients(trace, node, outputs, given, needed)
                for ref, gradient, is_needed in zip(node.inputs, gradients, needed, strict=True):
                    if is_needed and gradient is not None:
                        add(ref, gradient)
    return [totals[node, 0] if (node, 0) in totals else ops.zeros(node.shape, node.dtype.name) for node in wanted]


def affected_by(sources: Collection[Node], nodes: Sequence[Node]) -> set[Node]:
    """The sources, and those of the sorted nodes that a gradient can flow from to one of them."""
    affected = set(sources)
    for node in nodes:
        if node.dtype.is_inexact and node.primitive and node.primitive.passes_gradient:
            affected.update([node] if not affected.isdisjoint([ref.node for ref in node.inputs]) else ())
    return affected


def _gradients(
    trace: Trace, node: Node, outputs: Sequence[Node], cotangents: Sequence[Array | None], needed: Sequence[bool]
) -> Sequence[Array | None]:
    """The gradient of each view that a call reads, by its primitive's rule or else through its decomposition."""
    primitive = node.primitive
    assert primitive is not None
    if any(ref.node.dtype.is_complex for ref, is_needed in zip(node.inputs, needed, strict=True) if is_needed):
        raise _through_complex()
    inputs, results = [wrap(trace.view(*ref)) for ref in node.inputs], [wrap(trace.view(x)) for x in outputs]
    if (
        gradients := primitive.vjp(Applied(inputs, results, node.params, node.scalars), cotangents, needed)
    ) is not None:
        return gradients
    marks = [copy_of(ref) for ref in node.inputs]
    parts = primitive.decompose([wrap(trace.view(mark)) for mark in marks], node.params, node.scalars)
    if parts is None:
        raise TypeError(f"{primitive.label(node.params)} has no gradient")
    pairs = [(trace.ref(x._view), given) for x, given in zip(parts, cotangents, strict=True) if given is not None]
    found = iter(backward(trace, pairs, [mark for mark, is_needed in zip(marks, needed, strict=True) if is_needed]))
    return [next(found) if is_needed else None for is_needed in needed]


def _through_complex() -> TypeError:
    return TypeError("there is no gradient through complex values; use real arrays for their parts, or custom_vjp")


def _unviewed(gradient: Array, ref: Ref) -> Array:
    """The gradient of a whole node, from that of a view of it."""
    node, (shape, strides, offset) = ref
    if ref.layout == node.whole.layout.canonical():
        return gradient
    if repeated := tuple(axis for axis, length in enumerate(shape) if length != 1 and not strides[axis]):
        gradient = gradient.sum(repeated, keepdims=True)
    if 0 not in shape and (place := Layout(gradient.shape, strides, offset)).may_repeat_elements:
        gradient, (shape, strides, offset) = overlaps_added(gradient, place)
    if gradient.size and gradient.size == math.prod(node.shape) and 0 not in shape:
        if reversed_axes := [axis for axis, stride in enumerate(strides) if stride < 0]:
            gradient = ops.flip(gradient, reversed_axes)
        return gradient.transpose(sorted(range(len(shape)), key=lambda axis: -abs(strides[axis]))).reshape(node.shape)
    whole: Array = ops.zeros(node.shape, gradient.dtype)
    if 0 not in shape:
        wrap(whole._view.with_layout(Layout(gradient.shape, strides, offset)))[...] = gradient
    return whole

"""Attention and its gradient from products, a block of queries at a time. Only one block's scores exist at once."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .._base.layout import Shape, broadcast_shapes
from .._core.array import Array
from .._core.registry import ops
from .contract import contract

MAX_SCORES = 1 << 25
_MIN_QUERIES = 512  # Products with fewer rows are slow, so the batch is cut first.


class _Block:
    """Some queries, with the keys that causality does not hide from all of them."""

    def __init__(self, inputs: Sequence[Array], place: Sequence[slice], diagonal: int | None) -> None:
        *self._batch, self._rows = place
        first, end, count = self._rows.start, self._rows.stop, inputs[1].shape[-2]
        self.count = count if diagonal is None else max(0, min(count, end + diagonal))
        self.q, self.k, self.v, *masks = self.parts(inputs)
        self.bias = next((mask for mask in masks if mask.dtype != bool), None)
        self.visible = next((mask for mask in masks if mask.dtype == bool), None)
        if diagonal is not None and first + diagonal < self.count - 1:
            lasts = ops.arange(first + diagonal, end + diagonal, dtype="i32")[:, None]
            earlier = ops.arange(self.count, dtype="i32") <= lasts
            self.visible = earlier if self.visible is None else self.visible & earlier

    def parts(self, arrays: Sequence[Any]) -> list[Any]:
        """Of arrays like q, k, v and the mask, those that are given."""
        keys, every = slice(self.count), slice(None)
        places = [(self._rows, every), (keys, every), (keys, every), (self._rows, keys)]
        return [
            x
            if x is None
            else x[tuple(every if n == 1 else s for n, s in zip(x.shape, (*self._batch, *at), strict=True))]
            for x, at in zip(arrays, places, strict=False)
        ]

    def product(self, a: Array, b: Array) -> Array:
        """Halves are multiplied as halves, and their sums are not rounded."""
        batch = tuple(part.stop - part.start for part in self._batch)
        a, b = (ops.broadcast_to(x, batch + x.shape[-2:]) for x in (a.astype(b.dtype, copy=False), b))
        return contract(a, b, len(batch), 1, b._view.dtype.compute)


def attended(inputs: Sequence[Array], shape: Shape, diagonal: int | None, scale: Any) -> Array:
    result: Array = ops.zeros(shape, inputs[0].dtype)
    for block in _blocks(inputs, diagonal):
        v, visible = block.v, block.visible
        scores = block.product(block.q, block.k.mT)
        powers, totals = _fused(_powers)(scores, block.bias, visible, scale, v.dtype)
        # A weight of 0 does not hide a NaN.
        if visible is None:
            sums = block.product(powers, v)
        elif visible.shape[-2] == 1:
            sums = block.product(powers, ops.where(visible.mT, v, 0))
        else:
            seen = ops.broadcast_to(visible.astype(v.dtype), scores.shape)
            is_spoiled = block.product(seen, (~ops.isfinite(v)).astype(v.dtype)) > 0
            sums = ops.where(is_spoiled, math.nan, block.product(powers, _finite(v)))
        ops.divide(sums, totals, out=block.parts([result])[0])
    return result


def gradients(
    inputs: Sequence[Array], g: Array, needed: Sequence[bool], diagonal: int | None, scale: Any
) -> list[Array]:
    """Of those inputs that are `needed`. The weights are computed again, so the forward pass keeps nothing."""
    wide = g._view.dtype.compute.numpy
    totals = [ops.zeros(x.shape, wide) if wanted else None for x, wanted in zip(inputs, needed, strict=True)]
    for block in _blocks(inputs, diagonal):
        (own,), (dq, dk, dv, *rest) = block.parts([g]), block.parts(totals)
        scores, dweights = block.product(block.q, block.k.mT), block.product(own, block.v.mT)
        dbias = rest[0] if rest else None
        kept = g.dtype if dbias is None else wide
        weights, dscores = _fused(_weights_and_dscores)(scores, dweights, block.bias, block.visible, scale, kept)
        if dq is not None:
            _add(dq, block.product(dscores, _finite(block.k)) * scale)
        if dk is not None:
            _add(dk, block.product(dscores.mT, _finite(block.q)) * scale)
        if dv is not None:
            _add(dv, block.product(weights.mT, own))
        if dbias is not None:
            _add(dbias, dscores)
    return [total.astype(x.dtype, copy=False) for total, x in zip(totals, inputs, strict=True) if total is not None]


def _blocks(inputs: Sequence[Array], diagonal: int | None) -> Iterator[_Block]:
    q, k = inputs[:2]
    shape = (*broadcast_shapes([x.shape[:-2] for x in inputs]), q.shape[-2])
    if 0 in shape or not k.shape[-2]:
        return
    scores = min(MAX_SCORES, q.device._executor.caps.segment_bytes // q._view.dtype.compute.size)
    room = max(1, scores // k.shape[-2])
    steps = [min(shape[-1], room, max(room // math.prod(shape[:-1]), _MIN_QUERIES))]
    for length in reversed(shape[:-1]):
        steps.insert(0, min(length, room // math.prod(steps)))
    cuts = ([slice(at, min(at + step, n)) for at in range(0, n, step)] for n, step in zip(shape, steps, strict=True))
    yield from (block for place in itertools.product(*cuts) if (block := _Block(inputs, place, diagonal)).count)


@functools.cache
def _fused(function: Callable[..., Any]) -> Any:
    return ops.fuse(function, static=["dtype"])


def _powers(scores: Array, bias: Any, visible: Any, scale: Any, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """Softmax's numerators and denominator, which are 0 and 1 for a query that sees no key."""
    scores = scores * scale if bias is None else scores * scale + bias.astype(scores.dtype)
    scores = scores if visible is None else ops.where(visible, scores, -math.inf)
    top = ops.stop_gradient(scores.max(-1, keepdims=True))
    powers = ops.exp(scores - ops.where(top == -math.inf, 0, top))
    totals = powers.sum(-1, keepdims=True)
    return powers.astype(dtype), ops.where(totals == 0, 1, totals)


def _weights_and_dscores(
    scores: Array, dweights: Array, bias: Any, visible: Any, scale: Any, dtype: np.dtype[Any]
) -> tuple[Array, Array]:
    """The weights, and the gradient of the scaled scores, given that of the weights."""

    def masked(x: Array) -> Any:
        return x if visible is None else ops.where(visible, x, 0)

    powers, totals = _powers(scores, bias, visible, scale, scores.dtype)
    weights, dweights = masked(powers / totals), masked(dweights)
    dscores = masked(weights * (dweights - (weights * dweights).sum(-1, keepdims=True)))
    return weights.astype(dtype), dscores.astype(dtype)


def _finite(x: Array) -> Any:
    return ops.where(ops.isfinite(x), x, 0)


def _add(total: Array, part: Array) -> None:
    repeated = tuple(axis for axis, length in enumerate(total.shape) if length != part.shape[axis])
    total += part.sum(repeated, keepdims=True) if repeated else part

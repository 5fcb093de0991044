"""Random indices into a population, as pure functions of a generator's state. None waits for the device."""

from __future__ import annotations

import math

import numpy as np

from ..._base.dtypes import F32, F64, I64, U64
from ..._base.layout import Shape
from ..._core.array import Array
from ..._core.registry import ops
from ..._primitives.draw import draw
from . import distributions

# A sample of at most one in so many is drawn without ordering the whole population.
_SPARSE = 16
# It takes twice as many candidates and these, of which too few are distinct with a chance below 2^-200.
_SPARE_CANDIDATES = 64


def permutation(state: Array, shape: Shape) -> Array:
    """The order of random keys. Two of those are equal with a chance of 2^-64."""
    return ops.argsort(draw(state, "bits", shape, U64))  # type: ignore[no-any-return]


def with_replacement(state: Array, shape: Shape, population: int, p: Array | None) -> Array:
    """Independent indices."""
    if p is None:
        return distributions.integers(state, shape, I64, np.uint64(0), np.uint64(population), False)
    # Sums of integers are exact, so an entry of 0 takes up no room among them.
    p = _floats(p)
    ends = ops.cumsum((p / p.sum() * 2.0**62).astype("u64"))
    points = distributions.integers(state, shape, U64, np.uint64(0), ends[-1], False)
    return ops.searchsorted(ends[:-1], points, side="right")  # type: ignore[no-any-return]


def without_replacement(state: Array, shape: Shape, population: int, p: Array | None) -> Array:
    """Distinct indices, in the order in which they would be drawn one by one."""
    count = math.prod(shape)
    chosen: Array
    if p is not None:
        # The first to ring of clocks with these rates. Logarithms keep the times of tiny rates finite.
        p = _floats(p)
        times = ops.log(draw(state, "exponential", p.shape, p._view.dtype)) - ops.log(p)
        chosen = ops.topk(times, count, largest=False)[1]
    elif _SPARSE * count + _SPARE_CANDIDATES < population:
        chosen = _first_distinct(with_replacement(state, (2 * count + _SPARE_CANDIDATES,), population, None), count)
    else:
        chosen = permutation(state, (population,))[:count].copy()
    return chosen.reshape(shape)


def _first_distinct(candidates: Array, count: int) -> Array:
    order = ops.argsort(candidates)
    ranked = candidates.take(order, mode="clip")
    later_firsts = ops.where(ranked[1:] == ranked[:-1], candidates.size, order[1:])
    return candidates.take(ops.sort(ops.concatenate([order[:1], later_firsts]))[:count], mode="clip")


def _floats(p: Array) -> Array:
    return p.astype((F64 if p._view.dtype is F64 else F32).name, copy=False)

"""Checks of indexing, scatters, sorts and random numbers. Each returns its failures.

The arrays span many workgroups, and their values repeat, since races and unstable orders show only then.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import _api  # noqa: F401  It fills `ops`.
from ..._core.convert import asarray
from ..._core.registry import ops
from ...random import default_rng
from .comparing import differences

_LENGTH = 100_003


def _integers(high: int, *shape: int) -> Any:
    return np.random.default_rng([high, *shape]).integers(0, high, shape)


def indexing() -> Iterator[str]:
    """Check masks that are nearly full and nearly empty, and indices that repeat, on elements of each size."""
    indices = _integers(5000, _LENGTH) - 2500
    for dtype in (np.uint8, np.float32, np.int64):
        values = _integers(200, _LENGTH).astype(dtype)
        yield from differences("x[indices]", asarray(values)[asarray(indices)], values[indices])
        for mask in (values > 0, values == 0):
            yield from differences("x[mask]", asarray(values)[asarray(mask)], values[mask])
        x, wanted = asarray(values), values.copy()
        x[asarray(indices)], wanted[indices] = asarray(values), values
        yield from differences("x[indices] = values", x, wanted)


def scatter() -> Iterator[str]:
    """Check sums into one place, a few and many. The numbers are small integers, so any order gives the same."""
    for places in (1, 100, 70_001):
        indices, weights = _integers(places, _LENGTH), _integers(7, _LENGTH)
        yield from differences(f"bincount of {places}", ops.bincount(asarray(indices)), np.bincount(indices))
        for dtype in (np.float32, np.int32):
            x = asarray(np.zeros(places, dtype))
            ops.scatter(x, asarray(indices), asarray(weights.astype(dtype)), reduce="add")
            yield from differences(f"scatter-add to {places}", x, np.bincount(indices, weights, places))
    values = _integers(1000, _LENGTH).astype(np.float32)
    yield from differences("histogram", ops.histogram(values, 16, (0, 1024))[0], np.histogram(values, 16, (0, 1024))[0])


def order() -> Iterator[str]:
    """Check short rows and a long one. Each has ties, which must keep their order."""
    for dtype, shape in itertools.product((np.float32, np.int64), ((300, 33), (7, 1001), (1, _LENGTH))):
        values = ((_integers(shape[1] // 3, *shape) - 5) * 2_654_435_761).astype(dtype)
        x, wanted = asarray(values), np.sort(values)
        yield from differences(f"sort of {shape}", ops.sort(x), wanted)
        yield from differences(f"argsort of {shape}", ops.argsort(x), values.argsort(stable=True))
        yield from differences(f"topk of {shape}", ops.topk(x, 20)[1], (-values).argsort(stable=True)[:, :20])
        yield from differences("searchsorted", ops.searchsorted(wanted[0], x), wanted[0].searchsorted(values))


def random() -> Iterator[str]:
    """Check uniforms against NumPy's bits, and the others by their first two moments."""
    ours, theirs = default_rng(0), np.random.Generator(np.random.Philox(0))
    for dtype in (np.float32, np.float64, np.float32):
        yield from differences("random", ours.random(_LENGTH, dtype), theirs.random(_LENGTH, dtype))
    for name, drawn, mean, variance in (
        ("standard_normal", ours.standard_normal(_LENGTH, np.float32), 0, 1),
        ("standard_exponential", ours.standard_exponential(_LENGTH, np.float32), 1, 1),
        ("standard_gamma", ours.standard_gamma(2.5, _LENGTH, np.float32), 2.5, 2.5),
        ("integers", ours.integers(7, size=_LENGTH), 3, 4),
    ):
        scores = (drawn.numpy() - mean) / variance**0.5
        if not (abs(scores.mean()) < 0.02 and abs(scores.var() - 1) < 0.05):  # Each is over five standard errors.
            yield f"{name}: standard scores of the mean {scores.mean():.3f} and the variance {scores.var():.3f}"

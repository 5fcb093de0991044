"""The distributions, as pure functions of a generator's state. Each is one kernel, or fuses with its caller."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..._base.dtypes import F64, U64, DType, to_dtype
from ..._base.layout import Shape
from ..._core.array import Array
from ..._core.convert import asarray
from ..._core.registry import ops
from ..._primitives.draw import draw, sampling_ops
from ..._transforms.fused import Fused
from ..calls import call

F = TypeVar("F", bound=Callable[..., Array])
_ALIGNMENT = 16  # Elements. Every kernel reads vectors from an array that starts at a multiple of this.


def _fused(function: F) -> F:
    """Fuse a distribution. Its dtype goes by name, as plain values find their trace much sooner than objects do."""

    def by_name(state: Array, shape: Shape, dtype: str, *parameters: Any) -> Array:
        return function(state, shape, to_dtype(dtype), *parameters)

    fused = Fused(by_name, ["shape"])
    return cast(F, lambda state, shape, dtype, *parameters: fused(state, shape, dtype.name, *parameters))


def standard(state: Array, shape: Shape, dtype: DType, distribution: str) -> Array:
    """Draw from a distribution that has no parameters."""
    if dtype.is_half and distribution != "uniform":
        return stretched(state, shape, dtype, distribution, None, 1.0)
    return draw(state, distribution, shape, dtype)


@_fused
def stretched(state: Array, shape: Shape, dtype: DType, distribution: str, loc: Any, scale: Any) -> Array:
    """Draw loc + scale·x."""
    x: Array = _array(scale, dtype.compute) * draw(state, distribution, shape, dtype.compute)
    return (x if loc is None else _array(loc, dtype.compute) + x).astype(dtype.name, copy=False)


@_fused
def uniform(state: Array, shape: Shape, dtype: DType, low: Any, high: Any) -> Array:
    """Draw from [low, high)."""
    low, high = _array(low, dtype.compute), _array(high, dtype.compute)
    x: Array = low + (high - low) * draw(state, "uniform", shape, dtype.compute)
    if dtype is F64:
        return x
    # With so few digits, many would round up to the end that is left out.
    x, low, high = (each.astype(dtype.name, copy=False) for each in (x, low, high))
    return ops.where(x >= high, ops.nextafter(high, low), x)  # type: ignore[no-any-return]


@_fused
def gamma(state: Array, shape: Shape, dtype: DType, k: Any, scale: Any) -> Array:
    """Draw from the gamma distribution of the shape parameter k."""
    operands = _array(k, dtype.compute), draw(state, "bits", shape, U64)
    x: Array = _array(scale, dtype.compute) * call(sampling_ops()["standard_gamma"], operands, (), None)
    return x.astype(dtype.name, copy=False)


@_fused
def integers(state: Array, shape: Shape, dtype: DType, low: Any, high: Any, endpoint: bool) -> Array:
    """Draw integers by scaling a random fraction, which has at least 32 more bits than the dtype.

    The bounds count modulo 2^64.
    """
    low, size = _array(low, U64), math.prod(shape)
    last = _array(high, U64) - low - int(not endpoint)
    bits = draw(state, "bits", (2, size + -size % _ALIGNMENT), U64)
    upper, lower = (bits[row, :size].reshape(shape) for row in range(2))
    offsets = call(sampling_ops()["scaled"], (upper, lower if dtype.size == 8 else 0, last), (), None)
    drawn: Array = low + offsets
    return drawn.astype(dtype.name, copy=False)


def _array(value: Any, dtype: DType) -> Array:
    return asarray(value, dtype.name) if isinstance(value, Array) else ops.full((), value, dtype.name)

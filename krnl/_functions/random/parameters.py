"""Checking the arguments of a draw, which may be numbers, traced numbers, host data or Arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base import host
from ..._base.dtypes import F64, I64, DType, DTypeLike, to_dtype
from ..._base.layout import Shape, broadcast_shapes, to_shape
from ..._base.scalar import to_number
from ..._base.traced_numbers import TracedNumber, decided
from ..._core.array import Array, wrap
from ..._core.convert import on_device, on_host
from ..._core.device import Device
from ..._core.registry import ops
from ..._runtime import captures
from ..._transforms.trace import current_trace


def parameter(value: Any, device: Device) -> Any:
    """Return a number, a NumPy array or an Array on this device. Host data stays there, where checks cost no wait."""
    if type(value) is TracedNumber or type(value) is int:
        return value
    if host.is_scalar(value):
        return to_number(value)
    if isinstance(value, Array) or (isinstance(value, list | tuple) and any(isinstance(x, Array) for x in value)):
        return wrap(on_device(value, device))
    return on_host(value, None)


def refuse(is_bad: Callable[..., Any], *parameters: Any, message: str, error: type[Exception] = ValueError) -> None:
    """Raise if any element is bad. Arrays on the device cost a wait, so they pass unchecked where none can be."""
    types = set(map(type, parameters))
    needs_wait = Array in types or types >= {TracedNumber, np.ndarray}
    if needs_wait and (current_trace() is not None or captures.current() is not None):
        return
    found = decided(is_bad(*parameters))
    if found if type(found) is bool else found.any():
        raise error(message)


def float_dtype(dtype: DTypeLike | None) -> DType:
    chosen = F64 if dtype is None else to_dtype(dtype)
    if not chosen.is_float:
        raise TypeError(f"this distribution is of floats, not of {chosen.numpy}")
    return chosen


def result_shape(size: Any, *parameters: Any) -> Shape:
    """The shape `size`, to which the parameters must broadcast, or else theirs."""
    if not parameters:
        return () if size is None else to_shape(size)
    common = broadcast_shapes([x.shape for x in parameters if isinstance(x, Array | np.ndarray)])
    if size is None:
        return common
    if broadcast_shapes([common, shape := to_shape(size)]) != shape:
        raise ValueError(f"parameters of the shape {common} cannot be broadcast to the size {shape}")
    return shape


def check_range(low: Any, high: Any, dtype: DType) -> None:
    """Check the ends of a uniform distribution."""

    def is_unbounded(low: Any, high: Any) -> Any:
        span = abs(high * 1.0 - low)
        return (span != span) | (span > np.float64(dtype.largest))

    with np.errstate(all="ignore"):
        refuse(is_unbounded, low, high, message=f"high - low must be finite in {dtype.numpy}", error=OverflowError)
    refuse(lambda low, high: high < low, low, high, message="high must not be below low")


def check_bounds(low: Any, high: Any, dtype: DType, endpoint: bool) -> None:
    """Check the ends of a range of integers."""
    refuse(lambda x: x < dtype.min, low, message=f"low is out of bounds for {dtype.numpy}")
    refuse(lambda x: x > dtype.max + (not endpoint), high, message=f"high is out of bounds for {dtype.numpy}")
    if endpoint:
        refuse(lambda low, high: low > high, low, high, message="low > high, so there is no integer to draw")
    else:
        refuse(lambda low, high: low >= high, low, high, message="low >= high, so there is no integer to draw")


def bound(value: Any, device: Device) -> Any:
    """An end of a range of integers, as `parameter` gives it. Floats lose their fractions, as in NumPy."""
    if isinstance(value, list | tuple) and (exact := _python_integers(value)) is not None:
        return exact
    given = parameter(value, device)
    if type(given) is TracedNumber:
        return given if isinstance(given, int | np.integer) else int(decided(given))
    if isinstance(given, Array | np.ndarray):
        return given if given.dtype.kind in "iu" else given.astype(np.int64)
    return int(given)


def as_u64(bound: Any, device: Device) -> Any:
    """A bound modulo 2^64, where it is on the host. Differences of these are right for every dtype."""
    if type(bound) is TracedNumber:
        with device:
            return ops.full((), bound, "u64" if isinstance(bound, np.unsignedinteger) else "i64")
    if isinstance(bound, np.ndarray):
        return np.asarray(bound % (1 << 64) if bound.dtype == object else bound).astype(np.uint64)
    return bound if isinstance(bound, Array) else np.uint64(bound % (1 << 64))


def check_probabilities(p: Any, population: int, needed: int) -> None:
    """Check `choice`'s p, of which so many must be positive."""
    if np.shape(p) != (population,):
        raise ValueError(f"p must have one axis, with the length {population} of a, not the shape {np.shape(p)}")
    digits = to_dtype(p.dtype).precision or F64.precision
    total = np.float32 if isinstance(p, Array) and digits < F64.precision else np.float64
    refuse(lambda p: ~(p >= 0), p, message="probabilities must not be negative or NaN")
    tolerance = 2 ** ((1 - digits) / 2)  # As in NumPy, the square root of the dtype's epsilon.
    refuse(lambda p: abs(p.sum(dtype=total) - 1) > tolerance, p, message="the probabilities do not sum to 1")
    if needed > 1:
        refuse(lambda p: (p > 0).sum() < needed, p, message=f"p has fewer than {needed} entries that are not zero")


def _python_integers(values: Any) -> Any:
    """Lists of Python's ints as an array that holds them exactly, which may take more than one dtype's range."""
    first = values
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if type(first) is not int:
        return None
    exact = np.array(values, object)
    if not all(type(x) is int for x in exact.flat):
        return None
    return exact.astype(np.int64) if I64.min <= exact.min() and exact.max() <= I64.max else exact

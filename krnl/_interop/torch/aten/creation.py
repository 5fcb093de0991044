"""Factories."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from ...._base.dtypes import I64
from ...._core.array import Array
from ...._core.registry import ops
from ..dtypes import from_torch, result_dtype
from .operands import as_array, cast, fitting
from .table import implements

traced = functools.partial(implements, traced_only=True)


@traced("full")
def full(size: Sequence[int], value: Any, *, dtype: Any = None, **options: Any) -> Array:
    wanted = from_torch(dtype, result_dtype([value]))
    return ops.full(size, fitting(value, wanted), wanted)


@traced("full_like fill.Scalar fill.Tensor")
def full_like(x: Array, value: Any, *, dtype: Any = None, **options: Any) -> Array:
    return ops.broadcast_to(as_array(value, from_torch(dtype, x._view.dtype)), x.shape)


implements("_efficientzerotensor")(lambda size, **options: full(size, 0.0, **options))
traced("zeros empty.memory_format")(lambda size, **options: full(size, 0.0, **options))
traced("empty_strided empty_permuted")(lambda size, order, **options: full(size, 0.0, **options))
traced("ones")(lambda size, **options: full(size, 1.0, **options))
traced("zeros_like empty_like")(lambda x, **options: full_like(x, 0, **options))
traced("ones_like")(lambda x, **options: full_like(x, 1, **options))
traced("scalar_tensor")(lambda value, dtype=None, **options: as_array(value, from_torch(dtype)))


@implements("arange.start arange.start_step")
def arange(start: Any, end: Any, step: Any = 1, *, dtype: Any = None, **options: Any) -> Array:
    is_whole = all(isinstance(x, int) for x in (start, end, step))
    wanted = from_torch(dtype, I64 if is_whole else None)
    if wanted is I64 and not is_whole and int(step):
        start, step = int(start), int(step)
    if not (step and math.isfinite(end - start)) or (end - start) * step < 0:
        raise ValueError(f"a step of {step} does not lead from {start} to {end}")
    if is_whole:
        return cast(ops.arange(start, end, step), wanted)
    return cast(ops.arange(math.ceil((end - start) / step), dtype="f64") * step + start, wanted)


implements("arange")(lambda end, **options: arange(0, end, **options))


@traced("prims::iota")
def iota(length: int, *, start: int, step: int, dtype: Any, **options: Any) -> Array:
    return arange(start, start + length * step, step, dtype=dtype)


@implements("linspace")
def linspace(start: Any, end: Any, steps: int, *, dtype: Any = None, **options: Any) -> Array:
    if not (wanted := from_torch(dtype)).is_float:
        start, end = int(start), int(end)
    return cast(ops.linspace(float(start), float(end), steps), wanted)


@implements("eye eye.m")
def eye(rows: int, columns: int | None = None, *, dtype: Any = None, **options: Any) -> Array:
    return ops.eye(rows, columns, dtype=from_torch(dtype))

"""Views, and the ops that join, repeat or rearrange elements."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from ...._base.layout import to_axis
from ...._core.array import Array
from ...._core.registry import ops
from ..dtypes import from_torch, promote
from .operands import as_array, axes_of, axis_of, cast, fitting, sliced
from .table import implements

view = functools.partial(implements, traced_only=True)

view("alias detach lift_fresh lift_fresh_copy clone")(lambda x, memory_format=None: x)
view("view _unsafe_view")(lambda x, shape: x.reshape(shape))
view("view.dtype")(lambda x, dtype: x.view(from_torch(dtype).name))
view("permute")(lambda x, dims: ops.transpose(x, dims))
view("t")(lambda x: x.T)
view("transpose.int")(lambda x, first, second: x.swapaxes(first, second) if x.ndim else x)
view("unsqueeze")(lambda x, dim: ops.expand_dims(x, dim))
view("diagonal")(lambda x, offset=0, first=0, second=1: x.diagonal(offset, first, second))
view("unbind.int")(lambda x, dim=0: list(ops.unstack(x, axis=dim)))


@view("squeeze squeeze.dim squeeze.dims")
def squeeze(x: Array, dims: Any = None) -> Array:
    return x if dims == () else x.squeeze(tuple(axis for axis in axes_of(x, dims) if x.shape[axis] == 1))


@view("expand")
def expand(x: Array, size: Sequence[int], *, implicit: bool = False) -> Array:
    return ops.broadcast_to(x, [x.shape[axis - len(size)] if n == -1 else n for axis, n in enumerate(size)])


@view("slice.Tensor")
def slice_of(x: Array, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1) -> Array:
    return sliced(x, axis_of(x, dim), start, end, step)


@view("select.int")
def select(x: Array, dim: int, index: int) -> Array:
    return x[(*[slice(None)] * axis_of(x, dim), index)]


@view("split_with_sizes")
def split_with_sizes(x: Array, sizes: Sequence[int], dim: int = 0) -> list[Array]:
    return [slice_of(x, dim, *bounds) for bounds in itertools.pairwise([0, *itertools.accumulate(sizes)])]


@view("split.Tensor")
def split(x: Array, size: int, dim: int = 0) -> list[Array]:
    return [slice_of(x, dim, start, start + size) for start in range(0, x.shape[dim] or 1, size or 1)]


@view("copy")
def copy(x: Array, values: Any, non_blocking: bool = False) -> Array:
    return ops.broadcast_to(as_array(values, x._view.dtype), x.shape)


def _with_part(part_of: Any, x: Array, values: Array, *where: Any) -> Array:
    result = x.copy()
    part_of(result, *where)[...] = values
    return result


view("slice_scatter")(functools.partial(_with_part, slice_of))
view("select_scatter")(functools.partial(_with_part, select))


@implements("cat")
def cat(arrays: Sequence[Array], dim: int = 0) -> Array:
    dtype = functools.reduce(promote, (x._view.dtype for x in arrays))
    # An empty vector may stand beside tensors of any shape.
    parts = [cast(x, dtype) for x in arrays if x.shape != (0,)]
    return ops.concatenate(parts, dim) if parts else cast(arrays[0], dtype)


@implements("flip")
def flip(x: Array, dims: Sequence[int]) -> Array:
    return ops.flip(x, axes_of(x, dims)) if dims else x


@implements("roll")
def roll(x: Array, shifts: Sequence[int], dims: Sequence[int] = ()) -> Array:
    if len(shifts) != (len(dims) or 1):
        raise ValueError(f"shifts and dimensions must align, and are {shifts} and {dims}")
    if not x.size:
        return x
    return ops.roll(x, shifts, [to_axis(dim, x.ndim) for dim in dims]) if dims else ops.roll(x, shifts[0])


@implements("repeat")
def repeat(x: Array, repeats: Sequence[int]) -> Array:
    if len(repeats) < x.ndim:
        raise ValueError(f"a tensor of {x.ndim} dimensions needs at least as many repeats, not {repeats}")
    return ops.tile(x, repeats)


def _triangle(name: str, x: Array, diagonal: int = 0) -> Array:
    if x.ndim < 2:
        raise ValueError("the input must have at least 2 dimensions")
    return getattr(ops, name)(x, diagonal)


implements("tril")(functools.partial(_triangle, "tril"))
implements("triu")(functools.partial(_triangle, "triu"))


@implements("constant_pad_nd")
def constant_pad(x: Array, padding: Sequence[int], value: Any = 0) -> Array:
    """A negative padding cuts."""
    if len(padding) % 2 or len(padding) > 2 * x.ndim:
        raise ValueError(f"the padding {padding} does not fit an input of the shape {x.shape}")
    pairs = [(0, 0)] * (x.ndim - len(padding) // 2) + list(zip(padding[::2], padding[1::2], strict=True))[::-1]
    shape = [n + before + after for n, (before, after) in zip(x.shape, pairs, strict=True)]
    result = ops.full(shape, fitting(value, x._view.dtype), x.dtype)
    kept = x[tuple(slice(max(-a, 0), max(n + min(b, 0), 0)) for n, (a, b) in zip(x.shape, pairs, strict=True))]
    if kept.size:
        result[tuple(slice(max(a, 0), max(a, 0) + n) for n, (a, _) in zip(kept.shape, pairs, strict=True))] = kept
    return result

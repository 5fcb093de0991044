"""NEP 18: NumPy's functions. Each function here has the name and the leading parameters of NumPy's."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ... import array_api as xp
from ..._base.layout import contiguous, to_axes, to_axis, to_shape
from ..._core import array
from ..._core.array import Array, ArrayBase
from ..._functions import manipulation
from ..._functions.table_ops import BUILTIN
from ...array_api._manipulation import sliced
from . import (
    reductions,  # noqa: F401 (It registers its functions.)
    shared,
)
from .shared import IMPLEMENTED, delivered, implements, numpy_dtype, register

_signature = functools.cache(inspect.signature)


def dispatch(
    array: Any,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: Mapping[str, Any],
) -> Any:
    if not all(issubclass(each, ArrayBase | np.ndarray) for each in types):
        return NotImplemented
    name = f"{function.__module__}.{function.__name__}"
    if function not in IMPLEMENTED:
        shared.refuse(name)
    implementation, options = IMPLEMENTED[function], shared.significant(keywords)
    try:
        with array.device:  # Where host operands and new arrays go.
            return implementation(*arguments, **options)
    except TypeError:
        try:
            _signature(implementation).bind(*arguments, **options)
        except TypeError as error:
            shared.refuse(f"{name} with these arguments ({error})")
        raise


def _on(x: Any) -> Array:
    return array.asarray(x)


# ---- Questions that need no elements


def _described(x: Any) -> Any:
    return x.dtype if isinstance(x, ArrayBase) else x


register("shape", lambda a: a.shape)
register("ndim", lambda a: a.ndim)
register("size", lambda a, axis=None: math.prod(a.shape[each] for each in to_axes(axis, a.ndim)))
register("iscomplexobj", lambda x: False)
register("isrealobj", lambda x: True)


@implements("result_type")
def _result_type(*operands: Any) -> np.dtype[Any]:
    try:
        return xp.result_type(*(np.dtype(x) if isinstance(x, str) else _described(x) for x in operands))
    except TypeError:  # A dtype that only NumPy has.
        return np.result_type(*map(_described, operands))


# ---- New arrays. Those that take no array come here through `like=`.

register("asarray asanyarray", lambda a, dtype=None, *, copy=None: xp.asarray(a, dtype=numpy_dtype(dtype), copy=copy))
register("empty", lambda shape, dtype=None: xp.empty(shape, dtype=numpy_dtype(dtype)))
register("zeros", lambda shape, dtype=None: xp.zeros(shape, dtype=numpy_dtype(dtype)))
register("ones", lambda shape, dtype=None: xp.ones(shape, dtype=numpy_dtype(dtype)))
register("full", lambda shape, fill_value, dtype=None: xp.full(shape, fill_value, dtype=numpy_dtype(dtype)))
register("eye", lambda N, M=None, k=0, dtype=None: xp.eye(N, M, k=k, dtype=numpy_dtype(dtype)))
register("copy", lambda a, order="K": a.copy())
register("astype", lambda x, dtype, copy=True, device=None: xp.astype(x, np.dtype(dtype), copy=copy, device=device))


@implements("array")
def _new_array(object: Any, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0) -> Array:
    return _padded(xp.asarray(object, dtype=numpy_dtype(dtype), copy=copy), ndmin)


@implements("arange")
def _arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None) -> Array:
    return xp.arange(start, stop, step, dtype=numpy_dtype(dtype))


def _like(make: Callable[..., Array], a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    return make(a.shape if shape is None else shape, dtype=a.dtype if dtype is None else np.dtype(dtype))


register("empty_like", functools.partial(_like, xp.empty))
register("zeros_like", functools.partial(_like, xp.zeros))
register("ones_like", functools.partial(_like, xp.ones))


@implements("full_like")
def _full_like(a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    return _like(functools.partial(xp.full, fill_value=fill_value), a, dtype, shape=shape)


# ---- Shapes

register("reshape", lambda a, shape, *, copy=None: manipulation.reshape(a, shape, copy=copy))
register("ravel", lambda a: _on(a).ravel())
register("transpose", lambda a, axes=None: manipulation.transpose(a, axes))
register("matrix_transpose", lambda x: _on(x).mT)
register("moveaxis", lambda a, source, destination: xp.moveaxis(_on(a), source, destination))
register("squeeze", lambda a, axis=None: manipulation.squeeze(a, axis))
register("expand_dims", lambda a, axis: xp.expand_dims(_on(a), axis))
register("broadcast_to", lambda array, shape: xp.broadcast_to(array, shape))
register("broadcast_arrays", lambda *arrays: xp.broadcast_arrays(*map(_on, arrays)))
register("flip", lambda m, axis=None: xp.flip(m, axis=axis))
register("flipud", lambda m: xp.flip(m, axis=0))
register("fliplr", lambda m: xp.flip(m, axis=1))
register("roll", lambda a, shift, axis=None: xp.roll(_on(a), shift, axis=axis))
register("tile", lambda A, reps: xp.tile(_on(A), reps))
register("repeat", lambda a, repeats, axis=None: xp.repeat(_on(a), repeats, axis=axis))
register("unstack", lambda x, *, axis=0: xp.unstack(_on(x), axis=axis))
register("meshgrid", lambda *xi, indexing="xy": xp.meshgrid(*map(_on, xi), indexing=indexing))
register("tril", lambda m, k=0: xp.tril(_square(_on(m)), k=k))
register("triu", lambda m, k=0: xp.triu(_square(_on(m)), k=k))
register("atleast_1d", lambda *arrays: _one_or_all([_padded(x, 1) for x in arrays]))
register("atleast_2d", lambda *arrays: _one_or_all([_padded(x, 2) for x in arrays]))


def _square(x: Array) -> Array:
    return xp.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x


def _padded(x: Any, ndim: int) -> Array:
    return _on(x)[(*[None] * (ndim - np.ndim(x)), ...)]


def _one_or_all(arrays: Sequence[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


@implements("swapaxes")
def _swapaxes(a: Any, axis1: int, axis2: int) -> Array:
    order = list(range(a.ndim))
    first, second = to_axis(axis1, a.ndim), to_axis(axis2, a.ndim)
    order[first], order[second] = second, first
    return _on(a).transpose(order)


def _join(join: Callable[..., Array], arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Array:
    parts = [_on(x) for x in arrays]
    if dtype is not None and not all(np.can_cast(x.dtype, dtype, "same_kind") for x in parts):
        raise TypeError(f"not all of the arrays can be cast to {dtype} within their kind; use astype")
    return delivered(join.__name__, join([array.asarray(x, dtype) for x in parts], axis), out)


_concatenate = register("concatenate", functools.partial(_join, manipulation.concatenate))
register("stack", functools.partial(_join, manipulation.stack))
register("vstack", lambda tup, *, dtype=None: _concatenate([_padded(x, 2) for x in tup], dtype=dtype))
register("append", lambda arr, values, axis=None: _concatenate([arr, values], axis))


@implements("hstack")
def _hstack(tup: Any, *, dtype: Any = None) -> Array:
    parts = [_padded(x, 1) for x in tup]
    return _concatenate(parts, min(parts[0].ndim - 1, 1), dtype=dtype)


@implements("array_split")
def _array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    axis = to_axis(axis, ary.ndim)
    if np.ndim(indices_or_sections):
        ends = [0, *map(int, indices_or_sections), ary.shape[axis]]
    elif (sections := int(indices_or_sections)) > 0:
        length, longer = divmod(ary.shape[axis], sections)
        ends = [part * length + min(part, longer) for part in range(sections + 1)]
    else:
        raise ValueError(f"there must be at least one section, not {sections}")
    return [sliced(_on(ary), axis, *ends[part : part + 2]) for part in range(len(ends) - 1)]


@implements("split")
def _split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    parts = _array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"the axis does not split into {len(parts)} equal parts; use np.array_split")
    return parts


# ---- Elements

register(
    "take",
    lambda a, indices, axis=None, out=None, mode="raise": manipulation.take(a, indices, axis, mode=mode, out=out),
)
register("where", lambda condition, x, y: BUILTIN["where"](condition, x, y))
register("real", lambda val: xp.real(val))
register("imag", lambda val: xp.imag(val))
register("isposinf", lambda x, out=None: BUILTIN["equal"](x, math.inf, out=out))
register("isneginf", lambda x, out=None: BUILTIN["equal"](x, -math.inf, out=out))
register("outer", lambda a, b, out=None: BUILTIN["multiply"](_on(a).reshape(-1, 1), _on(b).ravel(), out=out))


@implements("take_along_axis")
def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Array:
    return xp.take_along_axis(_on(arr).ravel() if axis is None else _on(arr), _on(indices), axis=axis or 0)


@implements("unravel_index")
def _unravel_index(indices: Any, shape: Any) -> tuple[Array, ...]:
    layout = contiguous(to_shape(shape))
    places = _within(indices, math.prod(layout.shape))
    return tuple(places // stride % length for length, stride in zip(layout.shape, layout.strides, strict=True))


@implements("ravel_multi_index")
def _ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    layout = contiguous(to_shape(dims))
    return sum(_within(x, n) * step for x, n, step in zip(multi_index, layout.shape, layout.strides, strict=True))


def _within(indices: Any, length: int) -> Array:
    """As i64. The check waits for the device."""
    places = _on(indices)
    if not xp.isdtype(places.dtype, "integral"):
        raise TypeError(f"indices must be integers, not {places.dtype}")
    if ((places < 0) | (places >= length)).any():
        raise ValueError(f"each index must be from 0 to {length - 1}")
    return places.astype("i64", copy=False)


@implements("clip")
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None) -> Array:
    return BUILTIN["clip"](a, a_min if min is None else min, a_max if max is None else max, out=out)


@implements("round around")
def _round(a: Any, decimals: int = 0, out: Any = None) -> Array:
    return delivered("round", xp.round(a, decimals), out) if decimals else BUILTIN["round"](a, out=out)


@implements("nan_to_num")
def _nan_to_num(x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    if x.dtype.kind in "biu":
        return array.asarray(x, copy=copy or None)
    return BUILTIN["nan_to_num"](x, nan, posinf, neginf, out=None if copy else x)


@implements("copyto")
def _copyto(dst: Any, src: Any, *, where: Any = True) -> None:
    BUILTIN["where"](where, src, dst, out=dst)


@implements("isclose")
def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    return BUILTIN["isclose"](a, b, rtol, atol, equal_nan)


register("allclose", functools.wraps(_isclose)(lambda *given, **options: bool(_isclose(*given, **options).all())))


@implements("array_equal")
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    a1, a2 = _on(a1), _on(a2)
    return a1.shape == a2.shape and bool(((a1 == a2) | ((a1 != a1) & (a2 != a2)) if equal_nan else a1 == a2).all())


@implements("diff")
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    a = _on(a)
    axis = to_axis(axis, a.ndim)

    def end(given: Any) -> Array | None:
        if given is None or n == 0:
            return None
        return _on(given) if np.ndim(given) else xp.broadcast_to(given, (*a.shape[:axis], 1, *a.shape[axis + 1 :]))

    return xp.diff(a, axis=axis, n=n, prepend=end(prepend), append=end(append))

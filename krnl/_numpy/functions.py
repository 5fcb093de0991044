"""NEP 18: NumPy's functions. Each function here has the name and the leading parameters of NumPy's."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from .. import _array, _layout, _manipulation
from .. import array_api as xp
from .._array import Array, Operators
from .._functions import BUILTIN
from ..array_api._manipulation import sliced
from . import shared
from .shared import delivered, numpy_dtype

F = TypeVar("F", bound=Callable[..., Any])
IMPLEMENTED: dict[Callable[..., Any], Callable[..., Any]] = {}
_signature = functools.cache(inspect.signature)


def dispatch(
    array: Any,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: Mapping[str, Any],
) -> Any:
    if not all(issubclass(each, Operators | np.ndarray) for each in types):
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


def _register(names: str, implementation: F) -> F:
    IMPLEMENTED.update({getattr(np, name): implementation for name in names.split()})
    return implementation


def _implements(names: str) -> Callable[[F], F]:
    return functools.partial(_register, names)


def _on(x: Any) -> Array:
    return _array.asarray(x)


# ---- Questions that need no elements


def _described(x: Any) -> Any:
    return x.dtype if isinstance(x, Operators) else x


_register("shape", lambda a: a.shape)
_register("ndim", lambda a: a.ndim)
_register("size", lambda a, axis=None: math.prod(a.shape[each] for each in _layout.to_axes(axis, a.ndim)))
_register("iscomplexobj", lambda x: False)
_register("isrealobj", lambda x: True)


@_implements("result_type")
def _result_type(*operands: Any) -> np.dtype[Any]:
    try:
        return xp.result_type(*(np.dtype(x) if isinstance(x, str) else _described(x) for x in operands))
    except TypeError:  # A dtype that only NumPy has.
        return np.result_type(*map(_described, operands))


# ---- New arrays. Those that take no array come here through `like=`.

_register("asarray asanyarray", lambda a, dtype=None, *, copy=None: xp.asarray(a, dtype=numpy_dtype(dtype), copy=copy))
_register("empty", lambda shape, dtype=None: xp.empty(shape, dtype=numpy_dtype(dtype)))
_register("zeros", lambda shape, dtype=None: xp.zeros(shape, dtype=numpy_dtype(dtype)))
_register("ones", lambda shape, dtype=None: xp.ones(shape, dtype=numpy_dtype(dtype)))
_register("full", lambda shape, fill_value, dtype=None: xp.full(shape, fill_value, dtype=numpy_dtype(dtype)))
_register("eye", lambda N, M=None, k=0, dtype=None: xp.eye(N, M, k=k, dtype=numpy_dtype(dtype)))
_register("copy", lambda a, order="K": a.copy())
_register("astype", lambda x, dtype, copy=True, device=None: xp.astype(x, np.dtype(dtype), copy=copy, device=device))


@_implements("array")
def _new_array(object: Any, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0) -> Array:
    return _padded(xp.asarray(object, dtype=numpy_dtype(dtype), copy=copy), ndmin)


@_implements("arange")
def _arange(start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None) -> Array:
    return xp.arange(start, stop, step, dtype=numpy_dtype(dtype))


def _like(make: Callable[..., Array], a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    return make(a.shape if shape is None else shape, dtype=a.dtype if dtype is None else np.dtype(dtype))


_register("empty_like", functools.partial(_like, xp.empty))
_register("zeros_like", functools.partial(_like, xp.zeros))
_register("ones_like", functools.partial(_like, xp.ones))


@_implements("full_like")
def _full_like(a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    return _like(functools.partial(xp.full, fill_value=fill_value), a, dtype, shape=shape)


# ---- Shapes

_register("reshape", lambda a, shape, *, copy=None: _manipulation.reshape(a, shape, copy=copy))
_register("ravel", lambda a: _on(a).ravel())
_register("transpose", lambda a, axes=None: _manipulation.transpose(a, axes))
_register("matrix_transpose", lambda x: _on(x).mT)
_register("moveaxis", lambda a, source, destination: xp.moveaxis(_on(a), source, destination))
_register("squeeze", lambda a, axis=None: _manipulation.squeeze(a, axis))
_register("expand_dims", lambda a, axis: xp.expand_dims(_on(a), axis))
_register("broadcast_to", lambda array, shape: xp.broadcast_to(array, shape))
_register("broadcast_arrays", lambda *arrays: xp.broadcast_arrays(*map(_on, arrays)))
_register("flip", lambda m, axis=None: xp.flip(m, axis=axis))
_register("flipud", lambda m: xp.flip(m, axis=0))
_register("fliplr", lambda m: xp.flip(m, axis=1))
_register("roll", lambda a, shift, axis=None: xp.roll(_on(a), shift, axis=axis))
_register("tile", lambda A, reps: xp.tile(_on(A), reps))
_register("repeat", lambda a, repeats, axis=None: xp.repeat(_on(a), repeats, axis=axis))
_register("unstack", lambda x, *, axis=0: xp.unstack(_on(x), axis=axis))
_register("meshgrid", lambda *xi, indexing="xy": xp.meshgrid(*map(_on, xi), indexing=indexing))
_register("tril", lambda m, k=0: xp.tril(_square(_on(m)), k=k))
_register("triu", lambda m, k=0: xp.triu(_square(_on(m)), k=k))
_register("atleast_1d", lambda *arrays: _one_or_all([_padded(x, 1) for x in arrays]))
_register("atleast_2d", lambda *arrays: _one_or_all([_padded(x, 2) for x in arrays]))


def _square(x: Array) -> Array:
    return xp.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x


def _padded(x: Any, ndim: int) -> Array:
    return _on(x)[(*[None] * (ndim - np.ndim(x)), ...)]


def _one_or_all(arrays: Sequence[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


@_implements("swapaxes")
def _swapaxes(a: Any, axis1: int, axis2: int) -> Array:
    order = list(range(a.ndim))
    first, second = _layout.to_axis(axis1, a.ndim), _layout.to_axis(axis2, a.ndim)
    order[first], order[second] = second, first
    return _on(a).transpose(order)


def _join(join: Callable[..., Array], arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Array:
    parts = [_on(x) for x in arrays]
    if dtype is not None and not all(np.can_cast(x.dtype, dtype, "same_kind") for x in parts):
        raise TypeError(f"not all of the arrays can be cast to {dtype} within their kind; use astype")
    return delivered(join.__name__, join([_array.asarray(x, dtype) for x in parts], axis), out)


_concatenate = _register("concatenate", functools.partial(_join, _manipulation.concatenate))
_register("stack", functools.partial(_join, _manipulation.stack))
_register("vstack", lambda tup, *, dtype=None: _concatenate([_padded(x, 2) for x in tup], dtype=dtype))
_register("append", lambda arr, values, axis=None: _concatenate([arr, values], axis))


@_implements("hstack")
def _hstack(tup: Any, *, dtype: Any = None) -> Array:
    parts = [_padded(x, 1) for x in tup]
    return _concatenate(parts, min(parts[0].ndim - 1, 1), dtype=dtype)


@_implements("array_split")
def _array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    axis = _layout.to_axis(axis, ary.ndim)
    if np.ndim(indices_or_sections):
        ends = [0, *map(int, indices_or_sections), ary.shape[axis]]
    elif (sections := int(indices_or_sections)) > 0:
        length, longer = divmod(ary.shape[axis], sections)
        ends = [part * length + min(part, longer) for part in range(sections + 1)]
    else:
        raise ValueError(f"there must be at least one section, not {sections}")
    return [sliced(_on(ary), axis, *ends[part : part + 2]) for part in range(len(ends) - 1)]


@_implements("split")
def _split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    parts = _array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"the axis does not split into {len(parts)} equal parts; use np.array_split")
    return parts


# ---- Elements

_register(
    "take",
    lambda a, indices, axis=None, out=None, mode="raise": _manipulation.take(a, indices, axis, mode=mode, out=out),
)
_register("where", lambda condition, x, y: BUILTIN["where"](condition, x, y))
_register("real", lambda val: xp.real(val))
_register("imag", lambda val: xp.imag(val))
_register("isposinf", lambda x, out=None: BUILTIN["equal"](x, math.inf, out=out))
_register("isneginf", lambda x, out=None: BUILTIN["equal"](x, -math.inf, out=out))
_register("outer", lambda a, b, out=None: BUILTIN["multiply"](_on(a).reshape(-1, 1), _on(b).ravel(), out=out))


@_implements("take_along_axis")
def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Array:
    return xp.take_along_axis(_on(arr).ravel() if axis is None else _on(arr), _on(indices), axis=axis or 0)


@_implements("unravel_index")
def _unravel_index(indices: Any, shape: Any) -> tuple[Array, ...]:
    layout = _layout.contiguous(_layout.to_shape(shape))
    places = _within(indices, math.prod(layout.shape))
    return tuple(places // stride % length for length, stride in zip(layout.shape, layout.strides, strict=True))


@_implements("ravel_multi_index")
def _ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    layout = _layout.contiguous(_layout.to_shape(dims))
    return sum(_within(x, n) * step for x, n, step in zip(multi_index, layout.shape, layout.strides, strict=True))


def _within(indices: Any, length: int) -> Array:
    """As i64. The check waits for the device."""
    places = _on(indices)
    if not xp.isdtype(places.dtype, "integral"):
        raise TypeError(f"indices must be integers, not {places.dtype}")
    if ((places < 0) | (places >= length)).any():
        raise ValueError(f"each index must be from 0 to {length - 1}")
    return places.astype("i64", copy=False)


@_implements("clip")
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None) -> Array:
    return BUILTIN["clip"](a, a_min if min is None else min, a_max if max is None else max, out=out)


@_implements("round around")
def _round(a: Any, decimals: int = 0, out: Any = None) -> Array:
    if decimals == 0 or (decimals > 0 and a.dtype.kind in "iu"):
        return BUILTIN["round"](a, out=out)
    scale, whole = 10.0 ** abs(decimals), BUILTIN["round"]
    rounded = whole(a * scale) / scale if decimals > 0 else whole(a / scale) * scale
    return delivered("round", rounded.astype(a.dtype, copy=False), out)


@_implements("nan_to_num")
def _nan_to_num(x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    if x.dtype.kind in "biu":
        return _array.asarray(x, copy=copy or None)
    return BUILTIN["nan_to_num"](x, nan, posinf, neginf, out=None if copy else x)


@_implements("copyto")
def _copyto(dst: Any, src: Any, *, where: Any = True) -> None:
    BUILTIN["where"](where, src, dst, out=dst)


@_implements("isclose")
def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    return BUILTIN["isclose"](a, b, rtol, atol, equal_nan)


_register("allclose", functools.wraps(_isclose)(lambda *given, **options: bool(_isclose(*given, **options).all())))


@_implements("array_equal")
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    a1, a2 = _on(a1), _on(a2)
    return a1.shape == a2.shape and bool(((a1 == a2) | ((a1 != a1) & (a2 != a2)) if equal_nan else a1 == a2).all())


@_implements("diff")
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    a = _on(a)
    axis = _layout.to_axis(axis, a.ndim)

    def end(given: Any) -> Array | None:
        if given is None or n == 0:
            return None
        return _on(given) if np.ndim(given) else xp.broadcast_to(given, (*a.shape[:axis], 1, *a.shape[axis + 1 :]))

    return xp.diff(a, axis=axis, n=n, prepend=end(prepend), append=end(append))


# ---- Reductions and scans


def _extreme(
    name: str, a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Array:
    return shared.reduce(name, a, axis, None, out, keepdims, initial, where)


def _place(name: str, a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Array:
    return BUILTIN[name](a, axis, out=out, keepdims=keepdims)


def _spread(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    return BUILTIN[name](a, axis, dtype=numpy_dtype(dtype), out=out, keepdims=keepdims, ddof=ddof or correction)


def _scan(name: str, a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Array:
    return BUILTIN[name](a, axis, dtype=numpy_dtype(dtype), out=out)


def _ignoring_nan(function: Callable[..., Array], filler: bool) -> Callable[..., Array]:
    return lambda a, *arguments, **options: function(xp.where(a != a, filler, a), *arguments, **options)


def _nan_extreme(name: str, filler: float, a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    if a.dtype.kind in "biu":
        return BUILTIN[name](a, axis, out=out, keepdims=keepdims)
    missing = xp.isnan(a)
    extreme = BUILTIN[name](xp.where(missing, filler, a), axis, keepdims=keepdims)
    return delivered(name, xp.where(missing.all(axis, keepdims=keepdims), math.nan, extreme), out)


for _shared, _names in (
    (shared.reduce, "sum prod"),
    (_extreme, "max min amax amin any all"),
    (_place, "argmax argmin"),
    (_spread, "var std"),
    (_scan, "cumsum cumprod"),
):
    for _name in _names.split():
        _register(_name, functools.partial(_shared, BUILTIN[_name].__name__))

for _name in ("sum", "prod", "cumsum", "cumprod"):
    _register(f"nan{_name}", _ignoring_nan(IMPLEMENTED[getattr(np, _name)], _name.endswith("prod")))

_register("nanmax", functools.partial(_nan_extreme, "max", -math.inf))
_register("nanmin", functools.partial(_nan_extreme, "min", math.inf))
_register("cumulative_sum", xp.cumulative_sum)
_register("cumulative_prod", xp.cumulative_prod)
_register("count_nonzero", lambda a, axis=None, *, keepdims=False: xp.count_nonzero(a, axis=axis, keepdims=keepdims))


@_implements("mean")
def _mean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    return BUILTIN["mean"](a, axis, dtype=numpy_dtype(dtype), out=out, keepdims=keepdims)


@_implements("nanmean")
def _nanmean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    if a.dtype.kind in "biu":
        return _mean(a, axis, dtype, out, keepdims)
    present, dtype = a == a, a.dtype if dtype is None else np.dtype(dtype)
    total = xp.where(present, a, 0).sum(axis, dtype=xp.result_type(dtype, xp.float32), keepdims=keepdims)
    return delivered("nanmean", (total / present.sum(axis, keepdims=keepdims)).astype(dtype, copy=False), out)


@_implements("ptp")
def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    return BUILTIN["subtract"](a.max(axis, keepdims=keepdims), a.min(axis, keepdims=keepdims), out=out)

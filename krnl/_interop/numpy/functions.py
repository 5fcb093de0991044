"""NEP 18: NumPy's functions, each as a call of krnl's."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from ... import _table
from ..._core.array import Array, ArrayBase
from ..._core.convert import asarray
from ..._core.registry import provides
from ..._functions import (
    axes,
    comparisons,
    complex_parts,
    creation,
    cumulative,
    diagonals,
    differences,
    dtype_info,
    einsum,
    elementwise,
    fft,
    frequencies,
    grids,
    histograms,
    indexing,
    indices,
    inspection,
    interpolation,
    joining,
    like,
    manipulation,
    masks,
    moments,
    nan_reductions,
    padding,
    products,
    put,
    quantiles,
    reductions,
    repeating,
    sets,
    sliding,
    sorting,
    unique,
)
from ..._functions.operands import delivered
from ..._functions.table_ops import BUILTIN
from ..._primitives import catalog
from . import linalg, shared

_signature = functools.cache(inspect.signature)


@provides("array_function")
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
    at = _dtype_place(implementation)
    arguments = tuple(shared.numpy_dtype(x) if place == at else x for place, x in enumerate(arguments))
    try:
        with array.device:  # Where host operands and new arrays go.
            return implementation(*arguments, **options)
    except TypeError:
        try:
            _signature(implementation).bind(*arguments, **options)
        except TypeError as error:
            shared.refuse(f"{name} with these arguments ({error})")
        raise


@functools.cache
def _dtype_place(function: Callable[..., Any]) -> int | None:
    """Return the position of the `dtype` argument, which is read as NumPy reads it."""
    names = [x.name for x in _signature(function).parameters.values() if x.kind < x.VAR_POSITIONAL]
    return names.index("dtype") if "dtype" in names else None


# ---- Adapters. Each has the leading parameters of NumPy's function.


def _result_type(*operands: Any) -> np.dtype[Any]:
    try:
        return dtype_info.result_type(*(np.dtype(x) if isinstance(x, str) else x for x in operands))
    except TypeError:  # A dtype that only NumPy has.
        return np.result_type(*(x.dtype if isinstance(x, ArrayBase) else x for x in operands))


def _may_share_memory(a: Any, b: Any, /) -> bool:
    """Compare the bounds, as NumPy does. Nothing on the host shares memory with an Array."""
    return isinstance(a, Array) and isinstance(b, Array) and 0 not in (a.size, b.size) and a._view.may_overlap(b._view)


def _like(make: Callable[..., Array], a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    return make(a, dtype, shape=shape)


def _full_like(a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    return like.full_like(a, fill_value, dtype, shape=shape)


def _join(join: Callable[..., Array], arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Array:
    return delivered(join.__name__, join(joining.parts_in(arrays, dtype), axis), out)


def _take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Array:
    return indexing.take(a, indices, axis, mode=mode, out=out)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None) -> Array:
    return BUILTIN["clip"](a, a_min if min is None else min, a_max if max is None else max, out=out)


def _round(a: Any, decimals: int = 0, out: Any = None) -> Array:
    return elementwise.round(a, decimals, out=out)


def _nan_to_num(x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    if x.dtype.kind in "biu":
        return asarray(x, copy=copy or None)
    return BUILTIN["nan_to_num"](x, nan, posinf, neginf, out=None if copy else x)


def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    return BUILTIN["isclose"](a, b, rtol, atol, equal_nan)


def _mean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    return BUILTIN["mean"](a, axis, dtype=dtype, out=out, keepdims=keepdims)


def _extreme(
    name: str, a: Any, axis: Any = None, out: Any = None, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Array:
    return reductions.reduce(name, a, axis, None, out, keepdims, initial, where)


def _arg_extreme(name: str, a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Array:
    return BUILTIN[name](a, axis, out=out, keepdims=keepdims)


def _var_or_std(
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
    ddof = reductions.chosen_ddof(ddof, correction)
    return BUILTIN[name](a, axis, dtype=dtype, out=out, keepdims=keepdims, ddof=ddof)


def _scan(name: str, a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Array:
    return BUILTIN[name](a, axis, dtype=dtype, out=out)


def _einsum(*operands: Any, order: str = "K", casting: str = "safe", **options: Any) -> Array:
    if order not in ("K", "A") or casting != "safe":
        shared.refuse(f"numpy.einsum with order={order!r} and casting={casting!r}")
    return einsum.einsum(*operands, **options)


def _polyval(p: Any, x: Any) -> Array:
    p, x = asarray(p), asarray(x)
    value = like.zeros_like(x)
    for coefficient in p:
        value = value * x + coefficient
    return value


def _ix(*vectors: Any) -> tuple[Array, ...]:
    arrays = [asarray(x, "i64" if np.size(x) == 0 else None) for x in vectors]
    if any(x.ndim != 1 for x in arrays):
        raise ValueError("numpy.ix_ takes vectors")
    return tuple(
        axes.along(masks.flatnonzero(x) if x.dtype == bool else x, at, len(arrays)) for at, x in enumerate(arrays)
    )


def _windows(x: Any, window_shape: Any, axis: Any = None, *, writeable: bool = False) -> Array:
    if writeable:
        shared.refuse("sliding_window_view with writeable=True")
    return sliding.sliding_window_view(x, window_shape, axis)


# ---- The tables

# These have NumPy's signatures already.
_DIRECT = {
    put: "copyto place put put_along_axis putmask",
    axes: """
        atleast_1d atleast_2d broadcast_arrays expand_dims fliplr flipud matrix_transpose moveaxis ravel swapaxes
    """,
    comparisons: "allclose array_equal isneginf isposinf",
    complex_parts: "angle imag real",
    cumulative: "cumulative_prod cumulative_sum diff",
    diagonals: "diag diagonal eye trace tril triu",
    differences: "gradient",
    elementwise: "outer",
    grids: "linspace meshgrid",
    histograms: "bincount digitize histogram histogram_bin_edges",
    indexing: "compress extract",
    indices: "ravel_multi_index take_along_axis unravel_index",
    inspection: "iscomplexobj isrealobj ndim shape size",
    joining: "append array_split hstack split unstack vstack",
    like: "array",
    masks: "argwhere flatnonzero",
    moments: "average corrcoef cov",
    nan_reductions: "nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmin nanprod nanstd nansum nanvar",
    padding: "pad",
    products: "dot inner tensordot vdot",
    interpolation: "interp",
    quantiles: "median nanmedian nanpercentile nanquantile percentile quantile",
    sets: "intersect1d isin setdiff1d union1d",
    unique: "unique unique_all unique_counts unique_inverse unique_values",
    sorting: "argpartition argsort lexsort partition searchsorted sort",
    reductions: "ptp",
    repeating: "repeat roll tile",
    sliding: "convolve correlate",
}
# Each of these adapters serves several rows of the table of ops, and takes the row's name first.
_BY_ROW: dict[Callable[..., Any], str] = {
    reductions.reduce: "sum prod",
    _extreme: "max min amax amin any all",
    _arg_extreme: "argmax argmin",
    _var_or_std: "var std",
    _scan: "cumsum cumprod",
}
# Those that take no array come here through `like=`.
_ADAPTED: dict[str, Callable[..., Any]] = {
    "arange": lambda start=0, stop=None, step=1, dtype=None: creation.arange(start, stop, step, dtype),
    "around": _round,
    "asanyarray": lambda a, dtype=None, *, copy=None: asarray(a, dtype, copy=copy),
    "asarray": lambda a, dtype=None, *, copy=None: asarray(a, dtype, copy=copy),
    "astype": lambda x, dtype, copy=True, device=None: dtype_info.astype(x, np.dtype(dtype), copy=copy, device=device),
    "broadcast_to": lambda array, shape: manipulation.broadcast_to(array, shape),
    "clip": _clip,
    "concatenate": functools.partial(_join, manipulation.concatenate),
    "copy": lambda a, order="K": a.copy(),
    "count_nonzero": lambda a, axis=None, *, keepdims=False: BUILTIN["count_nonzero"](a, axis, keepdims=keepdims),
    "einsum": _einsum,
    "empty": lambda shape, dtype=None: creation.empty(shape, dtype),
    "empty_like": functools.partial(_like, like.empty_like),
    "flip": lambda m, axis=None: manipulation.flip(m, axis),
    "full": lambda shape, fill_value, dtype=None: creation.full(shape, fill_value, dtype),
    "full_like": _full_like,
    "isclose": _isclose,
    "ix_": _ix,
    "mean": _mean,
    "nan_to_num": _nan_to_num,
    "nonzero": lambda a: masks.nonzero(a),
    "ones": lambda shape, dtype=None: creation.ones(shape, dtype),
    "ones_like": functools.partial(_like, like.ones_like),
    "polyval": _polyval,
    "reshape": lambda a, shape, *, copy=None: manipulation.reshape(a, shape, copy=copy),
    "result_type": _result_type,
    "may_share_memory": _may_share_memory,
    "round": _round,
    "squeeze": lambda a, axis=None: manipulation.squeeze(a, axis),
    "stack": functools.partial(_join, manipulation.stack),
    "take": _take,
    "transpose": lambda a, axes=None: manipulation.transpose(a, axes),
    "where": lambda condition, x=None, y=None: masks.where(condition, x, y),
    "zeros": lambda shape, dtype=None: creation.zeros(shape, dtype),
    "zeros_like": functools.partial(_like, like.zeros_like),
}
IMPLEMENTED: dict[Callable[..., Any], Callable[..., Any]] = {
    **{getattr(np, name): getattr(module, name) for module, names in _DIRECT.items() for name in names.split()},
    **{
        getattr(np, name): functools.partial(adapter, BUILTIN[name].__name__)
        for adapter, names in _BY_ROW.items()
        for name in names.split()
    },
    **{getattr(np, name): adapter for name, adapter in _ADAPTED.items()},
    **linalg.IMPLEMENTED,
    **{getattr(np.fft, name): getattr(frequencies, name) for name in ("fftshift", "ifftshift")},
    **{getattr(np.fft, name): getattr(fft, name) for name in np.fft.__all__ if hasattr(fft, name)},
    np.lib.stride_tricks.sliding_window_view: _windows,
    **{
        getattr(np, name): catalog.public_functions()[row.name]
        for row in _table.builtin_primitives().values()
        for name in row.numpy
    },
}

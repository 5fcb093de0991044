"""Products of a sparse matrix and a dense array."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..._base.dtypes import BOOL, F32, F64, U32, U64, DType, promote
from ..._base.layout import contiguous
from ..._core.array import Array, wrap
from ..._core.bind import bind
from ..._core.convert import on_device
from ..._core.registry import ops, provides
from ..._core.view import View
from ..._launch.planners import sparse_runs
from ..._primitives.complex_parts import by_parts
from ..._primitives.sparse_product import SPARSE_PRODUCT
from ..._transforms.custom_vjp import custom_vjp
from .. import indexing
from ..axes import moveaxis
from ..creation import zeros
from .pattern import Pattern


@provides("sparse_matmul")
def sparse_matmul(a: Any, b: Any) -> Array:
    """Compute `a @ b`, where one is a sparse matrix and the other an Array."""
    first, second = a.shape, b.shape
    if not (first and second) or first[-1] != second[max(len(second) - 2, 0)]:
        raise ValueError(f"matmul: the shapes {first} and {second} do not fit")
    if type(a) is not Array and type(b) is not Array:
        if not (a._stands_for_array or b._stands_for_array):
            raise TypeError("matmul takes only one sparse matrix; call to_dense() on the other")
        a, b = (a, b.to_dense()) if b._stands_for_array else (a.to_dense(), b)
    is_left = type(b) is Array
    s, x = (a._settled(), b) if is_left else (b._settled(), a)
    if type(s) is Array:  # It is traced, and its gaps are not 0.
        return ops.matmul(*((s, x) if is_left else (x, s)))  # type: ignore[no-any-return]

    pattern, values, view = s._pattern, wrap(s._data), on_device(x, s._pattern.device)
    if is_left and len(second) <= 2 and view.dtype is s._data.dtype and view.dtype in (F32, F64):
        return _product(pattern, values, x)  # type: ignore[no-any-return]  # The commonest need no views or casts.
    if view.dtype.is_complex:
        return by_parts(lambda part: s @ part if is_left else part @ s, x)
    if not is_left:
        pattern, values = _transposed(pattern, values)
    dtype, axis = promote(s._data.dtype, view.dtype), max(x.ndim - 2, 0) if is_left else x.ndim - 1
    x = _widened(moveaxis(x, axis, 0) if axis else x, dtype)
    rest = x.shape[1:]
    sums = _product(pattern, _widened(values, dtype), x.reshape(len(x), math.prod(rest)) if rest[1:] else x)
    sums = sums.reshape(pattern.shape[0], *rest) if rest[1:] else sums
    if dtype.kind == "signed" and dtype.size >= 4:
        sums = sums.view(dtype.name)
    return moveaxis(sums, 0, axis).astype(dtype.name) if axis else sums.astype(dtype.name, copy=False)


def _widened(x: Array, dtype: DType) -> Array:
    """Cast to a dtype that the kernels take. Integers wrap alike whatever their sign, and bools are counted."""
    if dtype.is_float:
        return x if x._view.dtype is dtype else x.astype(dtype.name)
    wide = U32 if dtype is BOOL else dtype.wide
    return x.astype(wide.name, copy=False).view((U64 if dtype.size == 8 else U32).name)


def _transposed(pattern: Pattern, values: Array) -> tuple[Pattern, Array]:
    return pattern.transposed, _taken(values, pattern.on_device("column_order"))


def _taken(values: Array, places: View) -> Array:
    return wrap(indexing.index(values._view, [places], "clip"))


def _in_parts(pattern: Pattern, values: Array, x: Array) -> Array:
    """Multiply, and keep the dtype of the sums. The work is divided until each operand fits one segment."""
    (rows, length), rest, entries, dtype = pattern.shape, x.shape[1:], values.size, x._view.dtype.compute
    if rest == (1,):
        return _in_parts(pattern, values, x[:, 0])[:, None]
    if not entries or 0 in rest:
        return zeros((rows, *rest), dtype.name, pattern.device)
    segment_bytes = pattern.device._executor.caps.segment_bytes
    room, height = segment_bytes // dtype.size, max(length, sparse_runs.most_rows(rows, entries))
    if max(height, entries) > room or 4 * sparse_runs.most_words(rows, entries) > segment_bytes:
        if length > room or rows == 1:
            first, second = (
                _in_parts(part, _taken(values, places), x[span])
                for span, part, places in pattern.derived("column halves", lambda: _column_halves(pattern))
            )
            return first + second
        halves = pattern.derived("row halves", lambda: _row_halves(pattern))
        return ops.concatenate([_in_parts(part, values[span], x) for span, part in halves])  # type: ignore[no-any-return]
    if rest and rest[0] > (step := room // height):
        parts = [_in_parts(pattern, values, x[:, at : at + step]) for at in range(0, rest[0], step)]
        return ops.concatenate(parts, 1)  # type: ignore[no-any-return]
    params, table = pattern.derived(("table", not rest), lambda: _table(pattern, not rest))
    sums = wrap(bind(SPARSE_PRODUCT, pattern.device, (table, values._view, x._view), params)[0])
    return sums if params.rows == rows else wrap(sums._view.with_layout(contiguous((rows, *rest))))


def _backward(pattern: Pattern, values: Array, residuals: None, cotangent: Array) -> tuple[Array]:
    return (_product(*_transposed(pattern, values), cotangent.astype(values.dtype, copy=False)),)


_product = custom_vjp(_in_parts, nondiff_argnums=(0, 1))
_product.defvjp(lambda *arguments: (_in_parts(*arguments), None), _backward)


def _table(pattern: Pattern, for_vector: bool) -> tuple[sparse_runs.Table, View]:
    params, words = sparse_runs.arranged(pattern.indptr, pattern.indices, for_vector)
    return params, pattern.uploaded(words)


def _row_halves(pattern: Pattern) -> list[tuple[slice, Pattern]]:
    """Split the rows. Each half comes with its range of the entries."""
    middle, halves = pattern.shape[0] // 2, []
    for indptr in (pattern.indptr[: middle + 1], pattern.indptr[middle:]):
        span, shape = slice(int(indptr[0]), int(indptr[-1])), (len(indptr) - 1, pattern.shape[1])
        halves.append((span, Pattern(pattern.device, shape, indptr - indptr[0], pattern.indices[span])))
    return halves


def _column_halves(pattern: Pattern) -> list[tuple[slice, Pattern, View]]:
    """Split the columns. Each half comes with its range of them, and the places of its entries."""
    (rows, length), halves = pattern.shape, []
    for start, end in ((0, length // 2), (length // 2, length)):
        places = np.flatnonzero((start <= pattern.indices) & (pattern.indices < end))
        indptr = np.searchsorted(places, pattern.indptr).astype(np.int64)
        part = Pattern(pattern.device, (rows, end - start), indptr, pattern.indices[places] - start)
        halves.append((slice(start, end), part, pattern.uploaded(places)))
    return halves

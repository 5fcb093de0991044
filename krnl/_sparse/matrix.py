"""Matrix: a CSR matrix, and what krnl's functions do with one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _dtypes, _host, _layout, _tracing, _view
from .._array import Array, ArrayBase, call, index_array, key_items, out_view, wrap
from .._creation import arange, zeros
from .._dtypes import DType, DTypeLike
from .._functions import BUILTIN
from .._op import Fold, Op
from .._ops import copy, folds, lookup
from .._ops.lookup import Indices, Mode
from .._runtime import captures
from .._runtime import device as devices
from .._runtime.device import Device, DeviceLike
from .._view import View
from .pattern import Pattern, canonical
from .reduce import reduce_rows


class Matrix(ArrayBase):
    """A CSR matrix on a device. `krnl.sparse.asarray` makes one, and krnl's ops, reductions and scans take it."""

    __slots__ = ("_background", "_data", "_pattern")
    # The value of the gaps, if it is not zero. That is so only in a traced function, which may yet bring it back.
    _background: Array | None
    _data: View
    _pattern: Pattern

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make a sparse matrix with krnl.sparse.asarray")

    @property
    def shape(self) -> tuple[int, int]:
        return self._pattern.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._data.dtype.numpy

    @property
    def device(self) -> Device:
        return self._pattern.device

    @property
    def nnz(self) -> int:
        """The number of stored entries, explicit zeros included."""
        return self._data.size

    @property
    def data(self) -> Array:
        """The stored values, row by row. Writing to it changes the matrix."""
        return wrap(self._data)

    @data.setter
    def data(self, values: Any) -> None:
        self.data[...] = values

    @property
    def indices(self) -> Array:
        """The column of each stored value, read-only."""
        return wrap(self._pattern.on_device("indices"))

    @property
    def indptr(self) -> Array:
        """Where each row starts in `data`, and where the last one ends; read-only."""
        return wrap(self._pattern.on_device("indptr"))

    @property
    def T(self) -> Matrix:
        """A transposed copy."""
        order = self._pattern.on_device("column_order")
        return matrix(self._pattern.transposed, lookup.index(self._data, [order], "clip"), self._background)

    def astype(self, dtype: DTypeLike) -> Matrix:
        """A copy whose values are cast, as by `krnl.cast`."""
        with _tracing.recording(None):
            background = None if self._background is None else self._background.astype(dtype)
        return matrix(self._pattern, copy.copy(self._data, _dtypes.resolve(dtype)), background)

    def copy(self) -> Matrix:
        return self.astype(self.dtype)

    def to_dense(self) -> Array:
        """As an Array on the same device."""
        places = self._pattern.flattened.on_device("indices")
        return wrap(lookup.scattered(self._gap()._view, self.shape, places, self._data))

    def numpy(self) -> Any:
        """A dense NumPy copy. This waits for the device."""
        dense = np.zeros(self.shape, self.dtype)
        dense.reshape(-1)[self._pattern.places] = self.data.numpy()
        return dense

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array`. SciPy has no f16 or bf16 there, so those become f32."""
        import scipy.sparse  # SciPy is no dependency.

        values = self.data.numpy().astype(self._data.dtype.compute.numpy, copy=False)
        return scipy.sparse.csr_array((values, self._pattern.indices.copy(), self._pattern.indptr.copy()), self.shape)

    def __getitem__(self, key: Any) -> Array:
        """Elements by integers, slices and arrays of integers, as a dense Array."""
        return self._index(key_items(key, self.device), "raise")

    def __bool__(self) -> bool:
        raise ValueError("a sparse matrix has no truth value; use krnl.any or krnl.all")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        raise TypeError("this needs a dense array, which could be far larger; call to_dense() on the sparse matrix")

    def __copy__(self) -> Matrix:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Matrix:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return asarray, (self.to_scipy(), self._data.dtype.name)

    def __repr__(self) -> str:
        return f"Matrix(shape={self.shape}, nnz={self.nnz}, dtype={self.dtype})"

    def _gap(self) -> Array:
        if self._background is not None:
            return self._background
        with _tracing.recording(None):
            return zeros((), self.dtype, self.device)

    def _settled(self) -> Matrix | Array:
        return self if self._background is None else self.to_dense()

    def _in(self, pattern: Pattern) -> Array:
        """Its values at the entries of a pattern that includes its own."""
        if len(pattern.indices) == self.nnz:
            return self.data
        places = pattern.places_of(self._pattern)
        return wrap(lookup.scattered(self._gap()._view, pattern.indices.shape, places, self._data))

    def _call(self, op: Op, operands: Sequence[Any], values: Sequence[object], out: Array | None) -> Any:
        def called(replace: Callable[[Matrix], Array], out: Array | None = None) -> Array:
            return call(op, [replace(x) if isinstance(x, Matrix) else x for x in operands], values, out)

        sparse = [x for x in operands if isinstance(x, Matrix)]
        others = [x for x in (*operands, *values) if not isinstance(x, Matrix)]
        is_alike = all((x.shape, x.device) == (self.shape, self.device) for x in sparse)
        are_known = all(x is None or (_host.is_scalar(x) and not isinstance(x, _tracing.TracedNumber)) for x in others)
        if out is not None or not is_alike or not are_known:
            return called(Matrix.to_dense, out)
        pattern = functools.reduce(Pattern.union, [x._pattern for x in sparse])
        data = called(lambda x: x._in(pattern))

        def is_zero() -> bool:
            with captures.paused():
                return not called(Matrix._gap)

        with _tracing.recording(None):
            key = (
                "keeps zero",
                op,
                *(x.dtype if isinstance(x, Matrix) else _tracing.identity_of(x) for x in (*operands, *values)),
            )
            is_plain = all(x._background is None for x in sparse)
            keeps_zero = self.device._engine.latest_plans.get(key, is_zero) if is_plain else is_zero()
            result = matrix(pattern, data._view, None if keeps_zero else called(Matrix._gap))
        return result if _tracing.active.get() else result._settled()

    def _fold(
        self, row: Fold, axis: Any, keepdims: bool, dtype: DType | None, values: Sequence[object], out: Array | None
    ) -> Array:
        axes = _layout.to_axes(axis, 2)
        if row.is_scan or not axes or self._background is not None:
            return self.to_dense()._fold(row, axis, keepdims, dtype, values, out)
        shape = folds.reduced_shape(self.shape, axes, keepdims)
        result_dtype = folds.dtypes_of(row, self._data.dtype, dtype)[1]
        if out is not None:
            folds.check_out(row.name, out_view(out, self.device), shape, result_dtype)
        rows = self.T if axes == (0,) else self
        pattern = rows._pattern.flattened if len(axes) == 2 else rows._pattern
        reduced = functools.partial(reduce_rows, row, pattern, dtype=dtype, values=values)
        result = wrap(
            _view.unfused(f"sparse {row.name}", reduced, [rows._data], pattern.shape[:1], result_dtype)
        ).reshape(shape)
        if out is None:
            return result
        out[...] = result
        return out

    def _index(self, key: Sequence[Any], mode: Mode) -> Array:
        items = lookup.expanded(key, self.shape)
        if len(items) != 2:
            raise IndexError("a sparse matrix keeps its two axes, so None is no index for it")
        given = {
            axis: x if isinstance(x, View) else index_array(x, self.device)
            for axis, x in enumerate(items)
            if not isinstance(x, slice)
        }
        places = iter(lookup.checked(self.device, list(given.values()), [self.shape[axis] for axis in given], mode))
        row, column = (
            arange(*x.indices(length), device=self.device)
            if isinstance(x, slice)
            else wrap(lookup.from_front(next(places), length, mode))
            for x, length in zip(items, self.shape, strict=True)
        )
        return self._search(row if len(given) == 2 else row[(..., *[None] * column.ndim)], column)

    def _search(self, row: Array, column: Array) -> Array:
        """Bisects each row for its column, all at once."""
        shape = lookup.common_shape([row.shape, column.shape])
        if not self.nnz:
            return wrap(copy.copy(self._gap()._view, shape=shape))
        where, columns = BUILTIN["where"], self.indices
        at, end = self.indptr.take(row, mode="clip"), self.indptr.take(row + 1, mode="clip")
        for step in (1 << bit for bit in reversed(range((self._pattern.longest - 1).bit_length()))):
            further = at + step
            at = where((further < end) & (columns.take(further, mode="clip") <= column), further, at)
        is_stored = (at < end) & (columns.take(at, mode="clip") == column)
        return where(is_stored, self.data.take(at, mode="clip"), self._gap())

    def _flat_index(self, indices: Indices, mode: Mode) -> Array:
        return matrix(self._pattern.flattened, self._data, self._background)._index([0, indices], mode)


def matrix(pattern: Pattern, data: View, background: Array | None = None) -> Matrix:
    made = Matrix.__new__(Matrix)
    made._pattern, made._data, made._background = pattern, data, background
    return made


def asarray(source: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Matrix:
    """A Matrix from a SciPy sparse matrix or array of any format, which is left as it is.

    Rows are sorted, duplicates are added up, and explicit zeros are kept. A malformed one raises ValueError.
    """
    if isinstance(source, Matrix):
        target = source.device if device is None else devices.resolve(device)
        if target is not source.device:
            pattern = Pattern(target, source.shape, source._pattern.indptr, source._pattern.indices)
            source = matrix(pattern, source.data.to_device(target)._view)
        made: Matrix = source
    elif hasattr(source, "tocsr"):
        if source.format != "csr":
            source = source.copy()
            if hasattr(source, "check_format"):
                source.check_format(full_check=True)  # SciPy's conversions trust the indices.
            source = source.tocsr()
        pattern, data = canonical(devices.resolve(device), source.shape, source.data, source.indices, source.indptr)
        made = matrix(pattern, _view.upload(pattern.device, data))
    else:
        raise TypeError(f"krnl.sparse.asarray takes a SciPy sparse matrix, not {type(source).__name__}")
    return made if dtype is None or _dtypes.resolve(dtype) is made._data.dtype else made.astype(dtype)


asarray.__module__ = "krnl.sparse"  # Pickles name it.

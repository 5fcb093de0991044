"""Matrix: a CSR matrix, and what krnl's functions do with one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from ..._base import host
from ..._base.dtypes import DType, DTypeLike, check_real, to_dtype
from ..._base.layout import to_axes
from ..._base.traced_numbers import TracedNumber, identity_of
from ..._core import device as devices
from ..._core.array import Array, Compressed, wrap
from ..._core.bind import tracing
from ..._core.convert import out_view
from ..._core.device import Device, DeviceLike
from ..._core.primitive import Spec, check_out
from ..._core.view import View, upload
from ..._primitives import copy, reduce
from ..._primitives.scatter import scattered
from ..._runtime import captures
from ..._table.op import Op, Reduction
from .. import indexing
from ..calls import call
from ..creation import zeros
from ..indexing import Mode
from ..keys import Indices, key_items
from ..operands import delivered
from ..table_ops import reduced
from . import from_scipy, product, scaling  # noqa: F401  `product` provides `@`.
from .densify import densified, explained
from .lookup import looked_up
from .pattern import Pattern
from .reduce import reduce_rows

# In a traced function, a matrix also serves for what the plain function has as an Array, since later ops may bring
# its gaps back to zero. This is then the value of the gaps: 0 if they are back. Any other matrix has None.
Background: TypeAlias = Array | Literal[0] | None


def _in_place(name: str) -> Callable[[Matrix, Any], Any]:
    def method(self: Matrix, other: Any) -> Any:
        return self._updated(getattr(self, f"__{name}__")(other))

    return method


class Matrix(Compressed):
    """A CSR matrix on a device. `krnl.sparse.asarray` makes one, and krnl's ops, reductions and scans take it.

    Example:
        >>> from scipy.sparse import csr_array
        >>> m = krnl.sparse.asarray(csr_array([[0.0, 2.0], [-3.0, 0.0]]))
        >>> krnl.abs(m).sum(axis=1).tolist()
        [2.0, 3.0]
    """

    __slots__ = ("_background",)
    _background: Background
    _pattern: Pattern

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make a sparse matrix with krnl.sparse.asarray")

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self._pattern.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The values' type, as a NumPy dtype."""
        return self._data.dtype.numpy

    @property
    def device(self) -> Device:
        """The device that holds the values."""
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
        return self._like(self._pattern.transposed, indexing.index(self._data, [order], "clip"), self._background)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Matrix:
        """Cast the stored values, as `krnl.cast` does.

        Args:
            dtype: The dtype of the result.
            copy: If False, a matrix of that dtype is returned as it is.

        Example:
            >>> from scipy.sparse import csr_array
            >>> m = krnl.sparse.asarray(csr_array([[0.0, 2.0], [-3.0, 0.0]]))
            >>> m.astype("i32").data.tolist()
            [2, -3]
        """
        if not copy and to_dtype(dtype) is self._data.dtype:
            return self
        with tracing(None):
            background = self._background.astype(dtype) if isinstance(self._background, Array) else self._background
        return matrix(self._pattern, _stored(self.data.astype(dtype)), background)

    def copy(self) -> Matrix:
        """Return a matrix with the same pattern and a copy of the values."""
        return self.astype(self.dtype)

    def to_dense(self) -> Array:
        """Copy the matrix to a dense Array on the same device.

        Example:
            >>> from scipy.sparse import csr_array
            >>> m = krnl.sparse.asarray(csr_array([[0.0, 2.0], [-3.0, 0.0]]))
            >>> m.to_dense().tolist()
            [[0.0, 2.0], [-3.0, 0.0]]
        """
        return self._dense("to_dense() was called")

    def numpy(self) -> Any:
        """Copy the matrix to a dense NumPy array. This waits for the device.

        Example:
            >>> from scipy.sparse import csr_array
            >>> m = krnl.sparse.asarray(csr_array([[0.0, 2.0], [-3.0, 0.0]]))
            >>> m.numpy().tolist()
            [[0.0, 2.0], [-3.0, 0.0]]
        """
        dense = np.zeros(self.shape, self.dtype)
        dense.reshape(-1)[self._pattern.places] = self.data.numpy()
        return dense

    def to_scipy(self) -> Any:
        """Copy the matrix to a `scipy.sparse.csr_array`. SciPy has no f16 or bf16 there, so those become f32.

        Example:
            >>> from scipy.sparse import csr_array
            >>> m = krnl.sparse.asarray(csr_array([[0.0, 2.0], [-3.0, 0.0]]))
            >>> (m * 2).to_scipy().data.tolist()
            [4.0, -6.0]
        """
        import scipy.sparse  # SciPy is no dependency.

        values = self.data.numpy().astype(self._data.dtype.compute.numpy, copy=False)
        return scipy.sparse.csr_array((values, self._pattern.indices.copy(), self._pattern.indptr.copy()), self.shape)

    def __getitem__(self, key: Any) -> Array:
        """Elements by integers, slices, masks and arrays of integers, as a dense Array."""
        items = key_items(key, self.device)
        if self._stands_for_array and any(item is None for item in items):
            return self._dense("None in an index adds an axis")[key]
        return self._index(items, "raise")

    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, ("add", "sub", "mul", "truediv"))
    __ifloordiv__, __imod__, __ipow__ = map(_in_place, ("floordiv", "mod", "pow"))
    __iand__, __ior__, __ixor__, __ilshift__, __irshift__ = map(_in_place, ("and", "or", "xor", "lshift", "rshift"))

    def __bool__(self) -> bool:
        if self._stands_for_array and self.shape == (1, 1):
            return bool(self[0, 0])
        raise ValueError("a sparse matrix has no truth value; use krnl.any or krnl.all")

    def __len__(self) -> int:
        if self._stands_for_array:
            return self.shape[0]
        raise TypeError("the length of a sparse matrix is ambiguous; use shape[0] or nnz")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if self._stands_for_array:
            return self._dense("it was used as a dense array").__array__(dtype, copy)
        raise TypeError("this needs a dense array, which could be far larger; call to_dense() on the sparse matrix")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Array, name) or not self._stands_for_array:
            raise AttributeError(f"'Matrix' object has no attribute {name!r}", name=name, obj=self)
        size, itemsize = self.shape[0] * self.shape[1], self.dtype.itemsize
        sizes = {"size": size, "itemsize": itemsize, "nbytes": size * itemsize}
        return sizes[name] if name in sizes else getattr(self._dense(f"only an Array has {name}"), name)

    def __copy__(self) -> Matrix:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Matrix:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return asarray, (self.to_scipy(), self._data.dtype.name)

    def __repr__(self) -> str:
        return f"Matrix(shape={self.shape}, nnz={self.nnz}, dtype={self.dtype})"

    # ---- What krnl's functions do with a matrix

    @property
    def _stands_for_array(self) -> bool:
        return self._pattern.stands_for_array or self._background is not None

    def _like(self, pattern: Pattern, data: View, background: Background) -> Matrix:
        return matrix(pattern.for_array(self._pattern.stands_for_array), data, background)

    def _with_data(self, data: Any) -> Matrix:
        return matrix(self._pattern, data, self._background)

    def _gap(self) -> Array:
        """The value of the elements that are not stored."""
        if isinstance(self._background, Array):
            return self._background
        with tracing(None):
            return zeros((), self.dtype, self.device)

    def _dense(self, reason: str) -> Array:
        return wrap(densified(self._pattern, self._gap()._view, self._data, reason))

    def _settled(self, reason: str = "the ops of a fused function do not take 0 to 0") -> Matrix | Array:
        if self._background is None:
            return self
        return self._dense(reason) if isinstance(self._background, Array) else matrix(self._pattern, self._data)

    def _updated(self, result: Any) -> Any:
        """The outcome of an in-place operator: this matrix with the values of `result`, if it can hold them."""
        if not isinstance(result, Matrix):
            return result
        if self._background is not None:  # As the Array that it serves for, which keeps its dtype.
            check_out("this operator", Spec(self._data.shape, result._data.dtype), self._data, "use astype")
            result = result.astype(self.dtype, copy=False)
            self._pattern, self._data, self._background = result._pattern, result._data, result._background
        elif result._background is None and (result.nnz, result.dtype) == (self.nnz, self.dtype):
            copy.assign(self._data, result._data)  # Its pattern includes this one, so they are the same.
            self._pattern = self._pattern.for_array(result._pattern.stands_for_array)
        else:
            return result
        return self

    def _values_in(self, pattern: Pattern) -> Array:
        """Return this matrix's values at the entries of a pattern that includes its own."""
        if len(pattern.indices) == self.nnz:
            return self.data
        places = pattern.places_of(self._pattern)
        return wrap(scattered(self._gap()._view, pattern.indices.shape, places, self._data))

    def _call(self, op: Op, operands: Sequence[Any], values: Sequence[object], out: Array | None) -> Any:
        """Run an elementwise op that has this matrix among its operands, on the stored values if that serves."""

        def called(replace: Callable[[Matrix], Array]) -> Array:
            return call(op, [replace(x) if isinstance(x, Matrix) else x for x in operands], values, None)

        sparse = [x for x in operands if isinstance(x, Matrix)]
        if out is None and len(sparse) == 1 and self._background is None:
            place = next(at for at, x in enumerate(operands) if x is self)
            if (factors := scaling.at_entries(op, operands, place, self._pattern)) is not None:
                scaled = call(op, (factors, self.data) if place else (self.data, factors), values, None)
                return matrix(self._pattern.for_array(), _stored(scaled))
        if reason := self._why_dense(op, [*operands, *values], out):
            dense = [x._dense(reason) if isinstance(x, Matrix) else x for x in operands]
            with explained(self.shape, reason):
                return call(op, dense, values, out)
        pattern = functools.reduce(Pattern.union, [x._pattern for x in sparse])
        pattern = pattern.for_array(any(x._pattern.stands_for_array for x in sparse))
        data = _stored(called(lambda x: x._values_in(pattern)))

        def is_zero() -> bool:
            with captures.paused():
                return not called(Matrix._gap)

        with tracing(None):
            key = (
                "keeps zero",
                op,
                *(x.dtype if isinstance(x, Matrix) else identity_of(x) for x in (*operands, *values)),
            )
            is_plain = all(x._background is None for x in sparse)
            keeps_zero = self.device._executor.plans.get(key, is_zero) if is_plain else is_zero()
            result = matrix(pattern, data, (None if is_plain else 0) if keeps_zero else called(Matrix._gap))
        return result if data.is_traced else result._settled(f"this {op.name} does not take 0 to 0")

    def _why_dense(self, op: Op, arguments: Sequence[Any], out: Array | None) -> str | None:
        """Why the op needs whole matrices, whatever it makes of 0."""
        if out is not None:
            return f"{op.name} was given out="
        for x in arguments:
            if isinstance(x, Matrix):
                if (x.shape, x.device) != (self.shape, self.device):
                    return f"the matrices of {op.name} differ in shape or device"
            elif isinstance(x, TracedNumber):
                return f"{op.name} has a traced number, whose value is not known"
            elif x is not None and not host.is_scalar(x):
                return f"{op.name} has a dense operand"
        return None

    def _reduce(
        self,
        op: Reduction,
        axis: Any,
        keepdims: bool,
        dtype: DType | None,
        values: Sequence[object],
        out: Array | None,
    ) -> Array:
        axes = to_axes(axis, 2)
        if op.is_scan or not axes or isinstance(self._background, Array):
            reason = f"{op.name} gives a value for each element" if op.is_scan or not axes else "its gaps are not 0"
            dense = self._dense(reason)
            with explained(self.shape, reason):
                return reduced(op, dense, axis, keepdims, dtype, values, out)
        shape = reduce.reduced_shape(self.shape, axes, keepdims)
        result_dtype = reduce.dtypes_of(op, self._data.dtype, dtype)[1]
        if out is not None:
            check_out(op.name, Spec(shape, result_dtype), out_view(out, self.device))
        rows = self.T if axes == (0,) else self
        pattern = rows._pattern.flattened if len(axes) == 2 else rows._pattern
        return delivered(op.name, wrap(reduce_rows(op, pattern, rows._data, dtype, values)).reshape(shape), out)

    def _index(self, key: Sequence[Any], mode: Mode) -> Array:
        return looked_up(self._pattern, self.data, self._gap, key, mode)

    def _flat_index(self, indices: Indices, mode: Mode) -> Array:
        return looked_up(self._pattern.flattened, self.data, self._gap, [0, indices], mode)


def matrix(pattern: Pattern, data: View, background: Background = None) -> Matrix:
    made = Matrix.__new__(Matrix)
    made._pattern, made._data, made._background = pattern, data, background
    return made


def _stored(values: Array) -> View:
    """New values for a matrix."""
    check_real("a sparse matrix", values._view.dtype)
    return values._view


def asarray(source: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None) -> Matrix:
    """Make a Matrix from a SciPy sparse matrix or array of any format.

    Rows are sorted, duplicates are cast to `dtype` and then added up, and explicit zeros are kept.

    Args:
        source: The matrix, which is left as it is. A malformed one raises ValueError.
        dtype: The dtype of the result, by default the source's.
        device: Where the result lies: by default where a Matrix already does, or else on the default device.

    Example:
        >>> from scipy.sparse import csr_array
        >>> m = krnl.sparse.asarray(csr_array([[0.0, 2.0], [-3.0, 0.0]]))
        >>> m.data.tolist(), m.indices.tolist(), m.indptr.tolist()
        ([2.0, -3.0], [1, 0], [0, 1, 2])
    """
    wanted = None if dtype is None else to_dtype(dtype)
    if isinstance(source, Matrix):
        target = source.device if device is None else devices.resolve(device)
        if target is not source.device:
            pattern = Pattern(target, source.shape, source._pattern.indptr, source._pattern.indices)
            source = matrix(pattern, source.data.to_device(target)._view)
        made: Matrix = source
    elif hasattr(source, "tocsr"):
        pattern, data = from_scipy.entries(devices.resolve(device), source, wanted)
        made = matrix(pattern, _stored(wrap(upload(pattern.device, data))))
    else:
        raise TypeError(f"krnl.sparse.asarray takes a SciPy sparse matrix, not {type(source).__name__}")
    return made if wanted is None else made.astype(wanted.name, copy=False)


asarray.__module__ = "krnl.sparse"  # Pickles name it.

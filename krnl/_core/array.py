"""Array, the public face of a View, and what it shares with sparse matrices."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from .. import _table
from .._base.dtypes import DTypeLike, ScalarType, to_dtype
from .._base.layout import ShapeLike, to_axis
from . import device as devices
from . import shapes
from .device import Device, DeviceLike
from .operators import Arithmetic, InPlaceArithmetic
from .protocols import Conversions, NumPyOverrides
from .registry import hooks, method, ops
from .view import View, download, upload

if TYPE_CHECKING:
    _RowMethods = object
else:
    _names = [row.name for row in _table.builtin_primitives().values() if row.is_method]
    _RowMethods = type("RowMethods", (), {"__slots__": (), **{name: method(name) for name in _names}})


class ArrayBase(Arithmetic, NumPyOverrides):
    """What dense arrays and sparse matrices share."""

    __slots__ = ()

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    @abstractmethod
    def device(self) -> Device: ...

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]: ...

    @abstractmethod
    def astype(self, dtype: DTypeLike) -> Any: ...

    sum, prod, mean, var, std = map(method, ("sum", "prod", "mean", "var", "std"))
    min, max, argmin, argmax, any, all = map(method, ("min", "max", "argmin", "argmax", "any", "all"))
    cumsum, cumprod, take, dot = map(method, ("cumsum", "cumprod", "take", "dot"))


class Compressed(ArrayBase):
    """An array that is stored as a dense array of values, and a pattern on the host that says where they lie."""

    __slots__ = ("_data", "_pattern")
    _data: View
    _pattern: Any

    @abstractmethod
    def _with_data(self, data: Any) -> Any:
        """Return an array of the same pattern with other values."""

    @abstractmethod
    def _settled(self) -> Any:
        """What it is as the result of a traced function: itself, or an Array."""


class Array(ArrayBase, InPlaceArithmetic, Conversions, _RowMethods):
    """An n-dimensional array on a device. `krnl.asarray`, `krnl.zeros` and their kin make one.

    Example:
        >>> x = krnl.asarray([[1, 2], [3, 4]])
        >>> (x.T + 10)[0].tolist()
        [11, 13]
    """

    __slots__ = ("__weakref__", "_view")
    _view: View

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make an Array with krnl.asarray, krnl.zeros or their kin")

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._view.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in bytes as in NumPy."""
        return tuple(stride * self.itemsize for stride in self._view.layout.strides)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The elements' type, as a NumPy dtype."""
        return self._view.dtype.numpy

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return self._view.device

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._view.size

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self._view.dtype.size

    @property
    def nbytes(self) -> int:
        """The bytes of all elements."""
        return self.size * self.itemsize

    # ---- Copies

    def numpy(self) -> npt.NDArray[Any]:
        """Copy the elements to a NumPy array. This waits for the device.

        Example:
            >>> krnl.arange(3).numpy()
            array([0, 1, 2])
        """
        return download(self._view)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """Cast the elements, as `krnl.cast` does.

        Args:
            dtype: The dtype of the result.
            copy: If False, an array of that dtype is returned as it is.

        Example:
            >>> krnl.asarray([1.75, -1.75]).astype("i32").tolist()
            [1, -1]
        """
        target = to_dtype(dtype)
        return self if target is self._view.dtype and not copy else wrap(hooks.copy(self._view, target))

    def copy(self) -> Array:
        """A contiguous copy, in C order."""
        return wrap(hooks.copy(self._view))

    def to_device(self, device: DeviceLike, *, stream: None = None) -> Array:
        """Return this array if it is on `device`, or else a copy there.

        Args:
            device: A Device, or what `krnl.Device` takes to choose one.
            stream: Must be None. The array API has it.

        Example:
            >>> x = krnl.arange(3)
            >>> x.to_device(x.device) is x
            True
        """
        if stream is not None:
            raise ValueError("a device has one stream, which krnl orders itself; pass stream=None")
        target = devices.resolve(device)
        return self if target is self.device else wrap(upload(target, self.numpy()))

    # ---- Views

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return self.transpose()

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least two axes, and the shape is {self.shape}")
        return self.transpose(*range(self.ndim - 2), -1, -2)

    def transpose(self, *axes: Any) -> Array:
        """Return a view with the axes in another order, by default reversed.

        Args:
            *axes: The old axis at each new place, as one sequence or one by one.

        Example:
            >>> krnl.zeros((2, 3, 4)).transpose(2, 0, 1).shape
            (4, 2, 3)
        """
        return wrap(shapes.transpose(self._view, axes[0] if len(axes) == 1 else axes or None))

    permute = transpose

    def reshape(self, *lengths: Any, copy: bool | None = None) -> Array:
        """Give the elements another shape, as a view wherever that can be.

        Args:
            *lengths: The shape, as one sequence or one by one. One length may be -1.
            copy: True always copies, and False raises ValueError if it would have to.

        Example:
            >>> krnl.arange(4).reshape(2, -1).tolist()
            [[0, 1], [2, 3]]
        """
        return wrap(shapes.reshape(self._view, lengths[0] if len(lengths) == 1 else lengths, copy))

    def ravel(self) -> Array:
        """The elements along one axis, in C order. It is a view wherever it can be."""
        return self.reshape(-1)

    def squeeze(self, axis: ShapeLike | None = None) -> Array:
        """A view without these axes of length 1, by default without all such."""
        return wrap(shapes.squeeze(self._view, axis))

    def view(self, dtype: DTypeLike) -> Array:
        """Return a view of the same bytes as another dtype.

        Args:
            dtype: The dtype of the result. If its size differs, the last axis changes length.

        Example:
            >>> hex(krnl.ones(1, "f32").view("u32").item())
            '0x3f800000'
        """
        if isinstance(dtype, int | tuple) and not isinstance(dtype, ScalarType):
            raise TypeError("view takes a dtype; for another shape, use reshape")
        return wrap(shapes.reinterpret(self._view, to_dtype(dtype)))

    def __getitem__(self, key: Any) -> Array:
        if (view := self._view.indexed(key)) is None:
            return hooks.getitem(self, key)  # type: ignore[no-any-return]
        return wrap(view)

    def __setitem__(self, key: Any, value: Any) -> None:
        hooks.setitem(self, key, value)

    # ---- The rest of NumPy's methods

    clip, round, repeat, swapaxes, conj = map(method, ("clip", "round", "repeat", "swapaxes", "conj"))
    diagonal, trace = map(method, ("diagonal", "trace"))
    argsort, argpartition, searchsorted = map(method, ("argsort", "argpartition", "searchsorted"))
    nonzero, put = map(method, ("nonzero", "put"))
    conjugate = conj

    @property
    def real(self) -> Array:
        """The real part, as `krnl.real` gives it."""
        return ops.real(self)  # type: ignore[no-any-return]

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Array:
        """The imaginary part, as `krnl.imag` gives it."""
        return ops.imag(self)  # type: ignore[no-any-return]

    @imag.setter
    def imag(self, value: Any) -> None:
        if not self._view.dtype.is_complex:
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set; cast it to a complex dtype")
        self.imag[...] = value

    def compress(self, condition: Any, axis: Any = None, out: Array | None = None) -> Array:
        """Keep the slices along an axis for which a condition holds, as `krnl.compress` does.

        Args:
            condition: A vector, which may be shorter than the axis.
            axis: The axis. By default the array is flattened.
            out: An array to write to.

        Example:
            >>> krnl.arange(3).compress([True, False, True]).tolist()
            [0, 2]
        """
        return ops.compress(condition, self, axis, out)  # type: ignore[no-any-return]

    def flatten(self) -> Array:
        """Copy the elements to one axis, in C order.

        Example:
            >>> krnl.asarray([[1, 2], [3, 4]]).T.flatten().tolist()
            [1, 3, 2, 4]
        """
        return self.reshape(-1, copy=True)

    def fill(self, value: Any) -> None:
        """Set every element to one number.

        Args:
            value: The number.

        Example:
            >>> x = krnl.arange(4)
            >>> x[::2].fill(9)
            >>> x.tolist()
            [9, 1, 9, 3]
        """
        if np.ndim(value):
            raise ValueError("fill takes one number; for an array, assign to x[...]")
        self[...] = value

    def sort(
        self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None, descending: bool = False
    ) -> None:
        """Sort in place, in the order of `krnl.sort`.

        Args:
            axis: The axis to sort along.
            kind, stable, descending: As for `krnl.sort`.

        Example:
            >>> x = krnl.asarray([9, 3, 2, 1])
            >>> x[1:].sort()
            >>> x.tolist()
            [9, 1, 2, 3]
        """
        self[...] = ops.sort(self, to_axis(axis, self.ndim), kind, stable=stable, descending=descending)

    def partition(self, kth: Any, axis: int = -1, kind: str = "introselect") -> None:
        """Partition in place, as `krnl.partition` does.

        Args:
            kth, axis, kind: As for `krnl.partition`.

        Example:
            >>> x = krnl.asarray([9, 3, 5])
            >>> x.partition(1)
            >>> x[1].item()
            5
        """
        self[...] = ops.partition(self, kth, to_axis(axis, self.ndim), kind)


_new = object.__new__


def wrap(view: View) -> Array:
    array = _new(Array)
    array._view = view
    return array

"""Array, and turning other things into one."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

from . import _dtypes, _table, _view
from ._dtypes import DType, DTypeLike
from ._errors import RangeError
from ._ops import elementwise
from ._runtime import device as devices
from ._runtime.device import Device, DeviceLike
from ._scalar import ScalarElem
from ._view import View

_REPR_ELEMENTS = 1000


class Array:
    """An n-dimensional array on a device. `krnl.asarray`, `krnl.zeros` and their kin make one."""

    __slots__ = ("__weakref__", "_view")
    _view: View

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make an Array with krnl.asarray, krnl.zeros or their kin")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._view.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._view.dtype.numpy

    @property
    def device(self) -> Device:
        return self._view.device

    @property
    def ndim(self) -> int:
        return len(self._view.shape)

    @property
    def size(self) -> int:
        return self._view.size

    @property
    def itemsize(self) -> int:
        return self._view.dtype.size

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def numpy(self) -> npt.NDArray[Any]:
        """A NumPy copy. This waits for the device."""
        return _view.download(self._view)

    def item(self) -> Any:
        """The only element, as a Python number. This waits for the device."""
        if self.size != 1:
            raise ValueError(f"only an array of one element is a number, and this has {self.size}; use numpy()")
        return self.numpy().item()

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """Cast, as `krnl.cast` does. With `copy=False`, an array of that dtype is returned as it is."""
        target = _dtypes.resolve(dtype)
        return self if target is self._view.dtype and not copy else wrap(elementwise.cast(self._view, target))

    def copy(self) -> Array:
        return self.astype(self.dtype)

    def to_device(self, device: DeviceLike) -> Array:
        """This array if it is on `device`, or else a copy there."""
        target = devices.resolve(device)
        return self if target is self.device else wrap(_view.upload(target, self.numpy()))

    def __neg__(self) -> Array:
        return _apply("neg", self)

    def __abs__(self) -> Array:
        return _apply("abs", self)

    def __invert__(self) -> Array:
        return _apply("bitwise_not", self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if copy is False:
            raise ValueError("a krnl.Array is on its device, so NumPy can only have a copy of it")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    # NumPy's functions must refuse an Array, rather than download it unseen.
    __array_ufunc__ = None

    def __array_function__(self, *arguments: object) -> Any:
        return NotImplemented

    def __repr__(self) -> str:
        is_shown = 0 < self.size <= _REPR_ELEMENTS and self.device._engine.failure is None
        contents = np.array2string(self.numpy(), separator=", ", prefix="Array(") if is_shown else f"shape={self.shape}"
        return f"Array({contents}, dtype={self.dtype})"


def wrap(view: View) -> Array:
    array = Array.__new__(Array)
    array._view = view
    return array


def asarray(
    data: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An Array from an Array, a NumPy array, a number or nested lists.

    `dtype` converts by the rules of `krnl.cast`, but refuses Python numbers outside an integer type's
    range, as NumPy does. `copy=True` always copies, and `copy=False` raises ValueError if it would have to.
    """
    wanted = None if dtype is None else _dtypes.resolve(dtype)
    if isinstance(data, Array):
        target = data.device if device is None else devices.resolve(device)
        if target is data.device and wanted in (None, data._view.dtype):
            return data.copy() if copy else data
        array = None if copy is False else data.to_device(target)
    else:
        array = None if copy is False else wrap(_view.upload(devices.resolve(device), _on_host(data, wanted)))
    if array is None:
        raise ValueError("copy=False, but another device or dtype needs a copy; pass copy=None")
    return array if wanted is None else array.astype(wanted.numpy, copy=False)


def _on_host(data: Any, wanted: DType | None) -> npt.NDArray[Any]:
    if isinstance(data, np.ma.MaskedArray):
        raise TypeError("krnl has no masked arrays, and would lose the mask; pass data.filled(value)")
    source = np.asarray(data)
    if source.dtype == object and all(isinstance(item, ScalarElem) for item in source.flat):
        source = np.array([item.cast(item.dtype) for item in source.flat]).reshape(source.shape)
    is_python = isinstance(data, list | tuple | range) or type(data) in (int, float)
    if is_python and wanted is not None and source.dtype.kind in "iufO":
        try:
            if wanted.is_integer:
                return np.asarray(data, wanted.numpy)
            if source.dtype == object and all(isinstance(item, int | float) for item in source.flat):
                return source.astype(np.float64)  # Integers beyond 64 bits.
        except OverflowError as error:
            raise RangeError(f"{error}; choose a wider dtype") from None
    _dtypes.resolve(source.dtype)
    return source


def _apply(name: str, x: Array) -> Array:
    return wrap(elementwise.apply(_table.builtin()[name], [x._view], (), None))

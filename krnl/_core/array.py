"""Array, and turning other things into one."""

from __future__ import annotations

import inspect
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

import numpy as np
import numpy.typing as npt

from .. import _table
from .._base import dlpack, host
from .._base.dtypes import DType, DTypeLike, ScalarType, to_dtype
from .._base.layout import MAX_AXES, ShapeLike, to_axes, to_axis
from .._base.scalar import to_number
from .._base.tracing import active
from .._primitives import copy as copying
from .._primitives import gather, reduce
from .._primitives import map as elementwise
from .._primitives.gather import Indices, Mode
from .._primitives.map import Scalar
from .._table.op import Op, Reduction
from . import device as devices
from . import shapes
from .device import Device, DeviceLike
from .operators import Arithmetic, InPlaceArithmetic
from .protocols import Conversions, NumPyOverrides
from .view import View, upload


def reduction_function(row: Reduction) -> Callable[..., Array]:
    """The public function of a reduction or a scan, which is a method too."""
    options = {"keepdims": False, "dtype": None, "out": None}
    options |= {x.name: inspect.Parameter.empty if x.required else x.default for x in row.parameters}  # type: ignore[misc]
    if row.is_scan:
        del options["keepdims"]
    positional, keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    leading = [inspect.Parameter("x", positional), inspect.Parameter("axis", positional, default=None)]
    signature = inspect.Signature(
        [*leading, *(inspect.Parameter(name, keyword, default=d) for name, d in options.items())]
    )

    def function(x: Any, axis: Any = None, **keywords: Any) -> Array:
        given: dict[str, Any] = options | keywords
        if len(given) > len(options) or any(value is inspect.Parameter.empty for value in given.values()):
            raise TypeError(f"{row.name} takes {signature}, not {', '.join(keywords) or 'only those two'}")
        dtype, out = None if given["dtype"] is None else to_dtype(given["dtype"]), given["out"]
        x = x if isinstance(x, ArrayBase) else wrap(on_device(x, device_of([out])))
        values = [given[parameter.name] for parameter in row.parameters]
        return x._reduce(row, axis, bool(given.get("keepdims")), dtype, values, out)  # type: ignore[no-any-return]

    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = row.name
    function.__doc__ = row.doc
    return function


def _method(name: str) -> Callable[..., Array]:
    return reduction_function(_table.builtin_reductions()[name])


class ArrayBase(Arithmetic, NumPyOverrides):
    """What dense arrays and sparse matrices share."""

    __slots__ = ()

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    @abstractmethod
    def device(self) -> Device: ...

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]: ...

    @abstractmethod
    def astype(self, dtype: DTypeLike) -> Any: ...

    sum, prod, mean, var, std = map(_method, ("sum", "prod", "mean", "var", "std"))
    min, max, argmin, argmax, any, all = map(_method, ("min", "max", "argmin", "argmax", "any", "all"))
    cumsum, cumprod = map(_method, ("cumsum", "cumprod"))

    def take(
        self, indices: Any, axis: SupportsIndex | None = None, *, mode: Mode = "raise", out: Array | None = None
    ) -> Array:
        """As `krnl.take`."""
        if not self.ndim and axis is not None:
            to_axis(axis, 1)  # As in NumPy, a 0-d array counts as a vector.
            axis = None
        return self._take([indices], mode, out, None if axis is None else to_axis(axis, self.ndim))

    def _take(self, indices: Sequence[Any], mode: Mode, out: Array | None, axis: int | None = 0) -> Array:
        """With one of `indices` for each axis from `axis` on, or for the flattened elements."""
        if mode not in ("raise", "clip", "wrap"):
            raise ValueError(f'mode must be "raise", "clip" or "wrap", not {mode!r}')
        target = None if out is None else out_view(out, self.device)
        key = [index_array(item, self.device) for item in indices]
        if axis is None:
            result = self._flat_index(key[0], mode)
        else:
            before, after = self.shape[:axis], self.shape[axis + len(key) :]
            if 0 in before or (0 in after and mode != "raise"):  # NumPy looks at no index then.
                nothing = self._index([*[slice(None)] * axis, *[np.empty(0, np.int64)] * len(key)], mode)
                result = nothing.reshape((*before, *gather.common_shape([item.shape for item in key]), *after))
            else:
                result = self._index([*[slice(None)] * axis, *key], mode)
        if target:
            reduce.check_out("take", target, result.shape, result._view.dtype)
            copying.assign(target, result._view)
        return result if out is None else out

    @abstractmethod
    def _index(self, key: Sequence[Any], mode: Mode) -> Array:
        """A copy of some elements. The key's arrays come from `index_array`."""

    @abstractmethod
    def _flat_index(self, indices: Indices, mode: Mode) -> Array: ...

    @abstractmethod
    def _reduce(
        self,
        row: Reduction,
        axis: Any,
        keepdims: bool,
        dtype: DType | None,
        values: Sequence[object],
        out: Array | None,
    ) -> Array: ...


class Array(ArrayBase, InPlaceArithmetic, Conversions):
    """An n-dimensional array on a device. `krnl.asarray`, `krnl.zeros` and their kin make one."""

    __slots__ = ("__weakref__", "_view")
    _view: View

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make an Array with krnl.asarray, krnl.zeros or their kin")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._view.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as in NumPy."""
        return tuple(stride * self.itemsize for stride in self._view.layout.strides)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._view.dtype.numpy

    @property
    def device(self) -> Device:
        return self._view.device

    @property
    def size(self) -> int:
        return self._view.size

    @property
    def itemsize(self) -> int:
        return self._view.dtype.size

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    # ---- Copies

    def numpy(self) -> npt.NDArray[Any]:
        """A NumPy copy. This waits for the device."""
        return copying.download(self._view)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """Cast, as `krnl.cast` does. With `copy=False`, an array of that dtype is returned as it is."""
        target = to_dtype(dtype)
        return self if target is self._view.dtype and not copy else wrap(copying.copy(self._view, target))

    def copy(self) -> Array:
        """A contiguous copy, in C order."""
        return wrap(copying.copy(self._view))

    def to_device(self, device: DeviceLike, *, stream: None = None) -> Array:
        """This array if it is on `device`, or else a copy there."""
        if stream is not None:
            raise ValueError("a device has one stream, which krnl orders itself; pass stream=None")
        target = devices.resolve(device)
        return self if target is self.device else wrap(upload(target, self.numpy()))

    # ---- Views

    @property
    def T(self) -> Array:
        return self.transpose()

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least two axes, and the shape is {self.shape}")
        return self.transpose(*range(self.ndim - 2), -1, -2)

    def transpose(self, *axes: Any) -> Array:
        """A view with the axes in this order, by default reversed."""
        return wrap(shapes.transpose(self._view, axes[0] if len(axes) == 1 else axes or None))

    permute = transpose

    def reshape(self, *lengths: Any, copy: bool | None = None) -> Array:
        """The elements in another shape, of which one length may be -1. It is a view wherever it can be."""
        return wrap(shapes.reshape(self._view, lengths[0] if len(lengths) == 1 else lengths, copy))

    def ravel(self) -> Array:
        """The elements along one axis, in C order. It is a view wherever it can be."""
        return self.reshape(-1)

    def squeeze(self, axis: ShapeLike | None = None) -> Array:
        """A view without these axes of length 1, by default without all such."""
        return wrap(shapes.squeeze(self._view, axis))

    def view(self, dtype: DTypeLike) -> Array:
        """The same bytes as another dtype. If its size differs, the last axis changes length."""
        if isinstance(dtype, int | tuple) and not isinstance(dtype, ScalarType):
            raise TypeError("view takes a dtype; for another shape, use reshape")
        return wrap(shapes.reinterpret(self._view, to_dtype(dtype)))

    def __getitem__(self, key: Any) -> Array:
        items = key_items(key, self.device)
        if any(isinstance(item, View | np.ndarray) for item in items):
            return self._index(items, "raise")
        return wrap(self._view.with_layout(self._view.layout.index(key)))

    def _index(self, key: Sequence[Any], mode: Mode) -> Array:
        return wrap(gather.index(self._view, key, mode))

    def _flat_index(self, indices: Indices, mode: Mode) -> Array:
        return self.reshape(-1)._index([indices], mode)

    def _reduce(
        self,
        row: Reduction,
        axis: Any,
        keepdims: bool,
        dtype: DType | None,
        values: Sequence[object],
        out: Array | None,
    ) -> Array:
        x = self._view
        if not row.is_scan:
            axes = to_axes(axis, len(x.shape))
        elif axis is None:
            x, axes = shapes.reshape(x, -1, None), (0,)
        else:
            axes = (to_axis(axis, len(x.shape)),)
        result = reduce.reduce(row, x, axes, keepdims, dtype, values, None if out is None else out_view(out, x.device))
        return wrap(result) if out is None else out

    def __setitem__(self, key: Any, value: Any) -> None:
        copying.check_writeable(self._view)
        if host.is_scalar(value) and (trace := active.get()):
            value = wrap(trace.full((), value, self._view.dtype))
        if isinstance(key, Array | np.ndarray | list):
            indices = key if isinstance(key, Array) else np.asarray(key)
            if indices.dtype == bool:
                return self._set_where(on_device(indices, self.device), value)
        target = self._view.with_layout(self._view.layout.index(key))
        if host.is_scalar(value):
            return copying.fill(target, host.element_bits(value, target.dtype))
        source = on_device(value if isinstance(value, Array) else _on_host(value, target.dtype), self.device)
        surplus = [axis for axis in range(len(source.shape) - len(target.shape)) if source.shape[axis] == 1]
        copying.assign(target, shapes.squeeze(source, surplus))

    def _set_where(self, mask: View, value: Any) -> None:
        if mask.shape != self.shape[: len(mask.shape)]:
            raise IndexError(f"a mask of shape {mask.shape} does not fit an array of shape {self.shape}")
        mask = mask.with_layout(mask.layout.index((..., *[None] * (self.ndim - len(mask.shape)))))
        bits = self._view if active.get() else self._view.as_bits()  # No gradient flows through bits.
        chosen: elementwise.Operand
        if isinstance(value, Array) and value.ndim == 0:
            chosen = shapes.reinterpret(copying.copy(on_device(value, self.device), self._view.dtype), bits.dtype)
        elif host.is_scalar(value):
            chosen = Scalar(host.element_bits(value, self._view.dtype), bits.dtype)
        else:
            raise TypeError("only a scalar can be assigned through a mask; use krnl.where for arrays")
        elementwise.apply(_table.builtin()["where"], (mask, chosen, bits), (), bits, self.device)


def wrap(view: View) -> Array:
    array = Array.__new__(Array)
    array._view = view
    return array


def asarray(
    data: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An Array from an Array, an array of NumPy, PyTorch or JAX, a number or nested lists.

    `dtype` converts by the rules of `krnl.cast`, but refuses Python numbers outside an integer type's
    range, as NumPy does. `copy=True` always copies, and `copy=False` raises ValueError if it would have to.
    """
    wanted = None if dtype is None else to_dtype(dtype)
    if copy is not False and (first := _leading_array(data)) is not None:
        device, copy = first.device if device is None else device, None
        data = wrap(shapes.stack([asarray(item, dtype, device)._view for item in data], 0))
    if isinstance(data, Array):
        target = data.device if device is None else devices.resolve(device)
        if target is data.device and wanted in (None, data._view.dtype):
            return data.copy() if copy else data
        array = None if copy is False else data.to_device(target)
    else:
        array = None if copy is False else wrap(upload(devices.resolve(device), _on_host(data, wanted)))
    if array is None:
        raise ValueError("copy=False, but another device or dtype needs a copy; pass copy=None")
    return array if wanted is None else array.astype(wanted.name, copy=False)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """An Array from any library's array that offers DLPack. Unless it is krnl's own, it is copied through the host."""
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"a {type(x).__name__} does not offer DLPack; use krnl.asarray")
    if copy is False:
        raise BufferError("copy=False, but another library's array must be copied to the device; pass copy=None")
    return asarray(dlpack.read(x), device=device)


def _leading_array(data: Any) -> Array | None:
    """The first item of nested lists, if it is an Array. Such lists are joined on the device."""
    for _ in range(MAX_AXES):
        if not (isinstance(data, list | tuple) and data):
            break
        if isinstance(data := data[0], Array):
            return data
    return None


def _on_host(data: Any, wanted: DType | None) -> npt.NDArray[Any]:
    return host.to_numpy(dlpack.readable(data), wanted)


def device_of(operands: Sequence[object]) -> Device:
    """The device of the first Array, or else the default one."""
    for operand in operands:
        if type(operand) is Array:
            return operand._view.device
        if isinstance(operand, ArrayBase):
            return operand.device
    return devices.default_device()


def on_device(operand: Any, device: Device) -> View:
    """Host data is uploaded, but an Array is never moved unasked."""
    if not isinstance(operand, Array):
        if _leading_array(operand) is None:
            return upload(device, _on_host(operand, None))
        return on_device(asarray(operand), device)
    if operand._view.device is not device:
        raise ValueError("the arrays are on different devices; move them with to_device")
    return operand._view


def key_items(key: Any, device: Device) -> list[Any]:
    """The items of an index, with its arrays and lists of integers as `index_array` gives them."""
    items = key if isinstance(key, tuple) else (key,)
    return [index_array(x, device) if isinstance(x, Array | np.ndarray | list | tuple | range) else x for x in items]


def index_array(indices: Any, device: Device) -> Indices:
    if isinstance(indices, Array):
        if indices._view.dtype.is_integer:
            return on_device(indices, device)
    elif (indices := np.asarray(indices)).dtype.kind in "iu":
        return indices  # type: ignore[no-any-return]
    elif not indices.size and indices.dtype == float:  # An empty list.
        return indices.astype(np.int64)  # type: ignore[no-any-return]
    hint = "; a mask would give a shape that depends on data, so use krnl.where" if indices.dtype == bool else ""
    raise IndexError(f"only integers of up to 64 bits can be the elements of an index, not {indices.dtype}{hint}")


def out_view(out: object, device: Device) -> View:
    if not isinstance(out, Array):
        raise TypeError(f"out must be a krnl.Array, not {type(out).__name__}")
    return on_device(out, device)


def call(op: Op, operands: Sequence[Any], values: Sequence[object], out: Array | None) -> Array:
    """Run a table op on whatever a user passed."""
    device = device_of((*operands, out))
    converted: list[elementwise.Operand] = []
    for declared, operand in zip(op.inputs, operands, strict=True):
        if type(operand) is Array:
            converted.append(on_device(operand, device))
        elif type(operand) in (bool, int, float) or (operand is None and not declared.required):
            converted.append(Scalar(operand))
        elif host.is_scalar(operand):
            converted.append(Scalar(to_number(operand), host.scalar_dtype(operand)))
        elif isinstance(operand, ArrayBase) and hasattr(operand, "_call"):
            return operand._call(op, operands, values, out)  # type: ignore[no-any-return]
        else:
            converted.append(on_device(operand, device))
    if out is None:
        return wrap(elementwise.apply(op, converted, values, None, device))
    elementwise.apply(op, converted, values, out_view(out, device), device)
    return out


Arithmetic._run = staticmethod(call)

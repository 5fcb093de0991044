"""Array, and turning other things into one."""

from __future__ import annotations

import inspect
import operator
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np
import numpy.typing as npt

from . import _dtypes, _host, _layout, _table, _tracing, _view
from ._dtypes import DType, DTypeLike
from ._layout import ShapeLike
from ._op import Fold, Op
from ._ops import copy as copying
from ._ops import elementwise, folds, lookup, shape
from ._ops.elementwise import Scalar
from ._ops.lookup import Indices, Mode
from ._runtime import device as devices
from ._runtime.device import Device, DeviceLike
from ._scalar import to_number
from ._view import View

_REPR_ELEMENTS = 1000
_Operator = Callable[[Any, Any], "Array"]


def _operator(name: str, reflected: bool = False, in_place: bool = False) -> _Operator:
    op = _table.builtin()[name]

    def method(self: Any, other: Any) -> Array:
        if not (isinstance(other, Operators | np.ndarray | list | tuple | range) or _host.is_scalar(other)):
            return NotImplemented  # type: ignore[no-any-return]
        out = self if in_place else None
        if name == "pow" and type(other) is int and other == 2 and not reflected:
            return call(_table.builtin()["square"], (self,), (), out)  # Correctly rounded, as in NumPy.
        return call(op, (other, self) if reflected else (self, other), (), out)

    return method


def _operators(name: str) -> tuple[_Operator, _Operator]:
    return _operator(name), _operator(name, reflected=True)


def _in_place(name: str) -> _Operator:
    return _operator(name, in_place=True)


def fold_function(row: Fold) -> Callable[..., Array]:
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
        dtype, out = None if given["dtype"] is None else _dtypes.resolve(given["dtype"]), given["out"]
        x = x if isinstance(x, Operators) else wrap(on_device(x, device_of([out])))
        values = [given[parameter.name] for parameter in row.parameters]
        return x._fold(row, axis, bool(given.get("keepdims")), dtype, values, out)  # type: ignore[no-any-return]

    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = row.name
    function.__doc__ = row.doc
    return function


def _method(name: str) -> Callable[..., Array]:
    return fold_function(_table.builtin_folds()[name])


class Operators:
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

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("remainder")
    __pow__, __rpow__ = _operators("pow")
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__ = _operators("left_shift")
    __rshift__, __rrshift__ = _operators("right_shift")
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("less", "less_equal", "greater", "greater_equal"))
    __eq__, __ne__ = map(_operator, ("equal", "not_equal"))  # type: ignore[assignment]

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __pos__(self) -> Array:
        return self.copy()  # type: ignore[attr-defined, no-any-return]

    def __neg__(self) -> Array:
        return call(_table.builtin()["neg"], (self,), (), None)

    def __abs__(self) -> Array:
        return call(_table.builtin()["abs"], (self,), (), None)

    def __invert__(self) -> Array:
        return call(_table.builtin()["bitwise_not"], (self,), (), None)

    sum, prod, mean, var, std = map(_method, ("sum", "prod", "mean", "var", "std"))
    min, max, argmin, argmax, any, all = map(_method, ("min", "max", "argmin", "argmax", "any", "all"))
    cumsum, cumprod = map(_method, ("cumsum", "cumprod"))

    def take(
        self, indices: Any, axis: SupportsIndex | None = None, *, mode: Mode = "raise", out: Array | None = None
    ) -> Array:
        """As `krnl.take`."""
        return self._take([indices], mode, out, None if axis is None else _layout.to_axis(axis, self.ndim))

    def _take(self, indices: Sequence[Any], mode: Mode, out: Array | None, axis: int | None = 0) -> Array:
        """With one of `indices` for each axis from `axis` on, or for the flattened elements."""
        if mode not in ("raise", "clip", "wrap"):
            raise ValueError(f'mode must be "raise", "clip" or "wrap", not {mode!r}')
        target = None if out is None else out_view(out, self.device)
        key = [index_array(item, self.device) for item in indices]
        result = self._flat_index(key[0], mode) if axis is None else self._index([*[slice(None)] * axis, *key], mode)
        if target:
            folds.check_out("take", target, result.shape, result._view.dtype)
            copying.assign(target, result._view)
        return result if out is None else out

    @abstractmethod
    def _index(self, key: Sequence[Any], mode: Mode) -> Array:
        """A copy of some elements. The key's arrays come from `index_array`."""

    @abstractmethod
    def _flat_index(self, indices: Indices, mode: Mode) -> Array: ...

    @abstractmethod
    def _fold(
        self, row: Fold, axis: Any, keepdims: bool, dtype: DType | None, values: Sequence[object], out: Array | None
    ) -> Array: ...

    # NumPy's functions must refuse these, rather than download them unseen.
    __array_ufunc__ = None

    def __array_function__(self, *arguments: object) -> Any:
        return NotImplemented


class Array(Operators):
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

    def item(self) -> Any:
        """The only element, as a Python number. This waits for the device."""
        if self.size != 1:
            raise ValueError(f"only an array of one element is a number, and this has {self.size}; use numpy()")
        return self.numpy().item()

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """Cast, as `krnl.cast` does. With `copy=False`, an array of that dtype is returned as it is."""
        target = _dtypes.resolve(dtype)
        return self if target is self._view.dtype and not copy else wrap(copying.copy(self._view, target))

    def copy(self) -> Array:
        """A contiguous copy, in C order."""
        return wrap(copying.copy(self._view))

    def to_device(self, device: DeviceLike) -> Array:
        """This array if it is on `device`, or else a copy there."""
        target = devices.resolve(device)
        return self if target is self.device else wrap(_view.upload(target, self.numpy()))

    # ---- Views

    @property
    def T(self) -> Array:
        return self.transpose()

    def transpose(self, *axes: Any) -> Array:
        """A view with the axes in this order, by default reversed."""
        return wrap(shape.transpose(self._view, axes[0] if len(axes) == 1 else axes or None))

    permute = transpose

    def reshape(self, *lengths: Any, copy: bool | None = None) -> Array:
        """The elements in another shape, of which one length may be -1. It is a view wherever it can be."""
        return wrap(shape.reshape(self._view, lengths[0] if len(lengths) == 1 else lengths, copy))

    def squeeze(self, axis: ShapeLike | None = None) -> Array:
        """A view without these axes of length 1, by default without all such."""
        return wrap(shape.squeeze(self._view, axis))

    def view(self, dtype: DTypeLike) -> Array:
        """The same bytes as another dtype. If its size differs, the last axis changes length."""
        if isinstance(dtype, int | tuple) and not isinstance(dtype, _dtypes.ScalarType):
            raise TypeError("view takes a dtype; for another shape, use reshape")
        return wrap(shape.reinterpret(self._view, _dtypes.resolve(dtype)))

    def __getitem__(self, key: Any) -> Array:
        items = key_items(key, self.device)
        if any(isinstance(item, View | np.ndarray) for item in items):
            return self._index(items, "raise")
        return wrap(self._view.with_layout(self._view.layout.index(key)))

    def _index(self, key: Sequence[Any], mode: Mode) -> Array:
        return wrap(lookup.index(self._view, key, mode))

    def _flat_index(self, indices: Indices, mode: Mode) -> Array:
        return self.reshape(-1)._index([indices], mode)

    def _fold(
        self, row: Fold, axis: Any, keepdims: bool, dtype: DType | None, values: Sequence[object], out: Array | None
    ) -> Array:
        x = self._view
        if not row.is_scan:
            axes = _layout.to_axes(axis, len(x.shape))
        elif axis is None:
            x, axes = shape.reshape(x, -1, None), (0,)
        else:
            axes = (_layout.to_axis(axis, len(x.shape)),)
        result = folds.fold(row, x, axes, keepdims, dtype, values, None if out is None else out_view(out, x.device))
        return wrap(result) if out is None else out

    def __setitem__(self, key: Any, value: Any) -> None:
        copying.check_writeable(self._view)
        if _host.is_scalar(value) and (trace := _tracing.active.get()):
            value = wrap(trace.full((), value, self._view.dtype))
        if isinstance(key, Array | np.ndarray | list):
            indices = key if isinstance(key, Array) else np.asarray(key)
            if indices.dtype == bool:
                return self._set_where(on_device(indices, self.device), value)
        target = self._view.with_layout(self._view.layout.index(key))
        if _host.is_scalar(value):
            return copying.fill(target, _host.element_bits(value, target.dtype))
        source = on_device(value if isinstance(value, Array) else _host.to_numpy(value, target.dtype), self.device)
        surplus = [axis for axis in range(len(source.shape) - len(target.shape)) if source.shape[axis] == 1]
        copying.assign(target, shape.squeeze(source, surplus))

    def _set_where(self, mask: View, value: Any) -> None:
        if mask.shape != self.shape[: len(mask.shape)]:
            raise IndexError(f"a mask of shape {mask.shape} does not fit an array of shape {self.shape}")
        mask = mask.with_layout(mask.layout.index((..., *[None] * (self.ndim - len(mask.shape)))))
        bits = self._view if _tracing.active.get() else self._view.as_bits()  # No gradient flows through bits.
        chosen: elementwise.Operand
        if isinstance(value, Array) and value.ndim == 0:
            chosen = shape.reinterpret(copying.copy(on_device(value, self.device), self._view.dtype), bits.dtype)
        elif _host.is_scalar(value):
            chosen = Scalar(_host.element_bits(value, self._view.dtype), bits.dtype)
        else:
            raise TypeError("only a scalar can be assigned through a mask; use krnl.where for arrays")
        elementwise.apply(_table.builtin()["where"], (mask, chosen, bits), (), bits, self.device)

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    # ---- In-place operators

    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, ("add", "subtract", "multiply", "divide"))
    __ifloordiv__, __imod__, __ipow__ = map(_in_place, ("floor_divide", "remainder", "pow"))
    __iand__, __ior__, __ixor__ = map(_in_place, ("bitwise_and", "bitwise_or", "bitwise_xor"))
    __ilshift__, __irshift__ = map(_in_place, ("left_shift", "right_shift"))

    # ---- Python's and NumPy's protocols

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.shape or not self._view.dtype.is_integer:
            raise TypeError("only a 0-d array of integers is an index")
        return operator.index(self.item())

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if copy is False:
            raise ValueError("a krnl.Array is on its device, so NumPy can only have a copy of it")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __format__(self, specification: str) -> str:
        return super().__format__(specification) if self.shape else format(self.item(), specification)

    def __repr__(self) -> str:
        contents = f"shape={self.shape}"
        if 0 < self.size <= _REPR_ELEMENTS and self.device._engine.failure is None and not _tracing.active.get():
            contents = np.array2string(self.numpy(), separator=", ", prefix="Array(")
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
        array = None if copy is False else wrap(_view.upload(devices.resolve(device), _host.to_numpy(data, wanted)))
    if array is None:
        raise ValueError("copy=False, but another device or dtype needs a copy; pass copy=None")
    return array if wanted is None else array.astype(wanted.name, copy=False)


def device_of(operands: Sequence[object]) -> Device:
    """The device of the first Array, or else the default one."""
    for operand in operands:
        if type(operand) is Array:
            return operand._view.device
        if isinstance(operand, Operators):
            return operand.device
    return devices.default_device()


def on_device(operand: Any, device: Device) -> View:
    """Host data is uploaded, but an Array is never moved unasked."""
    if not isinstance(operand, Array):
        return _view.upload(device, _host.to_numpy(operand, None))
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
        elif _host.is_scalar(operand):
            converted.append(Scalar(to_number(operand), _host.scalar_dtype(operand)))
        elif hasattr(operand, "_call") and isinstance(operand, Operators):
            return operand._call(op, operands, values, out)  # type: ignore[no-any-return]
        else:
            converted.append(on_device(operand, device))
    if out is None:
        return wrap(elementwise.apply(op, converted, values, None, device))
    elementwise.apply(op, converted, values, out_view(out, device), device)
    return out

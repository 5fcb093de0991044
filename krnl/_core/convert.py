"""Turning what users pass into an Array, or into a view on the right device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy.typing as npt

from .._base import dlpack, host, traced_numbers
from .._base.dtypes import DType, DTypeLike, to_dtype
from .._base.layout import MAX_AXES
from . import device as devices
from .array import Array, ArrayBase, wrap
from .device import Device, DeviceLike
from .registry import hooks, ops
from .view import View, upload


def asarray(
    data: Any, dtype: DTypeLike | None = None, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """Make an Array from an Array, an array of NumPy, PyTorch or JAX, a number or nested lists.

    Args:
        data: The elements.
        dtype: Converts by the rules of `krnl.cast`, but refuses Python numbers outside an integer type's range, as
            NumPy does.
        device: Where the result lies: by default where an Array already does, or else on the default device.
        copy: True always copies, and False raises ValueError if it would have to.

    Example:
        >>> x = krnl.asarray([1, 2], "f32")
        >>> x.dtype, x.tolist()
        (dtype('float32'), [1.0, 2.0])
    """
    wanted = None if dtype is None else to_dtype(dtype)
    if copy is not False and is_joined(data):
        data, copy = _joined(data, dtype, device), None
    if isinstance(data, Array):
        target = data.device if device is None else devices.resolve(device)
        if target is data.device and wanted in (None, data._view.dtype):
            return data.copy() if copy else data
        array = None if copy is False else data.to_device(target)
    else:
        array = None if copy is False else wrap(upload(devices.resolve(device), on_host(data, wanted)))
    if array is None:
        raise ValueError("copy=False, but another device or dtype needs a copy; pass copy=None")
    return array if wanted is None else array.astype(wanted.name, copy=False)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """Make an Array from any library's array that offers DLPack.

    Args:
        x: The array. Unless it is krnl's own, it is copied through the host.
        device: Where the result lies, as for `asarray`.
        copy: True always copies, and False raises if it would have to.

    Example:
        >>> krnl.from_dlpack(np.arange(3)).tolist()
        [0, 1, 2]
    """
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"a {type(x).__name__} does not offer DLPack; use krnl.asarray")
    if copy is False:
        raise BufferError("copy=False, but another library's array must be copied to the device; pass copy=None")
    return asarray(dlpack.read(x), device=device)


def is_joined(data: Any) -> bool:
    """Whether it is nested lists that are joined on the device: they start with an Array, or hold a traced number."""
    return isinstance(data, list | tuple) and (
        _leading_array(data) is not None or (hooks.current_trace() is not None and traced_numbers.is_among(data))
    )


def _joined(data: Sequence[Any], dtype: DTypeLike | None, device: DeviceLike | None) -> Any:
    if device is None and (first := _leading_array(data)) is not None:
        device = first.device
    return ops.stack(
        [
            ops.full((), x, dtype, device) if type(x) is traced_numbers.TracedNumber else asarray(x, dtype, device)
            for x in data
        ]
    )


def _leading_array(data: Any) -> Array | None:
    """The first item of nested lists, if it is an Array."""
    for _ in range(MAX_AXES):
        if not (isinstance(data, list | tuple) and data):
            break
        if isinstance(data := data[0], Array):
            return data
    return None


def on_host(data: Any, wanted: DType | None) -> npt.NDArray[Any]:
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
    """The view of an operand on a device. Host data is uploaded, but an Array is never moved unasked."""
    if not isinstance(operand, Array):
        if not is_joined(operand):
            return upload(device, on_host(operand, None))
        return on_device(asarray(operand), device)
    if operand._view.device is not device:
        raise ValueError("the arrays are on different devices; move them with to_device")
    return operand._view


def out_view(out: object, device: Device) -> View:
    if not isinstance(out, Array):
        raise TypeError(f"out must be a krnl.Array, not {type(out).__name__}")
    return on_device(out, device)

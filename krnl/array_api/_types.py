"""The standard's functions of dtypes, and its inspection API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.dtypes import ALL_DTYPES, C128, F64, I64, DTypeLike
from .._base.layout import MAX_AXES
from .._core import device as devices
from .._core.array import Array
from .._core.device import Device, DeviceLike
from .._functions import dtype_info
from .._functions.dtype_info import Kind, dtype_of
from ._spellings import unambiguous


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: np.dtype[Any]


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None) -> Array:
    """Cast, as `krnl.cast` does."""
    return dtype_info.astype(x, unambiguous(dtype), copy=copy, device=device)


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /) -> bool:
    """Whether the standard promotes the first dtype to the second. It never does between bools, integers and floats."""
    source, target = dtype_of(unambiguous(from_)), dtype_of(unambiguous(to))
    is_akin = (source.is_integer, source.is_inexact) == (target.is_integer, target.is_inexact)
    return is_akin and dtype_info.can_cast(source.numpy, target.numpy)


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a float dtype."""
    info = dtype_info.finfo(unambiguous(type))
    eps, largest, smallest_normal = float(info.eps), float(info.max), float(info.smallest_normal)
    return FloatInfo(info.bits, eps, largest, -largest, smallest_normal, info.dtype)


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    info = dtype_info.iinfo(unambiguous(type))
    return IntegerInfo(info.bits, info.max, info.min, info.dtype)


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Whether `dtype` is that dtype, is of that kind, such as "integral", or is any of several."""
    return dtype_info.isdtype(unambiguous(dtype), kind)


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype to which arrays, dtypes and Python numbers promote."""
    return dtype_info.result_type(*map(unambiguous, arrays_and_dtypes))


class Info:
    """What `__array_namespace_info__` gives. Every device has every dtype."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_AXES}

    def default_device(self) -> Device:
        return devices.default_device()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, np.dtype[Any]]:
        _check_device(device)
        real, integer = F64.numpy, I64.numpy
        return {"real floating": real, "complex floating": C128.numpy, "integral": integer, "indexing": integer}

    def devices(self) -> tuple[Device, ...]:
        """Open and return every device. The default one comes first."""
        return tuple(dict.fromkeys([devices.default_device(), *map(devices.resolve, devices.devices())]))

    def dtypes(self, *, device: DeviceLike | None = None, kind: Kind | None = None) -> dict[str, np.dtype[Any]]:
        """Return the standard's own dtypes by name, as it asks: so not the halves."""
        _check_device(device)
        standard = [dtype for dtype in ALL_DTYPES if not dtype.is_half]
        return {dtype.numpy_name: dtype.numpy for dtype in standard if kind is None or isdtype(dtype.numpy, kind)}


def __array_namespace_info__() -> Info:
    """What this namespace can do, and its devices and dtypes."""
    return Info()


def _check_device(device: DeviceLike | None) -> None:
    if device is not None:
        devices.resolve(device)

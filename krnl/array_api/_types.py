"""The standard's functions of dtypes, and its inspection API."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._base.dtypes import ALL_DTYPES, F64, I64, DType, DTypeLike, common_dtype, promote, to_dtype
from .._base.layout import MAX_AXES
from .._base.scalar import ScalarElem
from .._core import device as devices
from .._core.array import Array, asarray
from .._core.device import Device, DeviceLike
from ._spellings import unambiguous

Kind: TypeAlias = DTypeLike | tuple[DTypeLike, ...]

_KINDS = {
    "bool": ("bool",),
    "signed integer": ("signed",),
    "unsigned integer": ("unsigned",),
    "integral": ("signed", "unsigned"),
    "real floating": ("float",),
    "complex floating": (),
    "numeric": ("signed", "unsigned", "float"),
}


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
    return asarray(x, _resolve(dtype).name, device, copy or None)


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /) -> bool:
    """Whether the standard promotes the first dtype to the second. It never does between bools, integers and floats."""
    source, target = _dtype_of(from_), _resolve(to)
    is_akin = (source.is_integer, source.is_float) == (target.is_integer, target.is_float)
    return is_akin and promote(source, target) is target


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a float dtype."""
    dtype = _dtype_of(type)
    if not dtype.is_float:
        raise ValueError(f"{dtype.numpy} is no float dtype; use iinfo for integers")
    min_exponent = 2 - (1 << (dtype.bits - dtype.precision - 1))
    eps = 2.0 ** (1 - dtype.precision)
    return FloatInfo(dtype.bits, eps, dtype.largest, -dtype.largest, 2.0**min_exponent, dtype.numpy)


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if not dtype.is_integer:
        raise ValueError(f"{dtype.numpy} is no integer dtype; use finfo for floats")
    return IntegerInfo(dtype.bits, dtype.max, dtype.min, dtype.numpy)


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Whether `dtype` is that dtype, is of that kind, such as "integral", or is any of several."""
    dtype = unambiguous(dtype)
    if isinstance(kind, tuple):
        return any([isdtype(dtype, each) for each in kind])  # noqa: C419  Each is checked.
    if not isinstance(kind, str):
        return to_dtype(dtype) is to_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"kind must be a dtype or one of {', '.join(map(repr, _KINDS))}, not {kind!r}")
    return to_dtype(dtype).kind in _KINDS[kind]


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype to which arrays, dtypes and Python numbers promote."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    return common_dtype([x if type(x) in (bool, int, float) else _dtype_of(x) for x in arrays_and_dtypes]).numpy


def _dtype_of(x: Any) -> DType:
    return _resolve(x.dtype if isinstance(x, Array | np.ndarray | np.generic | ScalarElem) else x)


def _resolve(dtype: DTypeLike) -> DType:
    return to_dtype(unambiguous(dtype))


class Info:
    """What `__array_namespace_info__` gives. Every device has every dtype."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": False, "data-dependent shapes": False, "max dimensions": MAX_AXES}

    def default_device(self) -> Device:
        return devices.default_device()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, np.dtype[Any] | None]:
        real, integer = F64.numpy, I64.numpy
        return {"real floating": real, "complex floating": None, "integral": integer, "indexing": integer}

    def devices(self) -> tuple[Device, ...]:
        """Opens each. The default one comes first."""
        return tuple(dict.fromkeys([devices.default_device(), *map(devices.resolve, devices.devices())]))

    def dtypes(self, *, device: DeviceLike | None = None, kind: Kind | None = None) -> dict[str, np.dtype[Any]]:
        """Only the standard's own, as it asks: so not the halves."""
        standard = [dtype for dtype in ALL_DTYPES if not dtype.is_half]
        return {dtype.numpy_name: dtype.numpy for dtype in standard if kind is None or isdtype(dtype.numpy, kind)}


def __array_namespace_info__() -> Info:
    """What this namespace can do, and its devices and dtypes."""
    return Info()

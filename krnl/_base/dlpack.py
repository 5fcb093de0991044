"""Other libraries' arrays on the host, through DLPack.

NumPy makes and reads the capsules. It refuses bf16, so that passes as u16 with its label changed.
"""

from __future__ import annotations

import ctypes
import enum
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from .dtypes import BF16

_UNSIGNED, _BFLOAT = 1, 4  # Of DLDataTypeCode.
_IS_COPIED = 2
_VERSIONED = b"dltensor_versioned"


class DeviceType(enum.IntEnum):
    CPU = 1
    VULKAN = 7


class _Tensor(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    )


class _Versioned(ctypes.Structure):
    """The start of a DLManagedTensorVersioned."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _tensor(capsule: object) -> _Tensor:
    name = _name_of(capsule)
    address = _address_of(capsule, name)
    return _Versioned.from_address(address).tensor if name == _VERSIONED else _Tensor.from_address(address)


def export(copy: npt.NDArray[Any], max_version: tuple[int, int] | None) -> Any:
    """A capsule that takes over an array which nothing else holds."""
    is_bf16 = copy.dtype.name == BF16.numpy_name
    capsule = (copy.view(np.uint16) if is_bf16 else copy).__dlpack__(max_version=max_version)
    if is_bf16:
        _tensor(capsule).code = _BFLOAT
    if _name_of(capsule) == _VERSIONED:
        _Versioned.from_address(_address_of(capsule, _VERSIONED)).flags |= _IS_COPIED
    return capsule


@dataclass
class _Relabelled:
    """A producer, as NumPy can read it."""

    producer: Any
    is_bf16: bool = False

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.producer.__dlpack__(**options)
        tensor = _tensor(capsule)
        self.is_bf16 = (tensor.code, tensor.bits) == (_BFLOAT, 16)
        if self.is_bf16:
            tensor.code = _UNSIGNED
        return capsule


def read(producer: Any) -> npt.NDArray[Any]:
    """The producer's own memory if that is on the host, and else a copy that it is asked to make there."""
    if _is_torch(producer):
        producer = producer.detach().resolve_conj().resolve_neg().cpu()  # DLPack has no place for what these undo.
    source = _Relabelled(producer)
    is_on_host = producer.__dlpack_device__()[0] == DeviceType.CPU
    array = np.from_dlpack(source, device=None if is_on_host else "cpu")
    return array.view(BF16.numpy) if source.is_bf16 else array


def readable(data: Any) -> Any:
    """`data`, or its elements if `np.asarray` may be unable to get them."""
    needs_dlpack = _is_torch(data) or (hasattr(data, "__dlpack__") and not hasattr(data, "__array__"))
    return read(data) if needs_dlpack else data


def _is_torch(data: object) -> bool:
    return isinstance(data, getattr(sys.modules.get("torch"), "Tensor", ()))

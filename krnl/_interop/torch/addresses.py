"""Tensors of the device, at addresses that nothing reads. DLPack is PyTorch's quickest way to make one."""

from __future__ import annotations

import ctypes
import functools
import math
import struct
import threading

from torch import Tensor

from ..._base.dtypes import BF16, BOOL, DType
from ..._base.layout import MAX_AXES, Shape
from .private import from_dlpack

_FIRST = 1 << 62  # Addresses from here to twice this are valid on no host, and libraries tell storages apart by them.
_ADDED_DEVICE = 12  # kDLExtDev
# A DLManagedTensor after its address: the device, rank, dtype and place of the shape. Strides and deleter are null.
_FIELDS, _SHAPE_AT = "=iiiBBHQ32x", 64
_BYTES = _SHAPE_AT + 8 * MAX_AXES

_allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(("PyMem_RawMalloc", ctypes.pythonapi))
_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
# One serves all tensors. It is never freed, since each looks there for a deleter when it is dropped.
_where = _allocate(_BYTES)
_managed = (ctypes.c_char * _BYTES).from_address(_where)
_lock, _next = threading.RLock(), 0


def new_tensor(dtype: DType, shape: Shape) -> Tensor:
    """A contiguous tensor with a storage of its own."""
    global _next
    (fields, span), capsule = _described(dtype, shape), _capsule(_where, b"dltensor", None)
    with _lock:
        _managed.raw, _next = struct.pack("Q", _FIRST + _next) + fields, (_next + span) % _FIRST
        return from_dlpack(capsule)


@functools.lru_cache(maxsize=4096)
def _described(dtype: DType, shape: Shape) -> tuple[bytes, int]:
    """The fields with the shape, and the number of addresses that the tensor takes."""
    code = 4 if dtype is BF16 else 6 if dtype is BOOL else 2 if dtype.is_float else int(dtype.kind != "signed")
    fields = struct.pack(_FIELDS, _ADDED_DEVICE, 0, len(shape), code, 8 * dtype.size, 1, _where + _SHAPE_AT)
    return fields + struct.pack(f"{len(shape)}q", *shape), (math.prod(shape) * dtype.size | 255) + 1

"""Array operations on any Vulkan GPU. The functions of the ops come from the rows of ops.yaml."""

from typing import Any as _Any

from . import _dtypes, _functions, _table
from ._array import Array, asarray
from ._creation import arange, empty, full, ones, zeros
from ._dtypes import ScalarType
from ._errors import CompileError, DeviceError, KrnlError, OutOfMemoryError
from ._functions import cast
from ._runtime.device import Device, default_device, devices, synchronize
from ._scalar import ScalarElem

__version__ = "0.1.0"

bool = _dtypes.BOOL.numpy
int8 = _dtypes.I8.numpy
int16 = _dtypes.I16.numpy
int32 = _dtypes.I32.numpy
int64 = _dtypes.I64.numpy
uint8 = _dtypes.U8.numpy
uint16 = _dtypes.U16.numpy
uint32 = _dtypes.U32.numpy
uint64 = _dtypes.U64.numpy
float16 = _dtypes.F16.numpy
float32 = _dtypes.F32.numpy
float64 = _dtypes.F64.numpy

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "KrnlError",
    "OutOfMemoryError",
    "ScalarElem",
    "ScalarType",
    "arange",
    "asarray",
    "bfloat16",
    "bool",
    "cast",
    "default_device",
    "devices",
    "empty",
    "float16",
    "float32",
    "float64",
    "full",
    "int8",
    "int16",
    "int32",
    "int64",
    "ones",
    "synchronize",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "zeros",
]

_ops_by_name = _functions.functions_of(_table.builtin().values(), __name__)
globals().update(_ops_by_name)
__all__ += _ops_by_name


def __getattr__(name: str) -> _Any:
    if name == "bfloat16":  # On demand, as it imports ml_dtypes.
        return _dtypes.BF16.numpy
    raise AttributeError(f"module 'krnl' has no attribute {name!r}")

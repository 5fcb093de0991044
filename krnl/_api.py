"""What `krnl` exports, apart from its submodules. After a change here, `make docs` rewrites the type stub."""

from . import _dtypes, _functions
from ._array import Array, asarray, from_dlpack
from ._creation import arange, empty, full, ones, zeros
from ._custom import ElementwiseKernel
from ._dtypes import ScalarType
from ._errors import CompileError, DeviceError, KrnlError, OutOfMemoryError
from ._files import load, save
from ._fusion.fused import fuse
from ._fusion.gradients import grad, value_and_grad, vjp
from ._kinds import UnaryKind, unary
from ._layers import geglu, glu, layer_norm, log_softmax, reglu, rms_norm, softmax, swiglu
from ._manipulation import broadcast_to, cast, concatenate, copy, flip, reshape, squeeze, stack, take, transpose
from ._ops.launch import Policy
from ._problem import Problem
from ._runtime.device import Device, default_device, devices, synchronize
from ._runtime.graph import capture
from ._scalar import ScalarElem
from ._unary_type import UnaryType
from ._user_tables import load_ops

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

concat = concatenate
permute = permute_dims = transpose

# Pickles name these, and must outlive any private module.
for _pickled in (asarray, load_ops, ElementwiseKernel, Policy, Problem, ScalarElem, ScalarType, UnaryKind, UnaryType):
    _pickled.__module__ = "krnl"

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "ElementwiseKernel",
    "KrnlError",
    "OutOfMemoryError",
    "Policy",
    "Problem",
    "ScalarElem",
    "ScalarType",
    "UnaryKind",
    "UnaryType",
    "arange",
    "asarray",
    "bool",
    "broadcast_to",
    "capture",
    "cast",
    "concat",
    "concatenate",
    "copy",
    "default_device",
    "devices",
    "empty",
    "flip",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "full",
    "fuse",
    "geglu",
    "glu",
    "grad",
    "int8",
    "int16",
    "int32",
    "int64",
    "layer_norm",
    "load",
    "load_ops",
    "log_softmax",
    "ones",
    "permute",
    "permute_dims",
    "reglu",
    "reshape",
    "rms_norm",
    "save",
    "softmax",
    "squeeze",
    "stack",
    "swiglu",
    "synchronize",
    "take",
    "transpose",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unary",
    "value_and_grad",
    "vjp",
    "zeros",
]

globals().update(_functions.BUILTIN)
__all__ += _functions.BUILTIN

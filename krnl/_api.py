"""What `krnl` exports, apart from its submodules. After a change here, `make docs` rewrites the type stub."""

from ._base.dtypes import BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, ScalarType
from ._base.errors import CompileError, DeviceError, KrnlError, OutOfMemoryError
from ._base.scalar import ScalarElem
from ._core.array import Array, asarray, from_dlpack
from ._core.capture import capture
from ._core.device import Device, default_device, devices, synchronize
from ._functions.creation import arange, empty, full, ones, zeros
from ._functions.custom import ElementwiseKernel
from ._functions.manipulation import (
    broadcast_to,
    cast,
    concatenate,
    copy,
    flip,
    reshape,
    squeeze,
    stack,
    take,
    transpose,
)
from ._functions.nn import geglu, glu, layer_norm, log_softmax, reglu, rms_norm, softmax, swiglu
from ._functions.problem import Problem
from ._functions.table_ops import BUILTIN
from ._functions.user_tables import load_ops
from ._interop.files import load, save
from ._interop.unary_kind import UnaryKind, unary
from ._interop.unary_type import UnaryType
from ._launch.elementwise import Policy
from ._transforms.fused import fuse
from ._transforms.gradients import grad, value_and_grad, vjp

bool = BOOL.numpy
int8 = I8.numpy
int16 = I16.numpy
int32 = I32.numpy
int64 = I64.numpy
uint8 = U8.numpy
uint16 = U16.numpy
uint32 = U32.numpy
uint64 = U64.numpy
float16 = F16.numpy
float32 = F32.numpy
float64 = F64.numpy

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

globals().update(BUILTIN)
__all__ += BUILTIN

"""What `krnl` exports, apart from its submodules: the table's ops, and each name that is bound here.

After a change here, `make docs` rewrites the type stub.
"""

# ruff: noqa: F401
from functools import partial as _partial
from importlib import import_module as _import_module
from math import e, inf, nan, pi

from ._base import dtypes as _dtypes
from ._base.dtypes import ScalarType
from ._base.errors import CaptureError, CompileError, DeviceError, KrnlError, OutOfMemoryError
from ._base.scalar import ScalarElem
from ._core import registry as _registry
from ._core.array import Array
from ._core.capture import Graph, capture
from ._core.convert import asarray, from_dlpack
from ._core.device import Device, default_device, devices, synchronize
from ._core.profile import Profile, profile
from ._functions.assignment import scatter
from ._functions.attention import scaled_dot_product_attention
from ._functions.axes import (
    atleast_1d,
    atleast_2d,
    broadcast_arrays,
    broadcast_shapes,
    expand_dims,
    fliplr,
    flipud,
    matrix_transpose,
    moveaxis,
    ravel,
    swapaxes,
)
from ._functions.comparisons import allclose, array_equal, isneginf, isposinf
from ._functions.complex_parts import angle, imag, real
from ._functions.convolution import conv1d, conv2d, conv_transpose2d
from ._functions.creation import arange, empty, full, ones, zeros
from ._functions.cumulative import cumulative_prod, cumulative_sum, diff
from ._functions.custom import ElementwiseKernel
from ._functions.diagonals import diag, diagonal, eye, trace, tril, triu
from ._functions.differences import gradient
from ._functions.dtype_info import astype, can_cast, finfo, iinfo, isdtype, result_type
from ._functions.einsum import einsum
from ._functions.elementwise import (
    bitwise_count,
    deg2rad,
    divmod,
    fabs,
    float_power,
    outer,
    positive,
    rad2deg,
    rint,
    round,
)
from ._functions.grids import linspace, meshgrid
from ._functions.histograms import bincount, digitize, histogram, histogram_bin_edges
from ._functions.indexing import compress, extract, take
from ._functions.indices import ravel_multi_index, take_along_axis, unravel_index
from ._functions.inspection import iscomplexobj, isrealobj, ndim, shape, size
from ._functions.interpolation import interp
from ._functions.joining import append, array_split, hstack, split, unstack, vstack
from ._functions.like import array, empty_like, full_like, ones_like, zeros_like
from ._functions.manipulation import (
    broadcast_to,
    cast,
    concatenate,
    copy,
    flip,
    reshape,
    squeeze,
    stack,
    transpose,
)
from ._functions.masks import argwhere, flatnonzero, nonzero, where
from ._functions.moments import average, corrcoef, cov
from ._functions.nan_reductions import (
    nanargmax,
    nanargmin,
    nancumprod,
    nancumsum,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
)
from ._functions.nn import geglu, glu, layer_norm, log_softmax, reglu, rms_norm, softmax, swiglu
from ._functions.padding import pad
from ._functions.pooling import avg_pool2d, max_pool2d
from ._functions.problem import Problem
from ._functions.products import dot, inner, matmul, matvec, tensordot, vdot, vecdot, vecmat
from ._functions.put import copyto, place, put, put_along_axis, putmask
from ._functions.quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from ._functions.raw import RawKernel
from ._functions.reductions import ptp
from ._functions.repeating import repeat, roll, tile
from ._functions.sets import intersect1d, isin, setdiff1d, union1d
from ._functions.sliding import convolve, correlate, sliding_window_view
from ._functions.sorting import argpartition, argsort, lexsort, partition, searchsorted, sort, topk
from ._functions.table_ops import BUILTIN
from ._functions.unique import unique, unique_all, unique_counts, unique_inverse, unique_values
from ._functions.user_tables import load_ops
from ._interop.files import load, save
from ._interop.numpy import functions as _numpy_functions
from ._interop.numpy import ufuncs as _ufuncs
from ._interop.unary_kind import UnaryKind, unary
from ._interop.unary_type import UnaryType
from ._launch.planners.elementwise import Policy
from ._pickling import UNLISTED, publish
from ._primitives import catalog as _catalog
from ._runtime.capabilities import DeviceInfo
from ._transforms import autofuse as _autofuse
from ._transforms.custom_vjp import custom_vjp
from ._transforms.fused import fuse
from ._transforms.gradients import grad, value_and_grad, vjp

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
complex64 = _dtypes.C64.numpy
complex128 = _dtypes.C128.numpy

newaxis = None

around = round
concat = concatenate
degrees = rad2deg
permute = permute_dims = transpose
radians = deg2rad

# A function that wraps its row, as `round` does, keeps the name.
globals().update(BUILTIN | _catalog.public_functions() | globals())
__all__ = sorted({name for name in globals() if not name.startswith("_")} - {"BUILTIN", "UNLISTED", "publish"})

_registry.install({name: globals()[name] for name in __all__})
_registry.hooks.array_namespace = _partial(_import_module, "krnl.array_api")
publish("krnl", globals(), UNLISTED)

# `make docs` writes this from ops.yaml and _api.py.
import builtins
import enum
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from . import array_api as array_api, dask as dask, fft as fft, random as random, sparse as sparse
from ._base.dtypes import DTypeLike
from ._api import around as around, bool as bool, complex128 as complex128, complex64 as complex64, concat as concat, degrees as degrees, float16 as float16, float32 as float32, float64 as float64, int16 as int16, int32 as int32, int64 as int64, int8 as int8, newaxis as newaxis, permute as permute, permute_dims as permute_dims, radians as radians, uint16 as uint16, uint32 as uint32, uint64 as uint64, uint8 as uint8
from ._base.dtypes import ScalarType as ScalarType
from ._base.errors import CaptureError as CaptureError, CompileError as CompileError, DeviceError as DeviceError, KrnlError as KrnlError, OutOfMemoryError as OutOfMemoryError
from ._base.scalar import ScalarElem as ScalarElem
from ._core.array import Array as Array
from ._core.capture import Graph as Graph, capture as capture
from ._core.convert import asarray as asarray, from_dlpack as from_dlpack
from ._core.device import Device as Device, default_device as default_device, devices as devices, synchronize as synchronize
from ._core.profile import Profile as Profile, profile as profile
from ._functions.assignment import scatter as scatter
from ._functions.attention import scaled_dot_product_attention as scaled_dot_product_attention
from ._functions.axes import atleast_1d as atleast_1d, atleast_2d as atleast_2d, broadcast_arrays as broadcast_arrays, broadcast_shapes as broadcast_shapes, expand_dims as expand_dims, fliplr as fliplr, flipud as flipud, matrix_transpose as matrix_transpose, moveaxis as moveaxis, ravel as ravel, swapaxes as swapaxes
from ._functions.comparisons import allclose as allclose, array_equal as array_equal, isneginf as isneginf, isposinf as isposinf
from ._functions.complex_parts import angle as angle, imag as imag, real as real
from ._functions.convolution import conv1d as conv1d, conv2d as conv2d, conv_transpose2d as conv_transpose2d
from ._functions.creation import arange as arange, empty as empty, full as full, ones as ones, zeros as zeros
from ._functions.cumulative import cumulative_prod as cumulative_prod, cumulative_sum as cumulative_sum, diff as diff
from ._functions.custom import ElementwiseKernel as ElementwiseKernel
from ._functions.diagonals import diag as diag, diagonal as diagonal, eye as eye, trace as trace, tril as tril, triu as triu
from ._functions.differences import gradient as gradient
from ._functions.dtype_info import astype as astype, can_cast as can_cast, finfo as finfo, iinfo as iinfo, isdtype as isdtype, result_type as result_type
from ._functions.einsum import einsum as einsum
from ._functions.elementwise import bitwise_count as bitwise_count, deg2rad as deg2rad, divmod as divmod, fabs as fabs, float_power as float_power, outer as outer, positive as positive, rad2deg as rad2deg, rint as rint, round as round
from ._functions.grids import linspace as linspace, meshgrid as meshgrid
from ._functions.histograms import bincount as bincount, digitize as digitize, histogram as histogram, histogram_bin_edges as histogram_bin_edges
from ._functions.indexing import compress as compress, extract as extract, take as take
from ._functions.indices import ravel_multi_index as ravel_multi_index, take_along_axis as take_along_axis, unravel_index as unravel_index
from ._functions.inspection import iscomplexobj as iscomplexobj, isrealobj as isrealobj, ndim as ndim, shape as shape, size as size
from ._functions.interpolation import interp as interp
from ._functions.joining import append as append, array_split as array_split, hstack as hstack, split as split, unstack as unstack, vstack as vstack
from ._functions.like import array as array, empty_like as empty_like, full_like as full_like, ones_like as ones_like, zeros_like as zeros_like
from ._functions.manipulation import broadcast_to as broadcast_to, cast as cast, concatenate as concatenate, copy as copy, flip as flip, reshape as reshape, squeeze as squeeze, stack as stack, transpose as transpose
from ._functions.masks import argwhere as argwhere, flatnonzero as flatnonzero, nonzero as nonzero, where as where
from ._functions.moments import average as average, corrcoef as corrcoef, cov as cov
from ._functions.nan_reductions import nanargmax as nanargmax, nanargmin as nanargmin, nancumprod as nancumprod, nancumsum as nancumsum, nanmax as nanmax, nanmean as nanmean, nanmin as nanmin, nanprod as nanprod, nanstd as nanstd, nansum as nansum, nanvar as nanvar
from ._functions.nn import geglu as geglu, glu as glu, layer_norm as layer_norm, log_softmax as log_softmax, reglu as reglu, rms_norm as rms_norm, softmax as softmax, swiglu as swiglu
from ._functions.padding import pad as pad
from ._functions.pooling import avg_pool2d as avg_pool2d, max_pool2d as max_pool2d
from ._functions.problem import Problem as Problem
from ._functions.products import dot as dot, inner as inner, matmul as matmul, matvec as matvec, tensordot as tensordot, vdot as vdot, vecdot as vecdot, vecmat as vecmat
from ._functions.put import copyto as copyto, place as place, put as put, put_along_axis as put_along_axis, putmask as putmask
from ._functions.quantiles import median as median, nanmedian as nanmedian, nanpercentile as nanpercentile, nanquantile as nanquantile, percentile as percentile, quantile as quantile
from ._functions.raw import RawKernel as RawKernel
from ._functions.reductions import ptp as ptp
from ._functions.repeating import repeat as repeat, roll as roll, tile as tile
from ._functions.sets import intersect1d as intersect1d, isin as isin, setdiff1d as setdiff1d, union1d as union1d
from ._functions.sliding import convolve as convolve, correlate as correlate, sliding_window_view as sliding_window_view
from ._functions.sorting import argpartition as argpartition, argsort as argsort, lexsort as lexsort, partition as partition, searchsorted as searchsorted, sort as sort, topk as topk
from ._functions.table_ops import prelu as prelu
from ._functions.unique import unique as unique, unique_all as unique_all, unique_counts as unique_counts, unique_inverse as unique_inverse, unique_values as unique_values
from ._functions.user_tables import load_ops as load_ops
from ._interop.files import load as load, save as save
from ._interop.unary_kind import unary as unary
from ._interop.unary_type import UnaryType as UnaryType
from ._launch.planners.elementwise import Policy as Policy
from ._runtime.capabilities import DeviceInfo as DeviceInfo
from ._transforms.custom_vjp import custom_vjp as custom_vjp
from ._transforms.fused import fuse as fuse
from ._transforms.gradients import grad as grad, value_and_grad as value_and_grad, vjp as vjp
from math import e as e, inf as inf, nan as nan, pi as pi

_Scalar: TypeAlias = float | np.generic | ScalarElem
_Operand: TypeAlias = Array | sparse.Matrix | npt.ArrayLike | ScalarElem | Sequence[Any]
_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

__version__: str
bfloat16: np.dtype[Any]

class UnaryKind(enum.IntEnum):
    """The unary ops, with the numbers that the Rust crate baracuda gives them."""
    NEG = 0; ABS = 1; SIGN = 2; RECIPROCAL = 3; SQUARE = 4; CUBE = 5; SQRT = 10; RSQRT = 11; CBRT = 12; EXP = 20; EXP2 = 21; EXPM1 = 22; LOG = 23; LOG2 = 24; LOG10 = 25; LOG1P = 26; SIN = 30; COS = 31; TAN = 32; ASIN = 33; ACOS = 34; ATAN = 35; SINH = 40; COSH = 41; TANH = 42; ASINH = 43; ACOSH = 44; ATANH = 45; FLOOR = 50; CEIL = 51; ROUND = 52; TRUNC = 53; FRAC = 54; ERF = 60; ERFC = 61; ERFINV = 62; LGAMMA = 63; DIGAMMA = 64; BITWISE_NOT = 70; POPCOUNT = 71; CLZ = 72; CTZ = 73; RELU = 100; GELU = 101; GELU_TANH = 102; SILU = 103; MISH = 104; SIGMOID = 105; LOGIT = 106; SOFTPLUS = 107; SOFTSIGN = 108; TANHSHRINK = 109; RELU6 = 110; HARDSWISH = 111; HARDSIGMOID = 112; HARDTANH = 113; SELU = 114; LEAKY_RELU = 115; ELU = 116; HARDSHRINK = 117; SOFTSHRINK = 118; THRESHOLD = 119; PRELU = 120; POWI = 121; STEP = 122; CAST = 130; AFFINE = 131

def neg(x: _Operand, *, out: Array | None = None) -> Array:
    """-x. Integers wrap. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
negative = neg
def abs(x: _Operand, *, out: Array | None = None) -> Array:
    """|x|. The least signed integer stays as it is. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
absolute = abs
def sign(x: _Operand, *, out: Array | None = None) -> Array:
    """-1, 0 or 1, and x / |x| for a complex x. Both zeros give +0. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def conj(x: _Operand, *, out: Array | None = None) -> Array:
    """The complex conjugate, which for a real dtype is a copy. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
conjugate = conj
def square(x: _Operand, *, out: Array | None = None) -> Array:
    """x². Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
pow2 = square
def cube(x: _Operand, *, out: Array | None = None) -> Array:
    """x³. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def mult2(x: _Operand, *, out: Array | None = None) -> Array:
    """x + x. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def affine(x: _Operand, a: _Scalar, b: _Scalar, *, out: Array | None = None) -> Array:
    """a·x + b. The product is rounded to the compute type before the sum is. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def add(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x + y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def subtract(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x - y. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def multiply(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x·y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def divide(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x / y. Computes in f16, bf16, f32, f64, c64, c128."""
true_divide = divide
def reciprocal(x: _Operand, *, out: Array | None = None) -> Array:
    """1 / x. Computes in f16, bf16, f32, f64, c64, c128."""
rcp = reciprocal
def fmod(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """The remainder of x / y with the sign of x. An integer y of 0 gives 0. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def remainder(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x % y: the remainder with the sign of y. An integer y of 0 gives 0. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
mod = remainder
def floor_divide(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x // y: the floor of the exact quotient, rounded as in NumPy where it is huge. An integer y of 0 gives 0. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def fma(x: _Operand, y: _Operand, z: _Operand, *, out: Array | None = None) -> Array:
    """x·y + z, with one rounding. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def lerp(start: _Operand, end: _Operand, weight: _Operand, *, out: Array | None = None) -> Array:
    """start + weight·(end - start). A weight of 0 gives start, and 1 gives end. Computes in f16, bf16, f32, f64."""
def copysign(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """The magnitude of x with the sign of y. Computes in f16, bf16, f32, f64."""
def nextafter(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """The neighbour of x in the direction of y. Computes in f16, bf16, f32, f64."""
def ldexp(x: _Operand, n: _Operand, *, out: Array | None = None) -> Array:
    """x·2^n, for an integer n. Computes in f16, bf16, f32, f64."""
def equal(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x == y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def not_equal(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x != y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def less(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x < y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def less_equal(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x <= y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def greater(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x > y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def greater_equal(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x >= y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def isclose(x: _Operand, y: _Operand, rtol: _Scalar = 1e-05, atol: _Scalar = 1e-08, equal_nan: _Scalar = False, *, out: Array | None = None) -> Array:
    """Whether |x - y| <= atol + rtol·|y|. An infinity is close only to itself. Computes in f16, bf16, f32, f64, c64, c128."""
def minimum(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """The smaller of x and y. NaN wins. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def maximum(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """The larger of x and y. NaN wins. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def fmin(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """The smaller of x and y. A number wins over NaN. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def fmax(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """The larger of x and y. A number wins over NaN. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def clip(x: _Operand, min: _Operand | None = None, max: _Operand | None = None, *, out: Array | None = None) -> Array:
    """x limited to [min, max]. Either may be None. If they cross, max wins. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
clamp = clip
def nan_to_num(x: _Operand, nan: _Scalar = 0.0, posinf: _Scalar | None = None, neginf: _Scalar | None = None, *, out: Array | None = None) -> Array:
    """x with NaN and the infinities replaced, the latter by default with the largest finite values. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def isnan(x: _Operand, *, out: Array | None = None) -> Array:
    """Whether x is NaN. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def isinf(x: _Operand, *, out: Array | None = None) -> Array:
    """Whether x is infinite. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def isfinite(x: _Operand, *, out: Array | None = None) -> Array:
    """Whether x is neither infinite nor NaN. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
def signbit(x: _Operand, *, out: Array | None = None) -> Array:
    """Whether the sign bit is set, as it is in -0. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def logical_not(x: _Operand, *, out: Array | None = None) -> Array:
    """Whether x is zero. Computes in bool."""
def logical_and(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """Whether both are other than zero. Computes in bool."""
def logical_or(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """Whether either is other than zero. Computes in bool."""
def logical_xor(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """Whether just one is other than zero. Computes in bool."""
def floor(x: _Operand, *, out: Array | None = None) -> Array:
    """The greatest whole number not above x. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def ceil(x: _Operand, *, out: Array | None = None) -> Array:
    """The least whole number not below x. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def round_half_up(x: _Operand, *, out: Array | None = None) -> Array:
    """The nearest whole number, with ties toward +inf: -2.5 gives -2. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def trunc(x: _Operand, *, out: Array | None = None) -> Array:
    """x rounded toward zero. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def frac(x: _Operand, *, out: Array | None = None) -> Array:
    """x - trunc(x). Whole numbers give +0, and infinities NaN. Computes in f16, bf16, f32, f64."""
def bitwise_not(x: _Operand, *, out: Array | None = None) -> Array:
    """~x. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64."""
bitwise_invert = bitwise_not
invert = bitwise_not
def bitwise_and(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x & y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64."""
def bitwise_or(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x | y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64."""
def bitwise_xor(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x ^ y. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64."""
def left_shift(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x << y. A count that is negative or at least the width gives 0. Computes in i8, u8, i16, u16, i32, u32, i64, u64."""
bitwise_left_shift = left_shift
def right_shift(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x >> y. A count that is negative or at least the width gives 0, or -1 for a negative x. Computes in i8, u8, i16, u16, i32, u32, i64, u64."""
bitwise_right_shift = right_shift
def popcount(x: _Operand, *, out: Array | None = None) -> Array:
    """The number of set bits, in the dtype of x. Computes in i8, u8, i16, u16, i32, u32, i64, u64."""
def clz(x: _Operand, *, out: Array | None = None) -> Array:
    """The number of leading zero bits. Zero gives the width. Computes in i8, u8, i16, u16, i32, u32, i64, u64."""
def ctz(x: _Operand, *, out: Array | None = None) -> Array:
    """The number of trailing zero bits. Zero gives the width. Computes in i8, u8, i16, u16, i32, u32, i64, u64."""
def relu(x: _Operand, *, out: Array | None = None) -> Array:
    """max(x, 0). Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def relu6(x: _Operand, *, out: Array | None = None) -> Array:
    """x clamped to [0, 6]. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def hardtanh(x: _Operand, min_val: _Scalar = -1.0, max_val: _Scalar = 1.0, *, out: Array | None = None) -> Array:
    """x clamped to [min_val, max_val]. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def step(x: _Operand, *, out: Array | None = None) -> Array:
    """1 if x > 0, else 0. NaN gives 0. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def threshold(x: _Operand, threshold: _Scalar, value: _Scalar, *, out: Array | None = None) -> Array:
    """x if x > threshold, else value. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def leaky_relu(x: _Operand, alpha: _Scalar = 0.01, *, out: Array | None = None) -> Array:
    """x if x > 0, else alpha·x. Computes in f16, bf16, f32, f64."""
def hardshrink(x: _Operand, lambd: _Scalar = 0.5, *, out: Array | None = None) -> Array:
    """x if |x| > lambd, else 0. Computes in f16, bf16, f32, f64."""
def softshrink(x: _Operand, lambd: _Scalar = 0.5, *, out: Array | None = None) -> Array:
    """x moved toward 0 by lambd, and no further. Computes in f16, bf16, f32, f64."""
def exp(x: _Operand, *, out: Array | None = None) -> Array:
    """e^x. Computes in f16, bf16, f32, f64, c64, c128."""
def exp2(x: _Operand, *, out: Array | None = None) -> Array:
    """2^x. It is exact for whole x. Computes in f16, bf16, f32, f64."""
def expm1(x: _Operand, *, out: Array | None = None) -> Array:
    """e^x - 1, without the cancellation near 0. Computes in f16, bf16, f32, f64, c64, c128."""
def log(x: _Operand, *, out: Array | None = None) -> Array:
    """The natural logarithm. Computes in f16, bf16, f32, f64, c64, c128."""
def log2(x: _Operand, *, out: Array | None = None) -> Array:
    """The logarithm to base 2. It is exact for powers of two. Computes in f16, bf16, f32, f64, c64, c128."""
def log10(x: _Operand, *, out: Array | None = None) -> Array:
    """The logarithm to base 10. It is exact for powers of ten. Computes in f16, bf16, f32, f64, c64, c128."""
def log1p(x: _Operand, *, out: Array | None = None) -> Array:
    """ln(1 + x), without the loss of a small x. Computes in f16, bf16, f32, f64, c64, c128."""
def log_nz(x: _Operand, *, out: Array | None = None) -> Array:
    """0 if x is zero, else ln x. Computes in f16, bf16, f32, f64."""
def logaddexp(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """ln(e^x + e^y), without overflow. Computes in f16, bf16, f32, f64."""
def pow(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """x^y. Floats have the special cases of C99. Integers wrap, and a negative y in an array truncates. Computes in i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, c64, c128."""
power = pow
def powi(x: _Operand, n: _Scalar, *, out: Array | None = None) -> Array:
    """x^n for an integer n, by squaring if |n| < 64. n = 0 gives 1 even for NaN. Computes in f16, bf16, f32, f64."""
def sqrt(x: _Operand, *, out: Array | None = None) -> Array:
    """The square root. Computes in f16, bf16, f32, f64, c64, c128."""
def rsqrt(x: _Operand, *, out: Array | None = None) -> Array:
    """1 / sqrt(x). Computes in f16, bf16, f32, f64."""
def cbrt(x: _Operand, *, out: Array | None = None) -> Array:
    """The cube root. It is exact for perfect cubes. Computes in f16, bf16, f32, f64."""
def hypot(x: _Operand, y: _Operand, *, out: Array | None = None) -> Array:
    """sqrt(x² + y²), without overflow or underflow on the way. An infinity wins over NaN. Computes in f16, bf16, f32, f64."""
def sin(x: _Operand, *, out: Array | None = None) -> Array:
    """The sine of x radians. Computes in f16, bf16, f32, f64, c64, c128."""
def cos(x: _Operand, *, out: Array | None = None) -> Array:
    """The cosine of x radians. Computes in f16, bf16, f32, f64, c64, c128."""
def tan(x: _Operand, *, out: Array | None = None) -> Array:
    """The tangent of x radians. Computes in f16, bf16, f32, f64, c64, c128."""
def asin(x: _Operand, *, out: Array | None = None) -> Array:
    """The inverse sine, in [-π/2, π/2]. NaN for |x| > 1. Computes in f16, bf16, f32, f64, c64, c128."""
arcsin = asin
def acos(x: _Operand, *, out: Array | None = None) -> Array:
    """The inverse cosine, in [0, π]. NaN for |x| > 1. Computes in f16, bf16, f32, f64, c64, c128."""
arccos = acos
def atan(x: _Operand, *, out: Array | None = None) -> Array:
    """The inverse tangent, in [-π/2, π/2]. Computes in f16, bf16, f32, f64, c64, c128."""
arctan = atan
def atan2(y: _Operand, x: _Operand, *, out: Array | None = None) -> Array:
    """The angle of the point (x, y), in [-π, π]. Zeros and infinities are treated as in C99. Computes in f16, bf16, f32, f64."""
arctan2 = atan2
def sinh(x: _Operand, *, out: Array | None = None) -> Array:
    """The hyperbolic sine. Computes in f16, bf16, f32, f64, c64, c128."""
def cosh(x: _Operand, *, out: Array | None = None) -> Array:
    """The hyperbolic cosine. Computes in f16, bf16, f32, f64, c64, c128."""
def tanh(x: _Operand, *, out: Array | None = None) -> Array:
    """The hyperbolic tangent. Computes in f16, bf16, f32, f64, c64, c128."""
def asinh(x: _Operand, *, out: Array | None = None) -> Array:
    """The inverse hyperbolic sine. Computes in f16, bf16, f32, f64, c64, c128."""
arcsinh = asinh
def acosh(x: _Operand, *, out: Array | None = None) -> Array:
    """The inverse hyperbolic cosine. NaN below 1. Computes in f16, bf16, f32, f64, c64, c128."""
arccosh = acosh
def atanh(x: _Operand, *, out: Array | None = None) -> Array:
    """The inverse hyperbolic tangent. ±1 gives ±inf. Computes in f16, bf16, f32, f64, c64, c128."""
arctanh = atanh
def erf(x: _Operand, *, out: Array | None = None) -> Array:
    """The error function. Computes in f16, bf16, f32, f64."""
def erfc(x: _Operand, *, out: Array | None = None) -> Array:
    """1 - erf(x), accurate where that is tiny. Computes in f16, bf16, f32, f64."""
def erfinv(x: _Operand, *, out: Array | None = None) -> Array:
    """The inverse of erf. ±1 gives ±inf, and anything beyond gives NaN. Computes in f16, bf16, f32, f64."""
def lgamma(x: _Operand, *, out: Array | None = None) -> Array:
    """ln |Γ(x)|. Zero, the negative integers and both infinities give inf. Computes in f16, bf16, f32, f64."""
gammaln = lgamma
def digamma(x: _Operand, *, out: Array | None = None) -> Array:
    """Γ'(x) / Γ(x). ±0 gives ∓inf, and the negative integers and -inf give NaN. Computes in f16, bf16, f32, f64."""
def gelu(x: _Operand, *, out: Array | None = None) -> Array:
    """x·Φ(x), where Φ is the normal distribution function: the exact GELU. Computes in f16, bf16, f32, f64."""
def sigmoid(x: _Operand, *, out: Array | None = None) -> Array:
    """1 / (1 + e^-x). Computes in f16, bf16, f32, f64."""
expit = sigmoid
def silu(x: _Operand, *, out: Array | None = None) -> Array:
    """x·sigmoid(x). Computes in f16, bf16, f32, f64."""
def gelu_tanh(x: _Operand, *, out: Array | None = None) -> Array:
    """The tanh approximation of gelu: x·(1 + tanh(√(2/π)·(x + 0.044715·x³))) / 2. Computes in f16, bf16, f32, f64."""
def mish(x: _Operand, *, out: Array | None = None) -> Array:
    """x·tanh(softplus(x)). Computes in f16, bf16, f32, f64."""
def softplus(x: _Operand, beta: _Scalar = 1.0, *, out: Array | None = None) -> Array:
    """ln(1 + e^(beta·x)) / beta, with no threshold. Computes in f16, bf16, f32, f64."""
def logit(x: _Operand, eps: _Scalar | None = None, *, out: Array | None = None) -> Array:
    """ln(x / (1 - x)). With eps, x is first clamped to [eps, 1 - eps], where 1 - eps is not rounded. Computes in f16, bf16, f32, f64."""
def softsign(x: _Operand, *, out: Array | None = None) -> Array:
    """x / (1 + |x|). Computes in f16, bf16, f32, f64."""
def tanhshrink(x: _Operand, *, out: Array | None = None) -> Array:
    """x - tanh(x). Computes in f16, bf16, f32, f64."""
def elu(x: _Operand, alpha: _Scalar = 1.0, *, out: Array | None = None) -> Array:
    """x if x > 0, else alpha·(e^x - 1). Computes in f16, bf16, f32, f64."""
def selu(x: _Operand, *, out: Array | None = None) -> Array:
    """1.0507…·elu(x, alpha=1.6733…). Computes in f16, bf16, f32, f64."""
def hardswish(x: _Operand, *, out: Array | None = None) -> Array:
    """x·hardsigmoid(x). Computes in f16, bf16, f32, f64."""
def hardsigmoid(x: _Operand, *, out: Array | None = None) -> Array:
    """(x + 3) / 6, clamped to [0, 1]. Computes in f16, bf16, f32, f64."""
def sprop(x: _Operand, *, out: Array | None = None) -> Array:
    """x·(1 - x), the variance of a sample proportion. Computes in f16, bf16, f32, f64."""
def sum(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The sum, pairwise. Integers wrap at 64 bits. Computes in i64, u64, f16, bf16, f32, f64, c64, c128."""
def sum_squares(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The sum of x². Computes in i64, u64, f16, bf16, f32, f64."""
def prod(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The product. Computes in i64, u64, f16, bf16, f32, f64, c64, c128."""
def count_nonzero(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """How many elements are other than zero, as an i64. NaN counts, and -0 does not. Computes in bool."""
def any(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """Whether any element is other than zero. Computes in bool."""
def all(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """Whether every element is other than zero. Computes in bool."""
def mean(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The sum over the count. Computes in f16, bf16, f32, f64, c64, c128."""
def var(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None, ddof: _Scalar = 0) -> Array:
    """The variance: the sum of squared distances from the mean, over the count less ddof. Computes in f16, bf16, f32, f64, c64, c128."""
def std(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None, ddof: _Scalar = 0) -> Array:
    """The square root of the variance. Computes in f16, bf16, f32, f64, c64, c128."""
def logsumexp(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """ln of the sum of e^x, without overflow. Computes in f16, bf16, f32, f64."""
def max(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The largest element. NaN wins, and +0 is above -0. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
amax = max
def min(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The smallest element. NaN wins, and -0 is below +0. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
amin = min
def argmax(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The index of the first largest element, or of the first NaN, as an i64. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def argmin(x: _Operand, axis: _Axes | None = None, *, keepdims: builtins.bool = False, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The index of the first smallest element, or of the first NaN, as an i64. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def cumsum(x: _Operand, axis: SupportsIndex | None = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The sum of the elements up to each one. Computes in i64, u64, f16, bf16, f32, f64, c64, c128."""
def cumprod(x: _Operand, axis: SupportsIndex | None = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The product of the elements up to each one. Computes in i64, u64, f16, bf16, f32, f64, c64, c128."""
def cummax(x: _Operand, axis: SupportsIndex | None = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The largest element so far. NaN sticks. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def cummin(x: _Operand, axis: SupportsIndex | None = None, *, dtype: DTypeLike | None = None, out: Array | None = None) -> Array:
    """The smallest element so far. NaN sticks. Computes in bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64."""
def stop_gradient(x: _Operand, *, out: Any = None) -> Any:
    """Give the same values, through which no gradient flows."""

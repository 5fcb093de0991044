"""convolve: a convolution, its transpose, or the gradient of its weight.

They are the three derivatives of one sum, of input * weight * output over each tap of each window. So any two of these
arrays give the third, and so do the gradients of that.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import BOOL, DType
from .._base.layout import Shape, to_shape
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.convert import device_of, on_device
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners import windows
from .._launch.planners.windows import Slide, Window
from . import convolve_products
from .complex_parts import from_parts
from .recipe import Recipe
from .samples import numbers

INPUT, WEIGHT, OUTPUT = ROLES = range(3)
_FEW_CHANNELS = 8  # A product with no more rows would leave most of each tile empty.
_PRODUCTS = (convolve_products.input_gradient, convolve_products.weight_gradient, convolve_products.output)


class Convolution(NamedTuple):
    """The inputs are the two arrays that are not `wanted`, in order. Whatever lies outside an image is zero."""

    wanted: int
    shape: Shape  # Of the result. With six axes, it is the partial sums of a weight.
    dtype: DType  # The inputs', or that in which they compute.
    window: Window
    groups: int


def convolve(a: Array, b: Array, params: Convolution) -> Array:
    device = device_of((a, b))
    return wrap(bind(CONVOLVE, device, (on_device(a, device), on_device(b, device)), params, (0,))[0])


class Convolve(Primitive[Convolution]):
    name = "convolve"
    takes_views = takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: Convolution) -> Sequence[Spec]:
        return [Spec(to_shape(params.shape), params.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Convolution
    ) -> KernelPlan | None:
        (a, b), (out,), (wanted, shape, _, window, groups) = inputs, outputs, params
        if 0 in a.shape + b.shape or not out.is_whole or a.dtype.is_complex:
            return None
        if len(shape) == 6:
            return windows.plan_weight(caps, a, b, out, window, groups)
        if not _is_direct(caps, inputs, params):
            _PRODUCTS[wanted](recipe := Recipe(caps), a, b, out, window, groups)
            return recipe.plan
        if wanted == WEIGHT or not (a.is_whole and b.is_whole):
            return None
        source, weight = (a, b) if wanted == OUTPUT else (b, a)
        members = source.shape[1] // groups, shape[1] // groups
        return windows.plan_tiles(caps, "convolve", [source, weight, out], window, wanted == INPUT, *members)

    def pack(self, params: Convolution, scalars: Scalars) -> bytes:
        return bytes(8)  # The one scalar is the zero of the padding.

    def decompose(self, inputs: Sequence[Array], params: Convolution, scalars: Scalars) -> Sequence[Array]:
        """Around the direct kernels, which take only whole arrays, and leave a weight's gradient in parts."""
        if not all(x.size for x in inputs):
            return [ops.zeros(params.shape, params.dtype.numpy)]
        if params.dtype.is_complex:
            (a, b), of_parts = inputs, partial(convolve, params=params._replace(dtype=params.dtype.real_dtype))
            real = of_parts(a.real, b.real) - of_parts(a.imag, b.imag)
            return [from_parts(real, of_parts(a.real, b.imag) + of_parts(a.imag, b.real))]
        a, b = (x if x._view.is_whole else x.copy() for x in inputs)
        if params.wanted != WEIGHT:
            return [convolve(a, b, params)]
        sums = convolve(a, b, params._replace(shape=_partial_sums(b.shape, params), dtype=params.dtype.compute))
        return [sums.sum((0, 5)).astype(params.dtype.numpy, copy=False)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        arrays, dtype = list(call.inputs), call.inputs[0]._view.dtype
        arrays.insert(call.params.wanted, ops.astype(cotangents[0], dtype.numpy, copy=False))

        def gradient(role: int) -> Array:
            a, b = (x for other, x in enumerate(arrays) if other != role)
            return convolve(a, b, call.params._replace(wanted=role, shape=arrays[role].shape, dtype=dtype))

        given = [role for role in ROLES if role != call.params.wanted]
        return [gradient(role) if is_needed else None for role, is_needed in zip(given, needed, strict=True)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        window = (Slide(3, 2, 1, 1), Slide(2, 1, 2, 0))
        for members in () if dtype is BOOL else (1,) if dtype.is_complex else (1, 9):
            shapes = [(2, 2 * members, 7, 6), (2 * members, members, 3, 2), (2, 2 * members, 4, 4)]
            for role in ROLES if members == 1 else [OUTPUT]:
                params = Convolution(role, shapes[role], dtype, window, 2)
                inputs = (numbers(dtype, *shapes[other]) for other in ROLES if other != role)
                yield Sample(partial(convolve, params=params), partial(_reference, params=params), *inputs)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        for dtype in windows.DTYPES:
            for result in dict.fromkeys([dtype, dtype.compute]):
                yield "convolve", windows.kernel("convolve", 3, dtype, result)
            yield "convolve", windows.kernel("weight", 3, dtype, dtype.compute)

    def label(self, params: Convolution) -> str:
        return ("conv_transpose", "conv_weight_gradient", "conv")[params.wanted]


CONVOLVE = Convolve()


def _is_direct(caps: Capabilities, inputs: Sequence[Shaped], params: Convolution) -> bool:
    """Whether a kernel of its own serves better than a contraction, given whole arrays."""
    (a, b), (wanted, shape, dtype, window, groups) = inputs, params
    if shape[0 if wanted == WEIGHT else 1] > _FEW_CHANNELS * groups or a.dtype not in windows.DTYPES:
        return False
    result = Spec(_partial_sums(b.shape, params), dtype.compute) if wanted == WEIGHT else Spec(shape, dtype)
    members = (b if wanted == INPUT else a).shape[1] // groups
    fits = all(math.prod(x.shape) * x.dtype.size <= caps.segment_bytes for x in (a, b, result))
    return fits and members * windows.steps(window, wanted == INPUT) <= windows.MAX_TERMS


def _partial_sums(output: Shape, params: Convolution) -> Shape:
    """Their shape. Each has enough terms that together they are far smaller than the convolution's output."""
    terms = max(64, 4 * math.prod(params.shape[1:]))
    return (-(-output[0] * output[2] * output[3] // (terms * windows.LANES)), *params.shape, windows.LANES)


def _reference(a: Any, b: Any, params: Convolution) -> Any:
    arrays = [x.astype(np.float64 if params.dtype.is_float else x.dtype) for x in (a, b)]
    arrays.insert(params.wanted, result := np.zeros(params.shape, arrays[0].dtype))
    (x, weight, y), groups, axes = arrays, params.groups, ["ngc", "gkc", "ngk"]
    wanted = axes.pop(params.wanted)
    for at, tap in ((at, tap) for at in np.ndindex(y.shape[2:]) for tap in np.ndindex(weight.shape[2:])):
        i, j = (n * s.stride + t * s.dilation - s.before for n, t, s in zip(at, tap, params.window, strict=True))
        if 0 <= i < x.shape[2] and 0 <= j < x.shape[3]:
            places = [(..., i, j), (..., *tap), (..., *at)]
            shapes = [(len(x), groups, -1), (groups, -1, weight.shape[1]), (len(y), groups, -1)]
            parts = [arrays[role][places[role]].reshape(shapes[role]) for role in ROLES if role != params.wanted]
            target = result[places[params.wanted]]
            target += np.einsum(f"{','.join(axes)}->{wanted}", *parts).reshape(target.shape)
    return result.astype(a.dtype)

"""fft: the discrete Fourier transform along one axis, of complex or real data and of any length."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.dtypes import F32, F64, DType
from .._base.layout import contiguous
from .._codegen import fft_kernels
from .._codegen.fft_kernels import Form
from .._codegen.kernel import KernelSpec
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.fft import FftPlanner, Transform, should_unroll
from .fft_long import long_transform
from .samples import normals

_MIN_BATCHES = 8  # Of an array that spans segments, so that the copies of one batch add little to its memory.


class FftParams(NamedTuple):
    """The input is f32 or f64 for a real source, and else complex. If its axis is too short, zeros follow."""

    axis: int
    transform: Transform


def _around(shape: tuple[int, ...], axis: int) -> tuple[int, int, int]:
    """The shape with all axes before this one joined, and all after it."""
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


class Fft(Primitive[FftParams]):
    name = "fft"

    def infer(self, inputs: Sequence[Shaped], params: FftParams) -> Sequence[Spec]:
        (x,), (axis, transform) = inputs, params
        shape = (*x.shape[:axis], transform.target.length(transform.points), *x.shape[axis + 1 :])
        return [Spec(shape, x.dtype.real_dtype if transform.target is Form.REAL else x.dtype.complex_dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: FftParams
    ) -> KernelPlan | None:
        x, out = (each._replace(layout=contiguous(_around(each.shape, params.axis))) for each in (*inputs, *outputs))
        real, lines = x.dtype.real_dtype, x.shape[0] * x.shape[2]
        planner = FftPlanner(caps, real, should_unroll(caps, real, lines, params.transform.points))
        planner.transform(x, out, params.transform)
        return planner.plan if max(planner.plan.temporaries, default=0) <= caps.segment_bytes else None

    def decompose(self, inputs: Sequence[Array], params: FftParams, scalars: Scalars) -> Sequence[Array]:
        """Transform a batch of lines at a time, or else one line in steps."""
        (x,), (spec,) = inputs, self.infer([inputs[0]._view], params)
        outer, length, inner = _around(x.shape, params.axis)
        if outer * inner == 1:
            return [long_transform(x.reshape(-1), params.transform, transformed).reshape(spec.shape)]
        lines = x.reshape(outer, length, inner)
        result = ops.empty((outer, spec.shape[params.axis], inner), spec.dtype.name)
        count = outer if outer > 1 else inner
        batch = -(-count // _MIN_BATCHES)
        for first in range(0, count, batch):
            part = np.s_[first : first + batch] if outer > 1 else np.s_[..., first : first + batch]
            result[part] = transformed(lines[part], 1, params.transform)
        return [result.reshape(spec.shape)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        if dtype.real_dtype not in (F32, F64):
            return
        half, whole = Form.HERMITIAN, Form.COMPLEX
        complex_forms = {"fft": (whole, whole), "irfft": (half, Form.REAL)}
        real_forms = {"rfft": (Form.REAL, half), "ifft": (Form.REAL, whole)}
        for name, forms in (complex_forms if dtype.is_complex else real_forms).items():
            for shape, axis, points in (((3, 10), 1, 12), ((37, 150), 0, 37), ((2, 9, 2), 1, 5), ((0, 4), 1, 4)):
                is_inverse = name.startswith("i")
                transform = Transform(points, is_inverse, *forms, scale=1 / points if is_inverse else 1)
                function = functools.partial(transformed, axis=axis, transform=transform)
                reference = functools.partial(getattr(np.fft, name), n=points, axis=axis)
                yield Sample(function, reference, normals(dtype, *shape), roundings=8)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("fft", fft_kernels.looped(real)) for real in (F32, F64))


FFT = Fft()


def transformed(x: Array, axis: int, transform: Transform) -> Array:
    """Transform the elements along an axis, cut or padded with zeros to the transform's length."""
    if x.shape[axis] > (wanted := transform.source.length(transform.points)):
        x = wrap(x._view.with_layout(x._view.layout.narrow(axis, 0, wanted)))
    elif x.shape[axis] == 0:
        x = ops.zeros((*x.shape[:axis], 1, *x.shape[axis + 1 :]), x.dtype, x.device)
    return wrap(bind(FFT, x.device, (x._view,), FftParams(axis, transform))[0])

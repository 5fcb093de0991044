"""copy: elements from one layout and dtype to another. Casts, broadcasts and assignments are all copies."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._base.dtypes import ALL_DTYPES, BITS_DTYPES, BOOL, C128, F64, DType, bits_dtype, check_cast
from .._base.layout import Shape, contiguous
from .._codegen.elementwise import cast_function, kernel_name
from .._codegen.kernel import VECTOR_BYTES, KernelSpec
from .._codegen.map_kernels import PREBUILT_RANKS, KernelVariant, map_kernel
from .._core.array import Array, wrap
from .._core.bind import bind, current_tracer, tracing
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops, provides
from .._core.view import View, check_writeable
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.elementwise import plan_elementwise
from .samples import numbers


class CopyParams(NamedTuple):
    shape: Shape
    dtype: DType
    rounds: bool = False  # Otherwise a fused half keeps all the digits of the f32 that it is held in or comes from.


class Copy(Primitive[CopyParams]):
    name, fusion = "copy", "map"
    takes_views = takes_segments = is_elementwise = works_in_place = is_queued = True

    def infer(self, inputs: Sequence[Shaped], params: CopyParams) -> Sequence[Spec]:
        contiguous(inputs[0].shape).broadcast_to(params.shape)
        check_cast(inputs[0].dtype, params.dtype)
        return [Spec(params.shape, params.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: CopyParams
    ) -> KernelPlan | None:
        (source,), (target,) = inputs, outputs
        is_prebuilt = source.dtype is target.dtype or (
            source.is_whole and target.is_whole and source.shape == target.shape
        )
        return plan_copy(caps, source, target) if caps.can_compile or is_prebuilt else None

    def decompose(self, inputs: Sequence[Array], params: CopyParams, scalars: Scalars) -> Sequence[Array]:
        """Cast and copy in separate steps, since only casts of whole arrays and plain copies of views are prebuilt."""
        source = inputs[0]._view
        cast = copy(source if source.is_whole else copy(source), params.dtype)
        return [wrap(cast if cast.shape == params.shape else copy(cast, shape=params.shape))]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        return cotangents

    def samples(self, dtype: DType) -> Iterator[Sample]:
        x = numbers(dtype, 70, 90)
        yield Sample(lambda x: x.T.copy(), lambda x: x.T, x)
        wide = (C128 if dtype.is_complex else F64).numpy
        yield Sample(lambda x: x.astype(wide), lambda x: x.astype(wide), x)
        yield Sample(lambda x: ops.broadcast_to(x, (2, 3)).copy(), lambda x: np.broadcast_to(x, (2, 3)), x[0, :3])

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        for source, target in itertools.permutations(ALL_DTYPES, 2):
            if target.is_complex or target is BOOL or not source.is_complex:
                yield "cast", _kernel(source, target)
        for bits in BITS_DTYPES:
            variants = [KernelVariant("strided_load", VECTOR_BYTES // bits.size, rank) for rank in PREBUILT_RANKS[:-1]]
            variants += [KernelVariant("strided_store", 1, rank) for rank in PREBUILT_RANKS]
            yield from (("cast", _kernel(bits, bits, variant)) for variant in (None, *variants))


COPY = Copy()


def plan_copy(caps: Capabilities, source: Operand, target: Operand) -> KernelPlan:
    dtypes = (source.dtype, target.dtype)
    if source.dtype is target.dtype:
        dtypes = (bits_dtype(source.dtype),) * 2
    return plan_elementwise(caps, kernel_name("cast", *dtypes), cast_function(*dtypes), (source, target))


def _kernel(source: DType, target: DType, variant: KernelVariant | None = None) -> KernelSpec:
    return map_kernel(kernel_name("cast", source, target), cast_function(source, target), variant)


@provides("copy")
def copy(source: View, dtype: DType | None = None, shape: Shape | None = None) -> View:
    """A new, whole view, cast to `dtype` and broadcast to `shape`."""
    device, shortcut = source.device, (COPY, source.form, dtype, shape)
    kind = device._executor.plans.find(shortcut)
    if (
        kind
        and kind.is_queued
        and current_tracer() is None
        and (view := device._queue.add_usual(kind, source, None, b""))
    ):
        return view
    params = CopyParams(source.shape if shape is None else shape, dtype or source.dtype, bool(dtype and dtype.is_half))
    return bind(COPY, device, (source,), params, shortcut=shortcut)[0]


@provides("copy_now")
def _copy_now(source: View) -> View:
    with tracing(None):
        return copy(source)


@provides("assign")
def assign(out: View, source: View) -> None:
    """Do `out[...] = source`, with a broadcast and a cast."""
    if source.dtype is out.dtype and source.is_same(out):
        return check_writeable(out)
    rounds = source.dtype is not out.dtype and out.dtype.is_half
    bind(COPY, out.device, (source,), CopyParams(out.shape, out.dtype, rounds), (), (out,))

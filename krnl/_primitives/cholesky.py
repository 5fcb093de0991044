"""cholesky: the lower factor of each Hermitian matrix in a stack, and whether it has none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.dtypes import U32, DType
from .._codegen import solving_kernels
from .._codegen.kernel import KernelSpec
from .._codegen.linalg_kernels import DTYPES
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.solving import SolvePlanner
from .copy import plan_copy
from .samples import dominant
from .triangular import in_pieces, solve_triangular


class Cholesky(Primitive[None]):
    """Its input has the shape (batch, n, n), with n above 0. It reads the lower triangle."""

    name = "cholesky"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: None) -> Sequence[Spec]:
        (a,) = inputs
        return [Spec(a.shape, a.dtype), Spec(a.shape[:1], U32)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: None
    ) -> KernelPlan | None:
        (a,), (factor, failed), planner = inputs, outputs, SolvePlanner(caps)
        if not failed.is_whole:
            return None
        if a.shape[1] > solving_kernels.panel_width(a.dtype):
            work = planner.plan.temporary_array(a.shape, a.dtype)
            planner.plan.dispatches += plan_copy(caps, a, work).dispatches
            a = work
        planner.cholesky(a, factor, failed, range(a.shape[1]))
        return planner.plan

    def decompose(self, inputs: Sequence[Array], params: None, scalars: Scalars) -> Sequence[Array] | None:
        """Factor the upper left quarter, and then its Schur complement."""
        (a,) = inputs
        if pieces := in_pieces(cholesky_factor, a):
            return pieces
        half, factor = a.shape[1] // 2, ops.zeros_like(a)
        factor[:, :half, :half], early = cholesky_factor(a[:, :half, :half])
        beside = solve_triangular(factor[:, :half, :half], ops.conj(a[:, half:, :half].mT), lower=True)
        factor[:, half:, :half] = ops.conj(beside.mT)
        factor[:, half:, half:], late = cholesky_factor(a[:, half:, half:] - factor[:, half:, :half] @ beside)
        return [factor, early | late]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        upper = call.outputs[0].mT
        inner = _lower_half(upper @ cotangents[0])
        both = solve_triangular(upper, solve_triangular(upper, inner, lower=False).mT, lower=False)
        return [_lower_half(both + both.mT)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(a: Any) -> Any:
            return np.linalg.cholesky(a), np.zeros(len(a), np.uint32)

        for batch, size in ((3, 5), (1, 44)) if dtype in DTYPES else ():
            factor = np.tril(dominant(dtype, batch, size))
            yield Sample(cholesky_factor, reference, factor @ factor.conj().swapaxes(1, 2))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return solving_kernels.in_each_dtype("cholesky")


CHOLESKY = Cholesky()


def cholesky_factor(a: Array) -> list[Array]:
    """The factors, and a flag for each matrix that is not positive definite, whose factor has NaN."""
    return list(map(wrap, bind(CHOLESKY, a.device, (a._view,))))


def _lower_half(x: Array) -> Array:
    """The lower triangle, with half of the diagonal."""
    return (ops.tril(x) + ops.tril(x, -1)) * 0.5  # type: ignore[no-any-return]

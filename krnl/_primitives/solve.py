"""solve: the solutions of a stack of square systems, and whether each matrix is singular."""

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
from .._launch.planners.solving import SolvePlanner, is_small
from .lu import lu_factors
from .samples import numbers, shuffled_product
from .triangular import solve_triangular


class Solve(Primitive[None]):
    """Its inputs have the shapes (batch, n, n) and (batch, n, k), with n and k above 0."""

    name = "solve"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: None) -> Sequence[Spec]:
        return [Spec(inputs[1].shape, inputs[1].dtype), Spec(inputs[1].shape[:1], U32)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: None
    ) -> KernelPlan | None:
        (a, b), (x, failed), planner = inputs, outputs, SolvePlanner(caps)
        if not (x.is_whole and failed.is_whole and is_small(b.shape[1], sum(b.shape[1:]), b.dtype)):
            return None
        planner.small_solve(a, b, x, failed)
        return planner.plan

    def decompose(self, inputs: Sequence[Array], params: None, scalars: Scalars) -> Sequence[Array]:
        """Eliminate the matrices with their right sides beside them, which leaves upper triangular systems."""
        (a, b), size = inputs, inputs[0].shape[1]
        packed, _, status = lu_factors(ops.concatenate([a.mT, b.mT], 1).mT)
        x = solve_triangular(packed[..., :size], packed[..., size:], lower=False)
        return [x, status & solving_kernels.IS_SINGULAR]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        assert cotangents[0] is not None
        of_b, _ = solutions(call.inputs[0].mT, cotangents[0])
        return [-(of_b @ call.outputs[0].mT) if needed[0] else None, of_b]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(a: Any, b: Any) -> Any:
            return np.linalg.solve(a, b), np.zeros(len(a), np.uint32)

        for batch, size in ((3, 5), (2, 44)) if dtype in DTYPES else ():
            a = shuffled_product(dtype, batch, size)
            yield Sample(solutions, reference, a, a @ numbers(dtype, batch, size, 2))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return solving_kernels.in_each_dtype("solve_small")


SOLVE = Solve()


def solutions(a: Array, b: Array) -> list[Array]:
    """The x for which a @ x is b, and a flag for each singular matrix, whose x has infinities or NaN."""
    return list(map(wrap, bind(SOLVE, a.device, (a._view, b._view))))

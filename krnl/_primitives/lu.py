"""lu: Gaussian elimination with partial pivoting, of each matrix in a stack."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import U32, DType
from .._codegen import solving_kernels
from .._codegen.kernel import KernelSpec
from .._codegen.linalg_kernels import DTYPES
from .._codegen.solving_kernels import IS_ODD, IS_SINGULAR
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners.solving import SolvePlanner, is_small, transposed
from .copy import plan_copy
from .samples import shuffled_product
from .triangular import in_pieces, solve_triangular


class Factors(NamedTuple):
    """For each matrix, `a[order]` is `L @ U`."""

    packed: Array  # U, and below the diagonal L, whose own diagonal is 1.
    order: Array
    status: Array  # IS_ODD is set for an odd order, and IS_SINGULAR for a zero on U's diagonal.


class LU(Primitive[None]):
    """Its input has the shape (batch, m, n), with m and n above 0. It gives the Factors, the first transposed."""

    name = "lu"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: None) -> Sequence[Spec]:
        batch, rows, columns = inputs[0].shape
        return [Spec((batch, columns, rows), inputs[0].dtype), Spec((batch, rows), U32), Spec((batch,), U32)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: None
    ) -> KernelPlan | None:
        (a,), (packed, order, status), planner = inputs, outputs, SolvePlanner(caps)
        if not all(x.is_whole for x in outputs):
            return None
        if is_small(a.shape[1], a.shape[2], a.dtype):
            planner.small_lu(a, packed, order, status)
        else:
            planner.plan.extend(plan_copy(caps, transposed(a), packed))
            planner.lu(transposed(packed), order, status)
        return planner.plan

    def decompose(self, inputs: Sequence[Array], params: None, scalars: Scalars) -> Sequence[Array] | None:
        """Factor the left columns, and then what remains of the others."""
        (a,) = inputs
        if pieces := in_pieces(_outputs, a):
            return pieces
        _, rows, columns = a.shape
        if columns == 1:
            return None
        half = min(rows, columns // 2)
        left, order, status = lu_factors(a[:, :, :half])
        right = _reordered(a[:, :, half:], order)
        right[:, :half] = solve_triangular(left[:, :half], right[:, :half], lower=True, unit=True)
        if half < rows:
            right[:, half:], later, more = lu_factors(right[:, half:] - left[:, half:] @ right[:, :half])
            left[:, half:], order[:, half:] = _reordered(left[:, half:], later), _reordered(order[:, half:], later)
            status = (status ^ more) & IS_ODD | (status | more) & IS_SINGULAR
        return [ops.concatenate([left.mT, right.mT], 1), order, status]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        """Of square matrices. Only `solve` has others factored, and that has a rule of its own."""
        (packed_t, order, _), cotangent = call.outputs, cotangents[0]
        assert cotangent is not None
        of_lower, of_upper = ops.tril(cotangent.mT, -1), ops.triu(cotangent.mT)
        inner = ops.tril(of_lower + ops.triu(packed_t, 1) @ of_lower, -1) + ops.triu(of_upper @ ops.tril(packed_t))
        inner = solve_triangular(packed_t, inner, lower=False, unit=True)
        inner = solve_triangular(packed_t.mT, inner.mT, lower=False).mT
        # A product with the permutation's matrix checks no indices, so it waits for nothing.
        return [(order[:, None] == ops.arange(order.shape[1], dtype="u32")[:, None]).astype(inner.dtype) @ inner]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(a: Any) -> Any:
            a, order = a.copy(), np.tile(np.arange(a.shape[1], dtype=np.uint32), (len(a), 1))
            swaps = np.zeros(len(a), np.uint32)
            for at, j in np.ndindex(a.shape[:2]):
                i = j + np.abs(a[at, j:, j]).argmax()
                a[at, [i, j]], order[at, [i, j]] = a[at, [j, i]], order[at, [j, i]]
                swaps[at] += i != j
                a[at, j + 1 :, j] /= a[at, j, j]
                a[at, j + 1 :, j + 1 :] -= np.outer(a[at, j + 1 :, j], a[at, j, j + 1 :])
            return a, order, swaps % 2

        for batch, size in ((3, 5), (1, 44)) if dtype in DTYPES else ():
            yield Sample(lambda a: tuple(lu_factors(a)), reference, shuffled_product(dtype, batch, size))

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return solving_kernels.in_each_dtype("lu_small", "lu_panel", "lu_swap")


_LU = LU()


def lu_factors(a: Array) -> Factors:
    packed_t, order, status = _outputs(a)
    return Factors(packed_t.mT, order, status)


def _outputs(a: Array) -> list[Array]:
    return list(map(wrap, bind(_LU, a.device, (a._view,))))


def _reordered(x: Array, order: Array) -> Array:
    """The rows of a stack of one matrix."""
    return ops.take(x, order[0], 1, mode="clip")  # type: ignore[no-any-return]

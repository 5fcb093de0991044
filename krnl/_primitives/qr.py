"""qr: the triangular factor of each matrix of a stack, and its unitary one. The elements must be scaled to about 1."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from .._base.dtypes import DType
from .._codegen.kernel import KernelSpec
from .._codegen.linalg_kernels import DTYPES
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners import householder
from .copy import plan_copy
from .samples import normals
from .triangular import solve_triangular

Mode = Literal["r", "reduced", "complete"]


class Qr(Primitive[Mode]):
    """The input is (batch, m, n), and not empty. The outputs are R, and then Q unless the mode is "r"."""

    name = "qr"

    def infer(self, inputs: Sequence[Shaped], params: Mode) -> Sequence[Spec]:
        (count, rows, columns), dtype = inputs[0].shape, inputs[0].dtype
        inner = rows if params == "complete" else min(rows, columns)
        return [Spec((count, inner, columns), dtype), Spec((count, rows, inner), dtype)][: 1 if params == "r" else 2]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Mode
    ) -> KernelPlan | None:
        (a,), r, plan = inputs, outputs[0], KernelPlan()
        work = r
        if r.shape != a.shape:
            work = a._replace(slot=plan.temporary(a.nbytes))
        plan.dispatches += plan_copy(caps, a, work).dispatches
        planner = householder.HouseholderPlanner(caps, plan, work)
        planner.reduce()
        if work is not r:
            plan.dispatches += plan_copy(caps, work.at(work.layout.narrow(1, 0, r.shape[1])), r).dispatches
        if params != "r":
            planner.build(outputs[1])
        return plan if max(plan.temporaries) <= caps.segment_bytes else None

    def decompose(self, inputs: Sequence[Array], params: Mode, scalars: Scalars) -> Sequence[Array] | None:
        """Take half of the stack at a time, or else half of a tall matrix."""
        (a,), (count, rows, columns) = inputs, inputs[0].shape
        if count > 1:
            return [ops.concat(x) for x in zip(*(factored(x, params) for x in ops.array_split(a, 2)), strict=True)]
        if params == "complete" or rows <= 2 * columns:
            return None
        halves = [factored(x, params) for x in ops.array_split(a, 2, axis=1)]
        joined = factored(ops.concat([half[0] for half in halves], axis=1), params)
        if params == "r":
            return joined
        parts = ops.array_split(joined[1], 2, axis=1)
        return [joined[0], ops.concat([half[1] @ x for half, x in zip(halves, parts, strict=True)], axis=1)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (a,), (_, rows, columns) = call.inputs, call.inputs[0].shape
        if call.params == "complete" and rows > columns:
            raise TypeError("qr has no gradient for the complete factors of a tall matrix; use mode='reduced'")
        r, q = factored(a, "reduced") if call.params == "r" else call.outputs
        of_r, of_q = (ops.zeros_like(x) if g is None else g for x, g in zip((r, q), [*cotangents, None], strict=False))
        if rows >= columns:
            return [_pulled_back(q, r, of_q, of_r)]
        # The first columns decide Q, and the others only multiply it.
        of_rest = of_r[..., rows:]
        of_first = _pulled_back(q, r[..., :rows], of_q + a[..., rows:] @ of_rest.mT, of_r[..., :rows])
        return [ops.concat([of_first, q @ of_rest], axis=-1)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def upright(q: Any, r: Any) -> Any:
            signs = r.diagonal(0, 1, 2) / abs(r.diagonal(0, 1, 2))
            return q * signs[:, None], r * signs[..., None]

        for shape in [(2, 13, 27), (2, 400, 13)] if dtype in DTYPES else []:
            functions = lambda a: upright(*factored(a, "reduced")[::-1]), lambda a: upright(*np.linalg.qr(a))
            yield Sample(*functions, normals(dtype, *shape), roundings=100)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("qr", householder.kernel(name, dtype)) for name in householder.TEMPLATES for dtype in DTYPES)


QR = Qr()


def factored(a: Array, mode: Mode) -> list[Array]:
    return list(map(wrap, bind(QR, a.device, (a._view,), mode)))


def binade(a: Array, axis: int | tuple[int, ...]) -> Array:
    """The power of two at or below the largest magnitude along some axes. It and its reciprocal are normal numbers."""
    largest = ops.max(abs(ops.stop_gradient(a)), axis, keepdims=True)
    info, words = np.finfo(largest.dtype), np.dtype(f"i{largest.dtype.itemsize}")
    bits = ops.clip(largest, float(info.tiny), float(1 / info.tiny)).view(words)
    return (bits & -(1 << info.nmant)).view(largest.dtype)  # type: ignore[no-any-return]


def _pulled_back(q: Array, r: Array, of_q: Array, of_r: Array) -> Array:
    """The gradient where R is square."""
    m = r @ of_r.mT - of_q.mT @ q
    symmetric = ops.tril(m) + ops.tril(m, -1).mT
    return solve_triangular(r, (of_q + q @ symmetric).mT, lower=False, unit=False).mT

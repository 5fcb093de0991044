"""triangular: the solutions of a stack of triangular systems."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.dtypes import DType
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
from .samples import dominant, numbers


class Triangle(NamedTuple):
    """The other triangle is not read, and nor is a unit diagonal."""

    is_lower: bool
    is_unit: bool


class Triangular(Primitive[Triangle]):
    """Its inputs have the shapes (batch, n, n) and (batch, n, k)."""

    name = "triangular"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: Triangle) -> Sequence[Spec]:
        return [Spec(inputs[1].shape, inputs[1].dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: Triangle
    ) -> KernelPlan | None:
        (a, b), (x,) = inputs, outputs
        planner = SolvePlanner(caps, plan_copy(caps, b, x))
        planner.triangular(a, x, *params)
        return planner.plan

    def decompose(self, inputs: Sequence[Array], params: Triangle, scalars: Scalars) -> Sequence[Array] | None:
        """Solve for half of the unknowns, and then for the others."""
        (a, b), solved = inputs, functools.partial(solve_triangular, lower=params.is_lower, unit=params.is_unit)
        if pieces := in_pieces(lambda a, b: [solved(a, b)], a, b):
            return pieces
        half, x = a.shape[1] // 2, b.copy()
        if not half:
            return [x if params.is_unit else x / a]
        first, second = (slice(half), slice(half, None))[:: 1 if params.is_lower else -1]
        x[:, first] = solved(a[:, first, first], b[:, first])
        x[:, second] = solved(a[:, second, second], b[:, second] - a[:, second, first] @ x[:, first])
        return [x]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (a, _), (x,), (is_lower, is_unit), (cotangent,) = call.inputs, call.outputs, call.params, cotangents
        assert cotangent is not None
        of_b = solve_triangular(a.mT, cotangent, lower=not is_lower, unit=is_unit)
        if not needed[0]:
            return [None, of_b]
        of_a = -(of_b @ x.mT)
        return [ops.tril(of_a, -is_unit) if is_lower else ops.triu(of_a, +is_unit), of_b]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def reference(a: Any, b: Any, lower: bool) -> Any:
            return np.linalg.solve(np.tril(a) if lower else np.triu(a), b)

        for batch, size, lower in ((3, 5, True), (1, 44, False)) if dtype in DTYPES else ():
            a = dominant(dtype, batch, size)
            b = (np.tril(a) if lower else np.triu(a)) @ numbers(dtype, batch, size, 2)
            yield Sample(
                functools.partial(solve_triangular, lower=lower), functools.partial(reference, lower=lower), a, b
            )

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        yield from solving_kernels.in_each_dtype("substitute")
        yield from solving_kernels.updates()


TRIANGULAR = Triangular()


def solve_triangular(a: Array, b: Array, *, lower: bool, unit: bool = False) -> Array:
    """The x for which a @ x is b. A zero on the diagonal gives infinities or NaN."""
    return wrap(bind(TRIANGULAR, a.device, (a._view, b._view), Triangle(lower, unit))[0])


def in_pieces(function: Callable[..., Sequence[Array]], *stacks: Array) -> list[Array] | None:
    """Apply a function of stacks that span segments to copies of their parts. None if one matrix is too large."""
    count, segment_bytes = len(stacks[0]), stacks[0].device._executor.caps.segment_bytes
    fitting = segment_bytes // max(x.nbytes // count for x in stacks)
    if not fitting and count == 1:
        return None
    step = max(fitting, 1)
    results: list[Array] = []
    for first in range(0, count, step):
        parts = function(*(x[first : first + step].copy() for x in stacks))
        results = results or [ops.empty((count, *x.shape[1:]), x.dtype) for x in parts]
        for result, part in zip(results, parts, strict=True):
            result[first : first + step] = part
    return results

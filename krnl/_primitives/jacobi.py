"""jacobi: a sweep of the block Jacobi method, which eigh and svd repeat until each square matrix is diagonal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.dtypes import U32, DType
from .._codegen.kernel import KernelSpec
from .._codegen.linalg_kernels import DTYPES
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._launch.plan import Capabilities, KernelPlan, Operand
from .._launch.planners import jacobi
from .._runtime import captures
from .copy import plan_copy
from .qr import binade
from .samples import normals

# A stack is halved until no dispatch can take longer than moving so much, which is far short of a watchdog's time.
_MAX_SEGMENTS_MOVED, _HARMLESS_BYTES = 32, 1 << 30


class Jacobi(Primitive[int]):
    """The input is the state that kernels/linalg/jacobi.jinja describes, and the params its number of pairs of blocks.

    The outputs are the next state, and for each pair whether it may need another sweep.
    """

    name = "jacobi"

    def infer(self, inputs: Sequence[Shaped], params: int) -> Sequence[Spec]:
        return [Spec(inputs[0].shape, inputs[0].dtype), Spec((inputs[0].shape[0], params), U32)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: int
    ) -> KernelPlan | None:
        plan = plan_copy(caps, inputs[0], outputs[0])
        jacobi.add_sweep(caps, plan, *outputs)
        max_bytes = max(_MAX_SEGMENTS_MOVED * caps.segment_bytes, _HARMLESS_BYTES)
        takes_too_long = inputs[0].shape[0] > 1 and any(x.cost > max_bytes for x in plan.dispatches)
        return None if takes_too_long or max(plan.temporaries) > caps.segment_bytes else plan

    def decompose(self, inputs: Sequence[Array], params: int, scalars: Scalars) -> Sequence[Array] | None:
        if len(inputs[0]) == 1:
            return None
        return [ops.concat(x) for x in zip(*map(_swept, ops.array_split(inputs[0], 2)), strict=True)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        raise TypeError("a sweep has no gradient")

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def restored(state: Array) -> Any:
            a, v, u = ops.unstack(_swept(state)[0], axis=1)
            return u @ a @ ops.conj(v.mT)

        def reference(state: Any) -> Any:
            return state[:, 2] @ state[:, 0] @ state[:, 1].conj().mT

        if dtype in DTYPES:
            yield Sample(restored, reference, normals(dtype, 6, 3, 17, 17), roundings=100)

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        return (("jacobi", jacobi.kernel(name, dtype)) for name in jacobi.TEMPLATES for dtype in DTYPES)

    def label(self, params: int) -> str:
        return "the Jacobi method of eigh and svd"


JACOBI = Jacobi()


def normalized(a: Array) -> tuple[Array, Array]:
    """A stack whose largest elements are about 1, and a column of the factors that restore it.

    A matrix that is not finite becomes zeros, which need no sweep, and its factor is NaN.
    """
    scale, is_finite = binade(a, (1, 2)), ops.all(ops.isfinite(a), (1, 2), keepdims=True)
    return ops.where(is_finite, a * (1 / scale), 0), ops.where(is_finite, scale, np.nan)[:, 0]


def diagonalized(a: Array, is_hermitian: bool) -> tuple[Array, Array, Array, Array]:
    """For a `normalized` stack: unitary U and V, the diagonal of Uᴴ A V, and a column that says where that failed."""
    count, order, _ = a.shape
    state = ops.empty((count, 2 if is_hermitian else 3, order, order), a.dtype)
    identity = ops.eye(order, dtype=a.dtype)
    state[:, 0], state[:, 1:] = a, identity
    caps = a.device._executor.caps
    pairs = jacobi.pair_count(caps, order, a._view.dtype)
    # A sweep changes nothing once all is settled, so a replay gives the same with all of them.
    unchecked = jacobi.unchecked_sweeps(caps, pairs) if captures.current() is None else jacobi.MAX_SWEEPS
    for sweep in range(jacobi.MAX_SWEEPS):
        state, unsettled = _swept(state)
        if pairs == 1 or (sweep >= unchecked and not unsettled.numpy().any()):
            break
    # The rounding errors of thousands of rotations add up. A step of Newton and Schulz restores the orthogonality,
    # and Rayleigh quotients are then more accurate than the state's diagonal.
    bases = state[:, 1:].reshape(-1, order, order)
    gram = ops.conj(bases.mT) @ bases  # conj copies, so all three products have one layout, and one pipeline.
    bases = (bases + bases @ ((identity - gram) * 0.5)).reshape(count, -1, order, order)
    u, v = bases[:, -1], bases[:, 0]
    return u, v, ops.vecdot(u, a @ v, axis=1), ops.any(unsettled, 1, keepdims=True)


def sorted_with(values: Array, vectors: Sequence[Array], descending: bool) -> list[Array]:
    """Each row of values sorted, and then each stack of vectors with its columns in that order. Nothing waits."""
    count, order = values.shape
    places = ops.argsort(values, descending=descending) + ops.arange(0, count * order, order)[:, None]
    columns = (ops.take(x.mT.reshape(-1, order), places, 0, mode="clip").mT for x in vectors)
    return [ops.take(values, places, mode="clip"), *columns]


def inverse_gaps(values: Array) -> Array:
    """For each row, the matrix of 1 / (values[j] - values[i]), with zeros on its diagonal."""
    is_diagonal = ops.eye(values.shape[1], dtype=bool, device=values.device)
    gaps = ops.where(is_diagonal, 1, values[:, None] - values[..., None])
    return ops.where(is_diagonal, 0, 1 / gaps)  # type: ignore[no-any-return]


def _swept(state: Array) -> list[Array]:
    pairs = jacobi.pair_count(state.device._executor.caps, state.shape[-1], state._view.dtype)
    return list(map(wrap, bind(JACOBI, state.device, (state._view,), pairs)))

"""svd: the singular values of each matrix of a stack, in descending order, and its singular vectors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.dtypes import DType
from .._codegen.linalg_kernels import DTYPES
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Applied, Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .jacobi import diagonalized, inverse_gaps, normalized, sorted_with
from .qr import Mode, factored
from .samples import separated


class Svd(Primitive[Mode]):
    """The input is (batch, m, n), with m >= n > 0, and the params are the mode of the QR that makes it square.

    The outputs are S, and then U and V unless that mode is "r". A matrix that is not finite or does not converge
    gives NaN.
    """

    name = "svd"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: Mode) -> Sequence[Spec]:
        (count, rows, columns), dtype = inputs[0].shape, inputs[0].dtype
        shapes = (count, rows, rows if params == "complete" else columns), (count, columns, columns)
        return [Spec((count, columns), dtype.real_dtype), *(Spec(x, dtype) for x in shapes if params != "r")]

    def decompose(self, inputs: Sequence[Array], params: Mode, scalars: Scalars) -> Sequence[Array]:
        (a, scale), (_, rows, columns) = normalized(inputs[0]), inputs[0].shape
        r, *q = factored(a, params) if rows > columns else [a]
        u, v, diagonal, failed = diagonalized(r[:, :columns], is_hermitian=False)
        scale = ops.where(failed, np.nan, scale)
        if params == "r":
            return [ops.sort(abs(diagonal), descending=True) * scale]
        values, u, v = sorted_with(abs(diagonal), [u * _phases(diagonal)[:, None], v], descending=True)
        if q:
            u = q[0][..., :columns] @ u
            u = ops.concat([u, q[0][..., columns:]], axis=2) if params == "complete" else u
        return [values * scale, *(ops.where(ops.isnan(scale)[:, None], np.nan, x) for x in (u, v))]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (a,), (_, rows, columns) = call.inputs, call.inputs[0].shape
        of_s, of_u, of_v = [*cotangents, None, None][:3]
        if of_u is not None and of_u.shape[2] > columns:
            raise TypeError("svd has no gradient for the full vectors of an oblong matrix; use full_matrices=False")
        s, u, v = singular_triples(a, "reduced") if call.params == "r" else call.outputs
        u = u[..., :columns]
        terms = [] if of_s is None else [u * of_s[:, None]]
        if of_u is not None:
            terms.append(u @ (_skew_over_gaps(s, inner := u.mT @ of_u) * s[:, None]))
            terms += [(of_u - u @ inner) / s[:, None]] if rows > columns else []
        if of_v is not None:
            terms.append(u @ (_skew_over_gaps(s, v.mT @ of_v) * s[..., None]))
        return [sum(terms[1:], terms[0]) @ v.mT]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def function(a: Array) -> Any:
            s, u, v = singular_triples(a, "reduced")
            return s, abs(u) ** 2, abs(v) ** 2, singular_triples(a, "r")[0]

        def reference(a: Any) -> Any:
            u, s, vh = np.linalg.svd(a, full_matrices=False)
            return s, abs(u) ** 2, abs(vh.mT) ** 2, s

        if dtype in DTYPES:
            yield Sample(function, reference, separated(dtype, 17, 13), roundings=100)


SVD = Svd()


def singular_triples(a: Array, mode: Mode) -> list[Array]:
    return list(map(wrap, bind(SVD, a.device, (a._view,), mode)))


def _phases(x: Array) -> Array:
    """The numbers of modulus 1 by which the moduli are multiplied. That of 0, or of a subnormal, is 1."""
    return ops.where(abs(x) < float(np.finfo(x.dtype).tiny), 1, ops.sign(x))  # type: ignore[no-any-return]


def _skew_over_gaps(s: Array, inner: Array) -> Array:
    """The skew part of `inner` over the differences of the squares of s, which are not formed lest they overflow."""
    sums = ops.where(ops.eye(s.shape[1], dtype=bool, device=s.device), 1, s[:, None] + s[..., None])
    return (inner - inner.mT) * inverse_gaps(s) / sums  # type: ignore[no-any-return]

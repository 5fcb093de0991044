"""eigh: the eigenvalues of each Hermitian matrix of a stack, in ascending order, and its eigenvectors."""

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
from .samples import separated


class Eigh(Primitive[None]):
    """The input is (batch, n, n), and not empty. A matrix that is not finite or does not converge gives NaN."""

    name = "eigh"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: None) -> Sequence[Spec]:
        shape, dtype = inputs[0].shape, inputs[0].dtype
        return [Spec(shape[:2], dtype.real_dtype), Spec(shape, dtype)]

    def decompose(self, inputs: Sequence[Array], params: None, scalars: Scalars) -> Sequence[Array]:
        a, scale = normalized(inputs[0])
        _, vectors, diagonal, failed = diagonalized(a, is_hermitian=True)
        scale = ops.where(failed, np.nan, scale)
        values, vectors = sorted_with(ops.real(diagonal), [vectors], descending=False)
        return [values * scale, ops.where(ops.isnan(scale)[:, None], np.nan, vectors)]

    def vjp(self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]) -> Sequence[Array | None]:
        (values, vectors), (of_values, of_vectors) = call.outputs, cotangents
        terms = [] if of_values is None else [vectors * of_values[:, None]]
        if of_vectors is not None:
            terms.append(vectors @ (inverse_gaps(values) * (vectors.mT @ of_vectors)))
        return [sum(terms[1:], terms[0]) @ vectors.mT]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def of_hermitian_part(eigh: Any, a: Any) -> Any:
            values, vectors = eigh(a + a.conj().mT)
            return values, abs(vectors) ** 2

        if dtype in DTYPES:
            functions = lambda a: of_hermitian_part(eigenpairs, a), lambda a: of_hermitian_part(np.linalg.eigh, a)
            yield Sample(*functions, separated(dtype, 13, 13), roundings=100)


EIGH = Eigh()


def eigenpairs(a: Array) -> list[Array]:
    return list(map(wrap, bind(EIGH, a.device, (a._view,))))

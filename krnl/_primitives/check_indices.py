"""check_indices: index arrays as i64, once each is seen to be in range. All of them cost one wait together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .._base.dtypes import I64, U64, DType
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._runtime import captures
from .extremes import extremes


class CheckIndices(Primitive[tuple[int, ...]]):
    """The check that indices are in range. Its params are the length of the axis for each input."""

    name = "check_indices"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: tuple[int, ...]) -> Sequence[Spec]:
        return [Spec(x.shape, I64) for x in inputs]

    def decompose(self, inputs: Sequence[Array], params: tuple[int, ...], scalars: Scalars) -> Sequence[Array]:
        with captures.paused():
            _check([(x, length) for x, length in zip(inputs, params, strict=True) if x.size])
        if captures.current() is None:
            return [x.astype("i64", copy=False) for x in inputs]
        # A replay cannot wait for a check, so there an index out of range takes the nearest end.
        return [_clipped(x, length) for x, length in zip(inputs, params, strict=True)]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def function(*indices: Array) -> list[Array]:
            return list(map(wrap, bind(self, indices[0].device, [x._view for x in indices], (100, 4))))

        if dtype.is_integer:
            indices = np.arange(100, dtype=dtype.numpy), np.array([[3]], dtype.numpy)
            yield Sample(function, lambda *given: [x.astype(np.int64) for x in given], *indices)

    def label(self, params: tuple[int, ...]) -> str:
        return "a check of indices"


CHECK_INDICES = CheckIndices()


def _check(pairs: Sequence[tuple[Array, int]]) -> None:
    if len(pairs) == 1 and pairs[0][0].size == 1:
        check_range([pairs[0][0].item()], pairs[0][1])
    elif pairs:
        for ends, (_, length) in zip(extremes([x._view for x, _ in pairs]), pairs, strict=True):
            check_range(ends, length)


def _clipped(x: Array, length: int) -> Array:
    if x._view.dtype is U64:
        x = ops.minimum(x, length)
    return ops.clip(x.astype("i64", copy=False), -length, length - 1)  # type: ignore[no-any-return]


def check_range(indices: Sequence[int], length: int) -> None:
    for index in indices:
        if not -length <= index < length:
            raise IndexError(f"index {index} is out of range for an axis of length {length}")

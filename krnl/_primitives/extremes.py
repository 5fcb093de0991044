"""extremes: the least and the greatest of arrays of integers, for the host to read after one pass over each."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._base.dtypes import I64, U64, DType
from .._base.layout import Layout
from .._codegen.kernel import KernelSpec
from .._codegen.scatter_kernels import index_specialization
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from .._core.registry import ops
from .._core.view import View, download
from .._launch.plan import Capabilities, Dispatch, KernelPlan, Operand, floor_power_of_two
from .samples import numbers

PARTS = 1024  # Enough to fill a GPU, and few enough for the host to finish.
MIN_SHARE, MAX_SHARE = 1 << 11, 1 << 18  # The elements of a part.
_BATCH = 8

_KERNEL = KernelSpec(
    "extremes",
    "extremes",
    2,
    ["index_stride", "last", "share", "parts"],
    specialization=index_specialization(I64),
    values={"batch": _BATCH},
)


class Extremes(Primitive[None]):
    """The output has a row for each input, with some of its elements, among them the least and the greatest.

    They are i64, or the bits of u64. No input is empty.
    """

    name = "extremes"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: None) -> Sequence[Spec]:
        size = max(math.prod(x.shape) for x in inputs)
        parts = max(min(-(-size // MIN_SHARE), PARTS), -(-size // MAX_SHARE))
        return [Spec((len(inputs), 2 * parts), I64)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: None
    ) -> KernelPlan | None:
        (out,), plan, block = outputs, KernelPlan(), floor_power_of_two(caps.block_size)
        parts, step = out.shape[1] // 2, block * _BATCH
        for row, x in enumerate(inputs):
            size = math.prod(x.shape)
            if not out.is_whole or (vector := x.layout.reshape((size,))) is None:
                return None
            share = -(-size // (parts * step)) * step
            constants = {"index_stride": vector.strides[0], "last": size - 1, "share": share, "parts": parts}
            buffers, cost = [x, out.at(Layout((), (), 2 * parts * row))], size * x.dtype.size
            plan.dispatches.append(
                Dispatch(_KERNEL, buffers, constants, parts, block, index_specialization(x.dtype), cost)
            )
        return plan

    def decompose(self, inputs: Sequence[Array], params: None, scalars: Scalars) -> Sequence[Array]:
        found = ops.empty(self.infer([x._view for x in inputs], None)[0].shape, "i64")
        for row, x in enumerate(inputs):
            found[row] = x.max()
            x.min(out=found[row, 0])
        return [found]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def function(*inputs: Array) -> list[Array]:
            found = wrap(bind(self, inputs[0].device, [x._view for x in inputs])[0]).astype(dtype.name)
            return [found.min(1), found.max(1)]

        if dtype.is_integer:
            arrays = np.arange(5000) % 100, np.full(3, 7), numbers(dtype, 4, 5)
            arrays[0][[2047, 4999]] = 101, -1
            yield Sample(
                function,
                lambda *inputs: [np.array([reduce(x) for x in inputs]) for reduce in (np.min, np.max)],
                *(x.astype(dtype.numpy) for x in arrays),
            )

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        yield "extremes", _KERNEL


EXTREMES = Extremes()


def extremes(inputs: Sequence[View], meanwhile: Callable[[], object] | None = None) -> list[tuple[int, int]]:
    """Wait for the least and the greatest of each, but not for the work that `meanwhile` starts."""
    found = download(bind(EXTREMES, inputs[0].device, inputs)[0], meanwhile)
    rows = [found[at].view(np.uint64) if x.dtype is U64 else found[at] for at, x in enumerate(inputs)]
    return [(row.item(row.argmin()), row.item(row.argmax())) for row in rows]  # Quicker than NumPy's min and max.

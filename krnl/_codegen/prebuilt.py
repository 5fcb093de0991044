"""The kernels that a wheel carries: with these, every op runs without a compiler."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import TypeAlias

from .. import _table
from .._base.dtypes import ALL_DTYPES, DType
from .._table.op import Loop, Op, Reduction
from . import kernel
from .elementwise import (
    PREBUILT_RANKS,
    arange_function,
    cast_function,
    fill_function,
    kernel_name,
    op_function,
    op_kernel_name,
)
from .function import ScalarFunction
from .kernel import Kernel, KernelVariant
from .program import ReduceVariant
from .reductions import reduce_program

Maker: TypeAlias = Callable[[], Kernel]


def makers() -> Iterator[tuple[str, Maker]]:
    """As (group, maker)."""
    yield "runtime", partial(kernel.probe, float64=False)
    yield "runtime", partial(kernel.probe, float64=True)
    yield "runtime", kernel.copy
    for source in ALL_DTYPES:
        for target in ALL_DTYPES:
            if source is not target or source.kind == "unsigned":
                yield "cast", partial(_kernel, "cast", cast_function, source, target)
        if source.kind != "bool":
            yield "arange", partial(_kernel, "arange", arange_function, source)
        if source.kind == "unsigned":
            yield "fill", partial(_kernel, "fill", fill_function, source)
            variants = [
                KernelVariant("strided_load", kernel.VECTOR_BYTES // source.size, rank) for rank in PREBUILT_RANKS[:-1]
            ]
            variants += [
                KernelVariant("strided_store", 1, rank, in_uniform=rank == PREBUILT_RANKS[-1])
                for rank in PREBUILT_RANKS
            ]
            yield "take", partial(kernel.lookup, source, is_put=False)
            yield "take", partial(kernel.lookup, source, is_put=True)
            for variant in variants:
                yield "cast", partial(_kernel, "cast", cast_function, source, source, variant=variant)
    for op in _table.builtin().values():
        for loop in op.loops():
            yield op.name, partial(_op_kernel, op, loop)
    for row in _table.builtin_reductions().values():
        for dtype in dict.fromkeys(dtype.wide for dtype in row.dtypes):
            for stages in ((), ("head",), ("tail",), ("tail", "head")):
                yield row.name, partial(_reduce_kernel, row, dtype, stages)


def _kernel(
    name: str, build: Callable[..., ScalarFunction], *dtypes: DType, variant: KernelVariant | None = None
) -> Kernel:
    return kernel.elementwise(kernel_name(name, *dtypes), build(*dtypes), variant)


def _op_kernel(op: Op, loop: Loop) -> Kernel:
    return kernel.elementwise(op_kernel_name(op, loop.inputs), op_function(op, loop))


def _reduce_kernel(row: Reduction, dtype: DType, stages: tuple[str, ...]) -> Kernel:
    return reduce(getattr, stages, reduce_program(row, dtype, dtype, None)).kernel(ReduceVariant())

"""The kernels that a wheel carries: with these, every op runs without a compiler."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import TypeAlias

from .. import _table
from .._base.dtypes import ALL_DTYPES, DType
from .._table.op import Fold, Loop, Op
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
from .function import Function
from .kernel import Kernel, Walk
from .program import RowWalk
from .reductions import fold_program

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
            walks = [Walk("strided_load", kernel.VECTOR_BYTES // source.size, rank) for rank in PREBUILT_RANKS[:-1]]
            walks += [Walk("strided_store", 1, rank, in_uniform=rank == PREBUILT_RANKS[-1]) for rank in PREBUILT_RANKS]
            yield "take", partial(kernel.lookup, source, is_put=False)
            yield "take", partial(kernel.lookup, source, is_put=True)
            for walk in walks:
                yield "cast", partial(_kernel, "cast", cast_function, source, source, walk=walk)
    for op in _table.builtin().values():
        for loop in op.loops():
            yield op.name, partial(_op_kernel, op, loop)
    for row in _table.builtin_folds().values():
        for dtype in dict.fromkeys(dtype.wide for dtype in row.dtypes):
            for stages in ((), ("head",), ("tail",), ("tail", "head")):
                yield row.name, partial(_fold_kernel, row, dtype, stages)


def _kernel(name: str, build: Callable[..., Function], *dtypes: DType, walk: Walk | None = None) -> Kernel:
    return kernel.elementwise(kernel_name(name, *dtypes), build(*dtypes), walk)


def _op_kernel(op: Op, loop: Loop) -> Kernel:
    return kernel.elementwise(op_kernel_name(op, loop.inputs), op_function(op, loop))


def _fold_kernel(row: Fold, dtype: DType, stages: tuple[str, ...]) -> Kernel:
    return reduce(getattr, stages, fold_program(row, dtype, dtype, None)).kernel(RowWalk())

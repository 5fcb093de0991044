"""Any reduction of a table, over rows that reach the device in pieces.

Each piece is reduced to the op's state and not to its result. The row's own `combine` then merges the states.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..._base.dtypes import I64, DType
from ..._codegen.function import ScalarFunction
from ..._codegen.reductions import finishing_function, merging_functions, parameter_dtypes
from ..._core.bind import bind
from ..._core.view import View
from ..._launch.planners.elementwise import DEFAULT_POLICY
from ..._primitives.copy import copy
from ..._primitives.custom import CUSTOM, CustomParams
from ..._primitives.reduce import dtypes_of, reduce
from ..._table.expression import Name, Operator, parse
from ..._table.op import Argument, Reduction

_START = Argument("start_of_piece", dtype=I64)
_merging, _finishing = functools.cache(merging_functions), functools.cache(finishing_function)


def reduce_pieces(op: Reduction, pieces: Iterable[View], axes: tuple[int, ...], values: Sequence[Any]) -> View:
    """Reduce pieces that follow each other along `axes`, in C order. The axes stay, with length 1."""
    waiting: list[list[View]] = []
    count = 0

    def evaluate(function: ScalarFunction, inputs: Sequence[View]) -> View:
        dtypes = parameter_dtypes(op, loop.wide)
        held = [x.held(value, dtypes[x.name]) for x, value in zip(op.parameters, values, strict=True)]
        params = CustomParams(function, DEFAULT_POLICY, tuple(dtypes))
        return bind(CUSTOM, inputs[0].device, inputs, params, (*held, count)[: len(dtypes)])[0]

    def merge_last_two() -> None:
        second, first = waiting.pop(), waiting.pop()
        waiting.append([evaluate(merge, [*first, *second]) for merge in _merging(op, loop.wide, _dtypes(first))])

    for number, piece in enumerate(pieces, 1):
        loop = op.loop([piece.dtype]).dtype
        # A narrow dtype would round the state.
        wide = piece if loop is loop.wide or piece.dtype is loop.wide else copy(piece, loop.wide)
        waiting.append([reduce(part, wide, axes, True, None, [*values, count], None) for part in _parts(op)])
        count += math.prod(piece.shape[axis] for axis in axes)
        for _ in range((number & -number).bit_length() - 1):  # As a binary counter carries, so that sums are pairwise.
            merge_last_two()
    while len(waiting) > 1:
        merge_last_two()
    return evaluate(_finishing(op, loop.wide, _dtypes(waiting[0]), dtypes_of(op, loop, None)[1]), waiting[0])


@functools.cache
def _parts(op: Reduction) -> list[Reduction]:
    """A reduction for each part of the state, which takes the piece's place in its row as a last parameter."""
    shift = ("index", Operator("add", (Name("index"), Name(_START.name))))
    maps = {d: replace(x, assignments=(shift, *x.assignments)) if "index" in x.names else x for d, x in op.map.items()}
    shifted = replace(op, map=maps, parameters=(*op.parameters, _START))
    return [replace(shifted, expressions=dict.fromkeys(op.dtypes, parse(part, op.state))) for part in op.state]


def _dtypes(state: Sequence[View]) -> tuple[DType, ...]:
    return tuple(part.dtype for part in state)

"""Reducing the rows of a sparse matrix.

The rows are cut into runs of bounded length, and runs of like length share a dispatch, so that no row stalls
the others. The states of a row's runs are reduced in turn, as runs of their own.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import _table
from ..._base.dtypes import DType
from ..._base.layout import Layout
from ..._codegen.program import EARLIER, PARTIAL, RUNS, ReduceProgram
from ..._codegen.reductions import gaps_program, reduce_program
from ..._core.array import Array, wrap
from ..._core.bind import bind
from ..._core.device import Device
from ..._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from ..._core.view import View, upload
from ..._launch.plan import Capabilities, KernelPlan, Operand
from ..._launch.planners import reduce_config
from ..._launch.planners.row_dispatch import IterationSpace, Placed, row_dispatch
from ..._launch.planners.rows import plan_rows
from ..._primitives.fill import full
from ..._primitives.reduce import REDUCE, ReduceParams, dtypes_of, empty_result
from ..._primitives.samples import numbers
from ..._table.op import Reduction
from .pattern import Integers, Pattern

_SHORTEST_LOG2, _LONGEST = 5, 256
# The lengths of a dispatch's runs differ by up to this power of two. Finer classes would each fetch the same memory.
_CLASS_LOG2 = 3
_RUN_BYTES = 16


class _Runs(NamedTuple):
    """Runs that one dispatch reduces. Their starts and targets are counted from the starts of two granules."""

    size: int
    longest: int
    of_states: bool  # Otherwise of entries.
    source: int
    target: int


@dataclass(frozen=True, eq=False)
class _Params:
    """The inputs are the entries, the pattern's arrays of these names, and a table for each of `runs`."""

    reduction: ReduceParams
    rows: int
    names: Sequence[str]
    runs: Sequence[_Runs]
    state_count: int


class ReduceRuns(Primitive[_Params]):
    name = "reduce_runs"
    takes_segments = True

    def infer(self, inputs: Sequence[Shaped], params: _Params) -> Sequence[Spec]:
        return [Spec((params.rows,), params.reduction.dtype)]

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: _Params
    ) -> KernelPlan:
        of_entries, of_states, finish = _programs(inputs[0].dtype, params.reduction)
        plan = KernelPlan()
        states = plan.temporary(params.state_count * 4 * of_entries.state_words)
        # An array with no elements has no memory to bind, and none of it is read.
        slots = {name: x.slot if x.shape[0] else states for name, x in zip(("x", *params.names), inputs, strict=False)}
        slots |= {EARLIER: states, "out": outputs[0].slot}
        for table, runs in zip(inputs[1 + len(params.names) :], params.runs, strict=True):
            program, shape = of_states if runs.of_states else of_entries, (runs.size, runs.longest)
            sources = {x.name: Placed(slots[x.name], Layout(shape, (0, 1), runs.source)) for x in program.element_ports}
            space = IterationSpace(sources, shape, 1).with_operand(RUNS, table.slot, [1])
            config = reduce_config.choose(program, caps, reduce_config.Rows(*shape))._replace(chunk=runs.longest)
            space = space.with_operand(PARTIAL, states, [0], runs.target)
            plan.dispatches.append(row_dispatch(caps, program, space, config))
        each_row = {
            x.name: Operand(slots[x.name], Layout((params.rows, 1), (1, 0)), x.value.dtype) for x in finish.ports
        }
        return plan_rows(caps, finish, each_row, [1], plan)

    def pack(self, params: _Params, scalars: Scalars) -> bytes:
        return REDUCE.pack(params.reduction, scalars)

    def samples(self, dtype: DType) -> Iterator[Sample]:
        indptr = np.array([0, 0, 3, 603, 605])

        def function(data: Array) -> Array:
            columns = np.arange(605) - np.repeat(indptr[:-1], np.diff(indptr))
            pattern = Pattern(data.device, (4, 600), indptr, columns)
            return wrap(reduce_rows(_table.builtin_reductions()["count_nonzero"], pattern, data._view, None, ()))

        def reference(data: Any) -> Any:
            return np.array([np.count_nonzero(row) for row in np.split(data, indptr[1:-1])])

        yield Sample(function, reference, numbers(dtype, 605))

    def label(self, params: _Params) -> str:
        return f"sparse {params.reduction.op.name}"


REDUCE_RUNS = ReduceRuns()


def reduce_rows(op: Reduction, pattern: Pattern, data: View, dtype: DType | None, values: Sequence[object]) -> View:
    reduction, (rows, length) = ReduceParams(op, (1,), *dtypes_of(op, data.dtype, dtype)), pattern.shape
    if not length or not rows:
        return full(pattern.device, (rows,), 0 if length else empty_result(op, reduction.dtype), reduction.dtype)
    params, arrays = pattern.derived((data.dtype, reduction), lambda: _prepared(pattern, data.dtype, reduction))
    return bind(REDUCE_RUNS, pattern.device, (data, *arrays), params, (*values, length))[0]


@functools.lru_cache(maxsize=256)
def _programs(source: DType, reduction: ReduceParams) -> tuple[ReduceProgram, ReduceProgram, ReduceProgram]:
    """The programs that reduce runs of entries and runs of states, and that finish each row."""
    op, _, input_cast, target = reduction
    head = reduce_program(op, source, input_cast, target, has_indices=True).head
    return head.listed(), head.tail.listed(), gaps_program(op, input_cast, target)


def _prepared(pattern: Pattern, source: DType, reduction: ReduceParams) -> tuple[_Params, list[View]]:
    """The params of a pattern's reduction, and the inputs that follow its entries."""
    (of_entries, _, finish), caps = _programs(source, reduction), pattern.device._executor.caps
    # Within a granule, no operand crosses into another segment.
    granule = caps.segment_bytes // max(port.value.dtype.size for port in of_entries.ports[1:])
    sizes = (min(_LONGEST, granule), granule, caps.segment_bytes // _RUN_BYTES)
    schedule, state_count = pattern.derived(sizes, lambda: _schedule(pattern, *sizes))
    names = [x.name for x in (*of_entries.element_ports, *finish.ports) if x.name not in ("x", EARLIER, "out")]
    params = _Params(reduction, pattern.shape[0], names, [runs for runs, _ in schedule], state_count)
    return params, [*map(pattern.on_device, names), *(table for _, table in schedule)]


def _schedule(pattern: Pattern, step: int, granule: int, max_runs: int) -> tuple[list[tuple[_Runs, View]], int]:
    """The dispatches with their tables, and how many states they write. The first states are those of the rows."""
    lengths, state_count = pattern.lengths, pattern.shape[0]
    starts, targets = np.where(lengths > 0, pattern.indptr[:-1], 0), np.arange(state_count)
    of_states, schedule = False, list[tuple[_Runs, View]]()
    while len(starts):
        ends = starts + lengths
        is_cut = (lengths > step) | (starts // granule < (ends - 1) // granule)
        first, end = starts[is_cut], ends[is_cut]
        counts = (end - 1) // step - first // step + 1
        owners, before = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
        edges = (first[owners] // step + np.arange(len(owners)) - before[owners]) * step
        cut_starts, cut_ends = np.maximum(edges, first[owners]), np.minimum(edges + step, end[owners])
        whole, cut = (
            (starts, lengths, targets),
            (cut_starts, cut_ends - cut_starts, state_count + np.arange(len(owners))),
        )
        runs = np.stack([np.concatenate([some[~is_cut], more]) for some, more in zip(whole, cut, strict=True)], axis=1)
        schedule += _grouped(pattern.device, runs, of_states, granule, max_runs)
        starts, lengths, targets = state_count + before, counts, targets[is_cut]
        state_count, of_states = state_count + len(owners), True
    return schedule, state_count


def _grouped(
    device: Device, runs: Integers, of_states: bool, granule: int, max_runs: int
) -> Iterator[tuple[_Runs, View]]:
    starts, lengths, targets = runs.T
    sizes = -(-np.maximum(np.frexp(np.maximum(lengths - 1, 0))[1] - _SHORTEST_LOG2, 0) // _CLASS_LOG2)
    sources, sinks = starts // granule, targets // granule
    groups = (sources * (sinks.max() + 1) + sinks) * 16 + sizes
    order = np.argsort(groups, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        for part in (members[at : at + max_runs] for at in range(0, len(members), max_runs)):
            source, target = int(sources[part[0]]) * granule, int(sinks[part[0]]) * granule
            table = np.zeros((len(part), _RUN_BYTES // 4), np.uint32)
            table[:, :3] = runs[part] - (source, 0, target)
            yield _Runs(len(part), max(int(lengths[part].max()), 1), of_states, source, target), upload(device, table)

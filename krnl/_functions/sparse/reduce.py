"""Reducing the rows of a sparse matrix.

The rows are cut into runs of bounded length, and runs of like length share a dispatch, so that no row stalls
the others. The states of a row's runs are reduced in turn, as runs of their own.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._base import encoding
from ..._base.dtypes import DType, record_dtype
from ..._base.layout import Layout
from ..._codegen.program import EARLIER, PARTIAL, RUNS, ReduceProgram
from ..._codegen.reductions import gaps_program, reduce_program
from ..._core.device import Device
from ..._core.view import View, empty_view, upload
from ..._launch import reduce_config
from ..._launch.row_steps import IterationSpace, Placed, RowSteps
from ..._launch.rows import RowPlan
from ..._primitives import copy, reduce
from ..._runtime.engine import Engine
from ..._runtime.pool import Storage
from ..._table.op import Reduction
from .pattern import Integers, Pattern

_SHORTEST_LOG2, _LONGEST = 5, 256
# The lengths of a dispatch's runs differ by up to this power of two. Finer classes would each fetch the same memory.
_CLASS_LOG2 = 3
_RUN_BYTES = 16


class _Runs(NamedTuple):
    """Runs that one dispatch reduces. Their starts and targets are counted from the starts of two granules."""

    table: View
    longest: int
    of_states: bool  # Otherwise of entries.
    source: int
    target: int


def reduce_rows(op: Reduction, pattern: Pattern, data: View, dtype: DType | None, values: Sequence[object]) -> View:
    input_cast, result_dtype = reduce.dtypes_of(op, data.dtype, dtype)
    (count, length), device = pattern.shape, pattern.device
    packed = reduce.packed_parameters(op, input_cast, values, length)
    out = empty_view(device, (count,), result_dtype)
    if not length:
        copy.fill(out, encoding.cast(reduce.empty_result(op), result_dtype))
    if not length or not count:
        return out

    data = data if data.is_whole else copy.copy(data)
    of_entries, of_states, finish = _programs(op, data.dtype, input_cast, result_dtype)
    sources = [data if port.name == "x" else pattern.on_device(port.name) for port in of_entries.element_ports]
    with device._engine as engine:
        steps, tables, state_count = pattern.derived(of_entries, lambda: _plan(pattern, of_entries, of_states))
        states = empty_view(device, (state_count,), record_dtype(of_entries.state_words))
        steps.run([states.storage, *[(x if x.size else states).storage for x in sources], *tables], packed)

        known = {EARLIER: states, "out": out}
        views = [known.get(port.name) or pattern.on_device(port.name) for port in finish.ports]
        engine.recent_plans.get((finish, count), lambda: _for_each_row(engine, finish, count)).run(
            [view.storage for view in views], packed
        )
    return out


@functools.lru_cache(maxsize=256)
def _programs(
    op: Reduction, source: DType, input_cast: DType, target: DType
) -> tuple[ReduceProgram, ReduceProgram, ReduceProgram]:
    head = reduce_program(op, source, input_cast, target, has_indices=True).head
    return head.listed(), head.tail.listed(), gaps_program(op, input_cast, target)


def _for_each_row(engine: Engine, program: ReduceProgram, count: int) -> RowPlan:
    return RowPlan(engine, program, {port.name: Layout((count, 1), (1, 0)) for port in program.ports}, (count, 1), [1])


def _plan(pattern: Pattern, of_entries: ReduceProgram, of_states: ReduceProgram) -> tuple[RowSteps, list[Storage], int]:
    """Steps that take the states, the entries' arrays and then the tables; those tables; and the number of states."""
    engine = pattern.device._engine
    # Within a granule, no operand crosses into another segment.
    granule = engine.pool.segment_bytes // max(port.value.dtype.size for port in of_entries.ports[1:])
    longest = min(reduce_config.choose(x, engine, _LONGEST, 1, is_aligned=False).chunk for x in (of_entries, of_states))
    sizes = (min(longest, granule), granule, engine.pool.segment_bytes // _RUN_BYTES)
    schedule, state_count = pattern.derived(sizes, lambda: _schedule(pattern, *sizes))

    steps = RowSteps(engine)
    for table, runs in enumerate(schedule, start=1 + len(of_entries.element_ports)):
        program, shape = of_states if runs.of_states else of_entries, (runs.table.size, runs.longest)
        sources = {
            port.name: Placed(0 if runs.of_states else number, Layout(shape, (0, 1), runs.source))
            for number, port in enumerate(program.element_ports, start=1)
        }
        space = (
            IterationSpace(sources, shape, 1).with_operand(RUNS, table, [1]).with_operand(PARTIAL, 0, [0], runs.target)
        )
        steps.add(program, space, reduce_config.choose(program, engine, runs.longest, 1, is_aligned=False))
    return steps, [runs.table.storage for runs in schedule], state_count


def _schedule(pattern: Pattern, step: int, granule: int, max_runs: int) -> tuple[list[_Runs], int]:
    """The dispatches, and how many states they write. The first states are those of the rows."""
    lengths, state_count = pattern.lengths, pattern.shape[0]
    starts, targets = np.where(lengths > 0, pattern.indptr[:-1], 0), np.arange(state_count)
    of_states, schedule = False, list[_Runs]()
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


def _grouped(device: Device, runs: Integers, of_states: bool, granule: int, most: int) -> Iterator[_Runs]:
    starts, lengths, targets = runs.T
    sizes = -(-np.maximum(np.frexp(np.maximum(lengths - 1, 0))[1] - _SHORTEST_LOG2, 0) // _CLASS_LOG2)
    sources, sinks = starts // granule, targets // granule
    groups = (sources * (sinks.max() + 1) + sinks) * 16 + sizes
    order = np.argsort(groups, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        for part in (members[at : at + most] for at in range(0, len(members), most)):
            source, target = int(sources[part[0]]) * granule, int(sinks[part[0]]) * granule
            table = np.zeros((len(part), _RUN_BYTES // 4), np.uint32)
            table[:, :3] = runs[part] - (source, 0, target)
            words = upload(device, table)
            records = View(device, words.storage, record_dtype(_RUN_BYTES // 4), (len(part),))
            yield _Runs(records, max(int(lengths[part].max()), 1), of_states, source, target)

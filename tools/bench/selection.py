"""Measures masks, scatters, sorts and random draws in f32, beside PyTorch on CUDA or else NumPy.

    python -m tools.bench.selection [FAMILY ...] [--match "argsort.* sorted"] [--json FILE] [--markdown FILE]

Both sides get the same inputs and allocate their own outputs, and their results are compared. Scratch is the most
memory that krnl's call holds beside its result, as a multiple of the elements' bytes in f32. --shrink divides sizes by
its square.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.stats

from krnl._base.dtypes import F32
from tools import pages

from . import runner
from .device_costs import peak_bytes
from .libraries import Krnl, Library, Run
from .selection_cases import FAMILIES, Case

_BYTES_AN_ELEMENT = 100  # Room for both libraries' inputs, results and scratch. A larger case is left out.


class Row(NamedTuple):
    group: str
    data: str
    elements: int
    seconds: float
    peer_seconds: float
    scratch: float
    target: float | None
    agrees: bool

    def cells(self) -> list[str]:
        *times, ratio = runner.compared(self)
        return [self.group, self.data, str(self.elements), *times, runner.times(self.scratch), ratio]


HEADER = ["Group", "Data", "Elements", "krnl, µs", "Peer, µs", "Scratch", "Ratio"]
_WIDTHS = -26, -11, 12, 12, 12, 9, 8


def agree(ours: Any, theirs: Any, is_drawn: bool) -> bool:
    """Results are exact, but the libraries' random numbers share only their distribution."""
    if is_drawn:
        return bool(ours.shape == theirs.shape and scipy.stats.ks_2samp(ours, theirs).pvalue > 1e-6)
    return np.array_equal(ours, theirs)


def scratch_bytes(ours: Krnl, run: Run) -> int:
    before, sizes = ours.device.memory.used, []
    peak = peak_bytes(ours.device, lambda: sizes.append(int(run().nbytes)))
    return max(peak - before - sizes[0], 0)


def measure(case: Case, ours: Krnl, peer: Library) -> Row | None:
    if case.elements * _BYTES_AN_ELEMENT > ours.device.memory.limit:
        print(f"{case.title} is left out: the device has too little memory")
        return None

    def one(library: Library, run: Run) -> tuple[Any, Any, float]:
        result = run()
        shape, sample = tuple(result.shape), library.sample(result)
        del result
        return shape, sample, library.seconds(run)

    shape, sample, seconds = one(ours, run := case.prepare(ours))
    scratch = scratch_bytes(ours, run) / (case.elements * F32.size)
    del run
    peer_shape, expected, peer_seconds = one(peer, case.prepare(peer))
    for library in (ours, peer):
        library.release()
    agrees = shape == peer_shape and agree(sample, expected, case.data == "none")
    return Row(case.group, case.data, case.elements, seconds, peer_seconds, scratch, case.target, agrees)


def growth(rows: Sequence[Row]) -> float | None:
    """The most that the time for an element grows from one size to ten times that, on the same kind of data."""
    pairs = [
        (a, b)
        for a in rows
        for b in rows
        if a.data == b.data and math.isclose(b.elements / a.elements, 10, rel_tol=0.1)
    ]
    return max((b.seconds / b.elements / (a.seconds / a.elements) for a, b in pairs), default=None)


def summary(rows: Sequence[Row]) -> str:
    lines = []
    for group in dict.fromkeys(row.group for row in rows):
        own = [row for row in rows if row.group == group]
        usual = [runner.ratio(row) for row in own if row.data in ("random", "none")]
        figures = (
            own[0].target,
            statistics.geometric_mean(usual) if usual else None,
            min(runner.ratio(row) for row in own),
        )
        lines.append([group, *map(runner.times, (*figures, growth(own), max(row.scratch for row in own)))])
    header = ["Group", "Target", "On random data", "Worst on any", "Time an element at ten times the size", "Scratch"]
    return pages.table(header, lines)


def main(arguments: Sequence[str] | None = None) -> None:
    options = runner.parser(__doc__, FAMILIES).parse_args(arguments)
    runner.run(runner.Suite("selection", FAMILIES, measure, HEADER, _WIDTHS, summary), options)


if __name__ == "__main__":
    main()

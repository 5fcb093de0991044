"""Measures ops that memory bounds on shapes drawn from a seed, beside PyTorch on CUDA or else NumPy.

    python -m tools.bench.shapes [FAMILY ...] [--seed 0] [--count 200] [--match "softmax.* bf16"] [--json FILE]

A shape that ends in +3 starts 3 elements into its memory. Both sides get the same inputs and allocate their own
outputs, and their results are compared. --shrink divides the elements by its square.
"""

from __future__ import annotations

import functools
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tools import pages

from . import runner
from .libraries import Library, NumPy, Precise, Run
from .shape_cases import FAMILIES, Case, drawn, most_elements

_WORST_SHOWN = 15
_THRESHOLDS = 0.9, 0.7


class Row(NamedTuple):
    seed: int
    family: str
    call: str
    dtype: str
    shape: str
    seconds: float
    peer_seconds: float
    agrees: bool

    def cells(self) -> list[str]:
        return [self.family, self.call, self.dtype, self.shape, *runner.compared(self)]


HEADER = ["Family", "Call", "Dtype", "Shape", "krnl, µs", "Peer, µs", "Ratio"]
_WIDTHS = -11, -36, -6, -26, 10, 10, 8


def measure(seed: int, case: Case, ours: Library, peer: Library) -> Row:
    def result(library: Library, run: Run) -> tuple[tuple[int, ...], Any]:
        array = run()
        return tuple(array.shape), library.sample(array)

    def one(library: Library) -> tuple[tuple[int, ...], Any, float]:
        run = case.call.prepare(library)
        found = *result(library, run), library.seconds(run)
        del run
        library.release()
        return found

    (shape, sample, seconds), (peer_shape, expected, peer_seconds) = one(ours), one(peer)
    if case.call.rounds and isinstance(peer, NumPy):
        precise = Precise(peer.uniform)
        _, expected = result(precise, case.call.prepare(precise))
    tolerance = runner.TOLERANCES[case.x.dtype.name] if case.call.rounds else 0
    agrees = shape == peer_shape and runner.is_close(sample, expected, tolerance)
    family, call, dtype, layout = case.cells
    return Row(seed, family, call, dtype, layout, seconds, peer_seconds, agrees)


def spread(rows: Sequence[Row]) -> str:
    def line(name: str, own: Sequence[Row]) -> list[str]:
        ratios = [runner.ratio(row) for row in own]
        figures = statistics.geometric_mean(ratios), float(np.percentile(ratios, 5)), min(ratios)
        shares = (f"{statistics.mean(x < threshold for x in ratios):.1%}" for threshold in _THRESHOLDS)
        return [name, str(len(own)), *map(runner.times, figures), *shares]

    lines = [line(x, [row for row in rows if row.family == x]) for x in dict.fromkeys(row.family for row in rows)]
    lines += [line(x, [row for row in rows if row.dtype == x]) for x in sorted({row.dtype for row in rows})]
    header = [f"Seed {rows[0].seed}", "Cases", "Geometric mean", "Fifth percentile", "Worst"]
    header += [f"Under {threshold}×" for threshold in _THRESHOLDS]
    return pages.table(header, [*lines, line("all", rows)])


def summary(rows: Sequence[Row]) -> str:
    worst = pages.table(HEADER, [row.cells() for row in sorted(rows, key=runner.ratio)[:_WORST_SHOWN]])
    return f"The worst cases:\n\n{worst}\n\n{spread(rows)}"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = runner.parser(__doc__, FAMILIES)
    parser.add_argument("--seed", type=int, default=0, help="tune on some, and publish another")
    parser.add_argument("--count", type=int, default=200, help="of cases drawn over all families, before any is chosen")
    options = parser.parse_args(arguments)
    families = {family: functools.partial(drawn, family, options.seed, options.count) for family in FAMILIES}
    measuring = functools.partial(measure, options.seed)
    runner.run(runner.Suite("shapes", families, measuring, HEADER, _WIDTHS, summary, most_elements), options)


if __name__ == "__main__":
    main()

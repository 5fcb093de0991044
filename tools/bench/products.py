"""Measures matrix products, attention, convolution and sparse products, beside PyTorch on CUDA or else NumPy.

    python -m tools.bench.products [FAMILY ...] [--match "square f16.*NT"] [--json FILE] [--markdown FILE]

A product is named m x k x n, and T marks an operand that is a transposed view. PyTorch runs with TF32 off.
Both sides get the same random inputs and allocate their own outputs, and their results are compared.
"""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from tools import pages

from . import runner
from .libraries import Library
from .product_cases import FAMILIES, Case, most_elements


class Row(NamedTuple):
    group: str
    case: str
    dtype: str
    flops: int
    seconds: float
    peer_seconds: float
    agrees: bool

    def cells(self) -> list[str]:
        *times, ratio = runner.compared(self)
        rates = (f"{self.flops / x / 1e12:.3g}" for x in (self.seconds, self.peer_seconds))
        return [self.group, self.case, self.dtype, *times, *rates, ratio]


HEADER = ["Group", "Case", "Dtype", "krnl, µs", "Peer, µs", "krnl, TFLOP/s", "Peer, TFLOP/s", "Ratio"]
_WIDTHS = -24, -38, -5, 10, 10, 14, 14, 8


def agree(ours: Any, theirs: Any, dtype: str) -> bool:
    return runner.is_close(ours, theirs, runner.TOLERANCES[dtype])


def measure(case: Case, ours: Library, peer: Library) -> Row:
    def one(library: Library) -> tuple[Any, float]:
        run = case.prepare(library)
        return library.sample(run()), library.seconds(run)

    (sample, seconds), (expected, peer_seconds) = one(ours), one(peer)
    dtype = case.dtype.name
    return Row(case.group, case.name, dtype, case.flops, seconds, peer_seconds, agree(sample, expected, dtype))


def summary(rows: Sequence[Row]) -> str:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.group, []).append(row)
    lines = []
    for group, own in groups.items():
        ratios = [f"{mean([runner.ratio(row) for row in own]):.2f}×" for mean in (statistics.geometric_mean, min, max)]
        lines.append([group, str(len(own)), f"{max(row.flops / row.seconds for row in own) / 1e12:.3g}", *ratios])
    return pages.table(["Group", "Cases", "Most TFLOP/s", "Geometric mean", "Worst", "Best"], lines)


def main(arguments: Sequence[str] | None = None) -> None:
    options = runner.parser(__doc__, FAMILIES).parse_args(arguments)
    runner.run(runner.Suite("products", FAMILIES, measure, HEADER, _WIDTHS, summary, most_elements), options)


if __name__ == "__main__":
    main()

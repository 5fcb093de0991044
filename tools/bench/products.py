"""Measures matrix products, attention, convolution and sparse products, beside PyTorch on CUDA or else NumPy.

    python -m tools.bench.products [FAMILY ...] [--match "square f16.*NT"] [--json FILE] [--markdown FILE]

A product is named m x k x n, and T marks an operand that is a transposed view. PyTorch runs with TF32 off.
Both sides get the same random inputs and allocate their own outputs, and their results are compared.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from krnl import KrnlError
from krnl._cli.timing import seconds_per_call
from krnl._runtime import choice
from tools import pages, peers

from .libraries import Blas, Krnl, Library, Torch
from .product_cases import FAMILIES, Case, most_elements

# The tests judge accuracy. These only make sure that both did the same work.
_TOLERANCES = {"f64": 1e-9, "f32": 1e-3, "f16": 1e-2, "bf16": 5e-2}
_PERIOD = 4_194_301  # Of the random numbers: a prime, so that no two rows are alike.


class Row(NamedTuple):
    group: str
    case: str
    dtype: str
    flops: int
    seconds: float
    peer_seconds: float
    agrees: bool

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def cells(self) -> list[str]:
        times = self.seconds, self.peer_seconds
        figures = [*(f"{x * 1e6:.0f}" for x in times), *(f"{self.flops / x / 1e12:.3g}" for x in times)]
        return [self.group, self.case, self.dtype, *figures, f"{self.ratio:.2f}×" + " (disagrees)" * (not self.agrees)]


HEADER = ["Group", "Case", "Dtype", "krnl, µs", "Peer, µs", "krnl, TFLOP/s", "Peer, TFLOP/s", "Ratio"]


def agree(ours: Any, theirs: Any, dtype: str) -> bool:
    """A sum that cancels is as uncertain as its neighbours, so the typical size counts as well as its own."""
    tolerance = _TOLERANCES[dtype]
    return ours.shape == theirs.shape and np.allclose(ours, theirs, tolerance, tolerance * np.abs(theirs).mean())


def measure(case: Case, ours: Library, peer: Library) -> Row:
    def one(library: Library) -> tuple[Any, float]:
        run = case.prepare(library)
        return library.sample(run()), seconds_per_call(run, library.wait)

    (sample, seconds), (expected, peer_seconds) = one(ours), one(peer)
    dtype = case.dtype.name
    return Row(case.group, case.name, dtype, case.flops, seconds, peer_seconds, agree(sample, expected, dtype))


def summary(rows: Sequence[Row]) -> str:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.group, []).append(row)
    lines = []
    for group, own in groups.items():
        ratios = [f"{mean([row.ratio for row in own]):.2f}×" for mean in (statistics.geometric_mean, min, max)]
        lines.append([group, str(len(own)), f"{max(row.flops / row.seconds for row in own) / 1e12:.3g}", *ratios])
    return pages.table(["Group", "Cases", "Most TFLOP/s", "Geometric mean", "Worst", "Best"], lines)


def _line(cells: Sequence[str]) -> str:
    return f"{cells[0]:24}{cells[1]:38}{cells[2]:5}" + "".join(f"{cell:>14}" for cell in cells[3:7]) + f"  {cells[7]}"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(FAMILIES)}; the default is all")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the cases whose 'group case dtype' has it")
    parser.add_argument("--driver", choices=choice.DRIVERS)
    parser.add_argument("--shrink", type=int, choices=[1, 2, 4, 8, 16, 32], help="divides lengths; by default, to suit")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables here too")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    if unknown := set(options.families) - set(FAMILIES):
        sys.exit(f"there is no family {', '.join(sorted(unknown))}; choose among {', '.join(FAMILIES)}")
    info = choice.choose_adapter(None).info
    shrink = options.shrink or (16 if info.kind == "cpu" else 1 if info.memory_bytes > 15 << 30 else 2)
    uniform = np.resize(np.random.default_rng(0).random(_PERIOD, np.float32), most_elements(shrink) + 4096)
    ours = Krnl(uniform, choice.choose_driver(options.driver))
    peer = Torch(uniform, torch) if (torch := peers.cuda_torch()) else Blas(uniform)
    title = f"{ours.device.name} through {ours.name}, beside {peer.name}"
    print(f"{title}\n\n{_line(HEADER)}")

    rows: list[Row] = []
    for case in (case for family in options.families or FAMILIES for case in FAMILIES[family](shrink)):
        if re.search(options.match, f"{case.group} {case.name} {case.dtype}"):
            rows.append(measure(case, ours, peer))
            print(_line(rows[-1].cells()), flush=True)
            if options.json:
                figures = {"device": ours.device.name, "peer": peer.name, "products": [row._asdict() for row in rows]}
                options.json.write_text(json.dumps(figures, indent=1))
    print(f"\n{summary(rows)}")
    if options.markdown:
        table = pages.table(HEADER, [row.cells() for row in rows])
        options.markdown.write_text(f"{title}\n\n{summary(rows)}\n\n{table}\n", encoding="utf-8")
    if not all(row.agrees for row in rows):
        sys.exit("some results disagree; see above")


if __name__ == "__main__":
    try:
        main()
    except KrnlError as error:
        sys.exit(f"krnl: {error}")

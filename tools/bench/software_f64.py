"""Measures what f64 in software costs, beside the device's own f64, by the time of each op's kernel.

python -m tools.bench.software_f64 [--json FILE]
"""

from __future__ import annotations

import argparse
import functools
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import krnl
from krnl import _table
from tools import pages

from . import runner
from .device_costs import kernel_seconds

NAMES = ("add", "multiply", "divide", "sqrt", "exp", "log", "sin", "gelu", "digamma")


class Row(NamedTuple):
    op: str
    native: float  # In elements a second.
    software: float


def speed(device: krnl.Device, name: str, elements: int) -> float:
    values = np.random.default_rng(0).random((len(_table.builtin()[name].inputs), elements))
    run = functools.partial(getattr(krnl, name), *(krnl.asarray(x, device=device) for x in values))
    kernel_seconds(device, run)  # To warm up.
    return elements / kernel_seconds(device, run)


def summary(rows: Sequence[Row]) -> str:
    lines = [[op, *(f"{x:.3g}" for x in (fast / 1e9, slow / 1e9, fast / slow))] for op, fast, slow in rows]
    return pages.table(["Op", "Native, 10^9 elements/s", "Software, 10^9 elements/s", "Times slower"], lines)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    options = parser.parse_args(arguments)
    devices = native, _ = krnl.Device(profile="full"), krnl.Device(profile="minimal")
    if not native.features.float64:
        print(f"{native.name} has no Float64 to compare with")
        return
    elements = 1 << 16 if native._info.kind == "cpu" else 1 << 24
    rows = []
    for name in NAMES:
        rows.append(Row(name, *(speed(device, name, elements) for device in devices)))
        print(f"measured {name}", file=sys.stderr)  # A driver may take a minute over all of them.
    print(f"{native.name}, {elements:,} elements\n\n{summary(rows)}")
    if options.json:
        figures = {"device": native.name, "software_f64": [row._asdict() for row in rows]}
        options.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    with runner.short_errors():
        main()

"""What f64 in software costs on the default device, as the table of docs/portability.md.

python -m tools.bench.software_f64
"""

from __future__ import annotations

import sys
import time
from functools import partial

import numpy as np

import krnl
from krnl import _table
from krnl._cli.timing import seconds_per_call
from tools import pages

NAMES = ("add", "multiply", "divide", "sqrt", "exp", "log", "sin", "gelu", "digamma")


def measure(device: krnl.Device, name: str, elements: int) -> tuple[float, float]:
    """Millions of elements a second, and the seconds of a first call on one element."""
    function, random = getattr(krnl, name), np.random.default_rng(0)
    operands = [krnl.asarray(random.random(elements), device=device) for _ in _table.builtin()[name].inputs]
    device.synchronize()
    start = time.perf_counter()
    function(*(operand[:1] for operand in operands)).item()
    first = time.perf_counter() - start
    return elements / seconds_per_call(partial(function, *operands), device.synchronize) / 1e6, first


def main() -> None:
    native, software = krnl.Device(profile="full"), krnl.Device(profile="minimal")
    if not native.features.float64:
        raise SystemExit(f"{native.name} has no Float64 to compare with")
    elements = 1 << 19 if native._info.kind == "cpu" else 1 << 24
    rows = []
    for name in NAMES:
        (fast, first_fast), (slow, first_slow) = (measure(device, name, elements) for device in (native, software))
        print(f"measured {name}", file=sys.stderr)  # A driver may take a minute over all of them.
        rows.append([name, f"{fast:.1f}", f"{slow:.1f}", f"{fast / slow:.1f}", f"{first_fast:.2f} / {first_slow:.2f}"])
    print(f"{native.name}, {elements:,} elements\n")
    print(pages.table(["Op", "Native, M/s", "Software, M/s", "Ratio", "First call, s"], rows))


if __name__ == "__main__":
    main()

"""Writes the tables of docs/performance.md and the README from the results of `python -m tools.bench --json FILE`.

    python -m tools.bench.report FILE ...

Where several files have a case, the last one counts.
"""

from __future__ import annotations

import json
import statistics
import sys
from collections.abc import Mapping
from pathlib import Path

from tools import pages

from .cases import FAMILIES, HEADLINE

Speeds = Mapping[tuple[str, str], Mapping[str, float]]  # By case and dtype, then by library.
DRIVERS = ("kompute", "direct")


def peer(speeds: Mapping[str, float]) -> float | None:
    return max((speed for library, speed in speeds.items() if library not in DRIVERS), default=None)


def ratio(speeds: Mapping[str, float]) -> float:
    return speeds["kompute"] / (peer(speeds) or float("nan"))


def headline(results: Speeds) -> str:
    rows = [
        [case, dtype, *(f"{speeds[driver]:.0f}" for driver in DRIVERS), f"{peer(speeds):.0f}"]
        for (case, dtype), speeds in results.items()
        if case in HEADLINE and all(driver in speeds for driver in DRIVERS)
    ]
    return pages.table(["Op", "Dtype", "krnl on Kompute", "krnl direct", "PyTorch"], rows)


def unary(results: Speeds) -> str:
    ratios: dict[str, dict[str, float]] = {}
    for (case, dtype), speeds in results.items():
        if case in FAMILIES["unary"] and peer(speeds):
            ratios.setdefault(dtype, {})[case] = ratio(speeds)
    rows = []
    for dtype, by_op in ratios.items():
        ends = (choose(by_op, key=by_op.__getitem__) for choose in (min, max))
        mean = statistics.geometric_mean(by_op.values())
        rows.append([dtype, str(len(by_op)), f"{mean:.2f}×", *(f"{by_op[op]:.2f}× ({op})" for op in ends)])
    return pages.table(["Dtype", "Ops", "Geometric mean against PyTorch", "Worst", "Best"], rows)


def cases(results: Speeds) -> str:
    cells: dict[str, dict[str, str]] = {}
    for (case, dtype), speeds in results.items():
        if case not in FAMILIES["unary"]:
            beside = f" ({ratio(speeds):.2f}×)" if peer(speeds) else ""
            cells.setdefault(case, {})[dtype] = f"{speeds['kompute']:.0f}{beside}"
    dtypes = list(dict.fromkeys(dtype for row in cells.values() for dtype in row))
    rows = ([case, *(row.get(dtype, "") for dtype in dtypes)] for case, row in cells.items())
    return f"GB/s through Kompute, and the ratio to the fastest peer:\n\n{pages.table(['Case', *dtypes], rows)}"


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    runs = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
    results = {(row["case"], row["dtype"]): row["speeds"] for run in runs for row in run["rows"]}
    pages.write_part(pages.ROOT / "README.md", "headline", headline(results))
    for part in (unary, cases):
        pages.write_part(pages.ROOT / "docs" / "performance.md", part.__name__, part(results))


if __name__ == "__main__":
    main()

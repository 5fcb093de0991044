"""The tables of docs/performance.md for the benchmarks that have suites of their own."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tools import pages

from . import products, runner, selection, shapes

Rows = Sequence[Mapping[str, Any]]


def _programs(rows: Rows, family: str) -> str:
    own = [row for row in rows if row["family"] == family]
    peer = own[0]["peer"]
    names = [name for name in own[0]["seconds"] if name not in (peer, "direct off")]
    ratios = [[row["seconds"][peer] / row["seconds"][name] for name in names] for row in own]
    lines = [
        [row["title"], f"{row['seconds'][peer] * 1e3:.2f}", *map(runner.times, found)]
        for row, found in zip(own, ratios, strict=True)
    ]
    means = [runner.times(statistics.geometric_mean(column)) for column in zip(*ratios, strict=True)]
    return pages.table(["", f"{peer}, ms", *names], [*lines, ["geometric mean", "", *means]])


def _cases(rows: Rows) -> str:
    def line(row: Mapping[str, Any]) -> list[str]:
        ours, theirs = row["seconds"], row["peer_seconds"]
        return [row["title"], f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f}", runner.times(theirs / ours)]

    return pages.table(["Case", "krnl, ms", "PyTorch, ms", "Ratio"], map(line, rows))


def _models(rows: Rows) -> str:
    lines = []
    for title in dict.fromkeys(row["title"] for row in rows):
        cuda, *ours = (next(x for x in rows if (x["title"], x["mode"]) == (title, mode)) for mode in _MODES)
        ratios = [
            *(cuda["seconds"] / x["seconds"] for x in ours),
            max(x["peak_bytes"] for x in ours) / cuda["peak_bytes"],
        ]
        lines.append([title, f"{cuda['seconds'] * 1e3:.1f}", *map(runner.times, ratios)])
    return pages.table(["Model", "CUDA, ms", "Eager", "Compiled", "Peak memory"], lines)


_MODES = ("cuda", "eager", "compiled")
# For each part of the page: the suite whose rows it shows, and how.
PARTS: dict[str, tuple[str, Callable[[Rows], str]]] = {
    "programs": ("programs", lambda rows: _programs(rows, "programs")),
    "calls": ("programs", lambda rows: _programs(rows, "calls")),
    "shapes": ("shapes", lambda rows: shapes.spread([shapes.Row(**row) for row in rows])),
    "products": ("products", lambda rows: products.summary([products.Row(**row) for row in rows])),
    "selection": ("selection", lambda rows: selection.summary([selection.Row(**row) for row in rows])),
    "fft": ("fft", _cases),
    "linalg": ("linalg", _cases),
    "models": ("models", _models),
}

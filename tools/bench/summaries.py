"""The tables of docs/performance.md, from the rows of each suite."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tools import pages

from . import case_tables, products, runner, selection, shapes, software_f64

Rows = Sequence[Mapping[str, Any]]
_MODES = ("cuda", "eager", "compiled")


def _programs(rows: Rows, family: str) -> str:
    def times(row: Mapping[str, Any]) -> tuple[float, ...]:
        return row["seconds"][peer], row["seconds"][names[0]], row["kernel_seconds"]

    own = [row for row in rows if row["family"] == family]
    peer = own[0]["peer"]
    names = [name for name in own[0]["seconds"] if name not in (peer, "direct off")]
    ratios = [[row["seconds"][peer] / row["seconds"][name] for name in names] for row in own]
    lines = [
        [row["title"], *(f"{x * 1e3:.2f}" for x in times(row)), *map(runner.times, found)]
        for row, found in zip(own, ratios, strict=True)
    ]
    means = [runner.times(statistics.geometric_mean(column)) for column in zip(*ratios, strict=True)]
    header = ["", "PyTorch, ms", "krnl, ms", "Its kernels, ms", *names]
    return pages.table(header, [*lines, ["geometric mean", "", "", "", *means]])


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


def _overheads(rows: Rows) -> str:
    (figures,) = rows
    lines = ([what, *(f"{x[what]:.3g}" if what in x else "" for x in figures.values())] for what in figures["kompute"])
    return pages.table(["", *figures], lines)


def _single_ops(table: Callable[[case_tables.Speeds], str]) -> Callable[[Rows], str]:
    return lambda rows: table(case_tables.merged(rows))


def software(rows: Rows) -> str:
    return software_f64.summary([software_f64.Row(**row) for row in rows])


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
    "overheads": ("overheads", _overheads),
    "drivers": ("rows", _single_ops(case_tables.drivers)),
    "families": ("rows", _single_ops(case_tables.families)),
    "unary": ("rows", _single_ops(case_tables.unary)),
    "cases": ("rows", _single_ops(case_tables.cases)),
}

"""The tables and the chart of docs/performance.md for single ops."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tools import pages

from .cases import FAMILIES, HEADLINE

Speeds = Mapping[tuple[str, str], Mapping[str, float]]  # By case and dtype, then by library.
DRIVERS = ("kompute", "direct")
EAGER = "PyTorch"


def peer(speeds: Mapping[str, float], named: str = "") -> float | None:
    """The fastest of the other libraries, or of those whose name starts so."""
    return max(
        (x for library, x in speeds.items() if library not in DRIVERS and library.startswith(named)), default=None
    )


def ratio(speeds: Mapping[str, float], named: str = "") -> float:
    return speeds["kompute"] / (peer(speeds, named) or float("nan"))


def merged(rows: Iterable[Mapping[str, Any]]) -> Speeds:
    """The speeds at the full size. Of a library that several rows have for one case, the last counts."""
    results: dict[tuple[str, str], dict[str, float]] = {}
    for row in rows:
        if not row["elements"]:
            results.setdefault((row["case"], row["dtype"]), {}).update(row["speeds"])
    return results


def in_family(results: Speeds, family: str) -> list[Mapping[str, float]]:
    return [speeds for (case, _), speeds in results.items() if case in FAMILIES[family]]


def mean_ratio(found: Iterable[Mapping[str, float]], named: str = "") -> str:
    ratios = [ratio(speeds, named) for speeds in found if peer(speeds, named)]
    return f"{statistics.geometric_mean(ratios):.2f}×" if ratios else ""


def drivers(results: Speeds) -> str:
    rows = [
        [case, dtype, *(f"{x:.0f}" if x else "" for x in (*(speeds[each] for each in DRIVERS), peer(speeds, EAGER)))]
        for (case, dtype), speeds in results.items()
        if case in HEADLINE and dtype in ("f32", "bf16") and all(driver in speeds for driver in DRIVERS)
    ]
    return pages.table(["Op", "Dtype", "krnl on Kompute", "krnl direct", "PyTorch"], rows)


def unary(results: Speeds) -> str:
    ratios: dict[str, dict[str, float]] = {}
    for (case, dtype), speeds in results.items():
        if case in FAMILIES["unary"] and peer(speeds, EAGER):
            ratios.setdefault(dtype, {})[case] = ratio(speeds, EAGER)
    rows = []
    for dtype, by_op in ratios.items():
        ends = (choose(by_op, key=by_op.__getitem__) for choose in (min, max))
        mean = statistics.geometric_mean(by_op.values())
        rows.append([dtype, str(len(by_op)), f"{mean:.2f}×", *(f"{by_op[op]:.2f}× ({op})" for op in ends)])
    return pages.table(["Dtype", "Ops", "Geometric mean against PyTorch", "Worst", "Best"], rows)


def families(results: Speeds) -> str:
    rows = (
        [family, str(len(found)), mean_ratio(found, EAGER), mean_ratio(found)]
        for family in FAMILIES
        if (found := in_family(results, family))
    )
    return pages.table(["Family", "Cases", "Against eager PyTorch", "Against the fastest peer"], rows)


def cases(results: Speeds) -> str:
    """Return the table of cases. Of the unary ops, it has only those that differ from the fastest peer."""
    differing = {case for (case, _), speeds in results.items() if peer(speeds) and not 0.95 <= ratio(speeds) <= 1.25}
    cells: dict[str, dict[str, str]] = {
        case: {} for family, members in FAMILIES.items() for case in members if family != "unary" or case in differing
    }
    for (case, dtype), speeds in results.items():
        if case in cells:
            beside = f" ({ratio(speeds):.2f}×)" if peer(speeds) else ""
            bold = "**" if ratio(speeds) < 0.95 else ""
            cells[case][dtype] = f"{bold}{speeds['kompute']:.0f}{beside}{bold}"
    dtypes = list(dict.fromkeys(dtype for row in cells.values() for dtype in row))
    return pages.table(
        ["Case", *dtypes], ([case, *(row.get(x, "") for x in dtypes)] for case, row in cells.items() if row)
    )


def draw(results: Speeds, path: Path) -> None:
    """A dot for each case, so that the losses show as well as the gains."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((8, 3.5), layout="constrained")
    axes = figure.subplots()
    ratios = {
        family: found
        for family in FAMILIES
        if (found := [ratio(speeds) for speeds in in_family(results, family) if peer(speeds)])
    }
    for row, found in enumerate(ratios.values()):
        axes.scatter(found, row + np.random.default_rng(0).uniform(-0.25, 0.25, len(found)), 10, alpha=0.6)
    axes.axvline(1, color="gray", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(ticks := [0.5, 1, 2, 5, 10, 100], [f"{tick}×" for tick in ticks])
    axes.set_yticks(range(len(ratios)), list(ratios))
    axes.invert_yaxis()
    axes.set_xlabel("krnl's speed over the fastest peer's")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "krnl"}):
        figure.savefig(path, metadata={"Date": None})

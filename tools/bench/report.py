"""Writes the tables and the chart of docs/performance.md, and the README's table, from the benchmarks' JSON files.

    python -m tools.bench.report FILE ...

Where several files of the main benchmark have a case, the last figure of each library counts. The files of another
suite are taken as parts of one run.
"""

from __future__ import annotations

import json
import statistics
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tools import pages

from . import summaries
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


def in_families(results: Speeds, *families: str) -> list[Mapping[str, float]]:
    return [speeds for (case, _), speeds in results.items() if any(case in FAMILIES[family] for family in families)]


def mean_ratio(found: Iterable[Mapping[str, float]], named: str = "") -> str:
    ratios = [ratio(speeds, named) for speeds in found if peer(speeds, named)]
    return f"{statistics.geometric_mean(ratios):.2f}×" if ratios else ""


def headline(results: Speeds) -> str:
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
    rows = []
    for names in [*([family] for family in FAMILIES), ["views", "reductions", "scans", "fused"]]:
        found = in_families(results, *names)
        drivers = [speeds["kompute"] / speeds["direct"] for speeds in found if "direct" in speeds]
        means = (mean_ratio(found, named) for named in (EAGER, ""))
        spread = f"{min(drivers):.2f} to {max(drivers):.2f}" if drivers else ""
        rows += [[", ".join(names), str(len(found)), *means, spread]] if found else []
    return pages.table(
        ["Family", "Cases", "Against eager PyTorch", "Against the fastest peer", "Kompute over direct"], rows
    )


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


def by_family(columns: Mapping[str, Speeds]) -> str:
    """Geometric means against the fastest peer."""
    rows = (
        [family, *(mean_ratio(in_families(results, family)) for results in columns.values())] for family in FAMILIES
    )
    return pages.table(["Family", *columns], (row for row in rows if any(row[1:])))


def overheads(figures: Mapping[str, Mapping[str, float]]) -> str:
    rows = ([what, *(f"{x[what]:.3g}" if what in x else "" for x in figures.values())] for what in figures["kompute"])
    return pages.table(["", *figures], rows)


def draw(results: Speeds, path: Path) -> None:
    """A dot for each case, so that the losses show as well as the gains."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((8, 3.5), layout="constrained")
    axes = figure.subplots()
    ratios = {
        family: found
        for family in FAMILIES
        if (found := [ratio(speeds) for speeds in in_families(results, family) if peer(speeds)])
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


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    page = pages.ROOT / "docs" / "performance.md"
    parts: dict[str, dict[str, dict[tuple[str, str], dict[str, float]]]] = {}  # By part of the page, then by column.
    suites: dict[str, list[Any]] = {suite: [] for suite, _ in summaries.PARTS.values()}
    for run in (json.loads(Path(name).read_text()) for name in sys.argv[1:]):
        is_lavapipe = run.get("device", "").startswith("llvmpipe")
        if "overheads" in run and not is_lavapipe:
            pages.write_part(page, "overheads", overheads(run["overheads"]))
        for suite in () if is_lavapipe else run.keys() & suites.keys():
            suites[suite] += run[suite]
        for row in run.get("rows", []):
            if row.get("elements"):  # Small calls have a table of their own.
                continue
            part, column = ("lavapipe", run["device"]) if is_lavapipe else ("full", "")
            speeds = parts.setdefault(part, {}).setdefault(column, {})
            speeds.setdefault((row["case"], row["dtype"]), {}).update(row["speeds"])
    for name, (suite, summarize) in summaries.PARTS.items():
        if suites[suite]:
            pages.write_part(page, name, summarize(suites[suite]))
    if "lavapipe" in parts:
        pages.write_part(page, "lavapipe", by_family(parts["lavapipe"]))
    for results in parts.get("full", {}).values():
        pages.write_part(pages.ROOT / "README.md", "headline", headline(results))
        for table in (families, unary, cases):
            pages.write_part(page, table.__name__, table(results))
        draw(results, page.with_suffix(".svg"))


if __name__ == "__main__":
    main()

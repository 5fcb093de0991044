"""The table that opens docs/performance.md, and its shorter twin in the README: each kind of work in one line."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tools import pages

from . import case_tables
from .summaries import Rows

Ratios = Sequence[tuple[float, str]]  # Each case's speed over eager PyTorch's, with a short name for it.


class Line(NamedTuple):
    work: str
    section: str
    suite: str
    ratios: Callable[[Rows], Ratios]
    is_headline: bool = False


def _programs(family: str) -> Callable[[Rows], Ratios]:
    def name(title: str) -> str:
        return title.rpartition(", ")[0] or title

    return lambda rows: [
        (row["seconds"][row["peer"]] / row["seconds"]["kompute"], name(row["title"]).removeprefix("100 of "))
        for row in rows
        if row["family"] == family
    ]


def _models(mode: str) -> Callable[[Rows], Ratios]:
    def ratios(rows: Rows) -> Ratios:
        cuda = {row["title"]: row["seconds"] for row in rows if row["mode"] == "cuda"}
        return [(cuda[row["title"]] / row["seconds"], row["title"]) for row in rows if row["mode"] == mode]

    return ratios


def _named_by(column: str, *starts: str) -> Callable[[Rows], Ratios]:
    """All rows, or those whose name has one of these starts."""
    return lambda rows: [
        (row["peer_seconds"] / row["seconds"], row[column]) for row in rows if row[column].startswith(starts or "")
    ]


def _single_ops(rows: Rows) -> Ratios:
    found = case_tables.merged(rows).items()
    eager = case_tables.EAGER
    return [
        (case_tables.ratio(x, eager), f"{case} {dtype}") for (case, dtype), x in found if case_tables.peer(x, eager)
    ]


_HEADER = ["Work", "Geometric mean", "Faster in", "Worst", "Best"]
LINES = [
    Line("Whole programs in NumPy's style", "whole-programs", "programs", _programs("programs"), True),
    Line("PyTorch's models, compiled", "pytorchs-models", "models", _models("compiled"), True),
    Line("PyTorch's models, eager", "pytorchs-models", "models", _models("eager"), True),
    Line("Small calls", "small-calls", "programs", _programs("calls"), True),
    Line("Reductions, scans, norms and moves, on drawn shapes", "drawn-shapes", "shapes", _named_by("family"), True),
    Line("Single ops on 1 GiB", "single-ops", "rows", _single_ops),
    Line("Large matrix products in f32", "products", "products", _named_by("group", "square f32"), True),
    Line("The same in f16 and bf16", "products", "products", _named_by("group", "square f16", "square bf16"), True),
    Line("The same in f64", "products", "products", _named_by("group", "square f64")),
    Line("Attention and convolution in f16", "products", "products", _named_by("group", "causal", "one", "3x3", "dep")),
    Line("Masks, scatters, sorts and draws", "masks-scatters-sorts-and-draws", "selection", _named_by("group")),
    Line("Fourier transforms", "fourier-transforms", "fft", _named_by("title")),
    Line("Linear algebra", "linear-algebra", "linalg", _named_by("title")),
]


def _times(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 1 else 1 if ratio < 10 else 0}f}×"


def full(suites: Mapping[str, Rows]) -> str:
    rows = []
    for line in LINES:
        found = line.ratios(suites[line.suite])
        ends = (f"{_times(ratio)} ({name})" for ratio, name in (min(found), max(found)))
        rows.append([f"[{line.work}](#{line.section})", *_typical(found), *ends])
    return pages.table(_HEADER, rows)


def headline(suites: Mapping[str, Rows]) -> str:
    chosen = {line.work: line.ratios(suites[line.suite]) for line in LINES if line.is_headline}
    rows = ([work, *_typical(found), _times(min(found)[0]), _times(max(found)[0])] for work, found in chosen.items())
    return pages.table(_HEADER, rows)


def sentence(device: str, suites: Mapping[str, Rows]) -> str:
    """For the README's first screen."""
    programs, compiled, eager = (line.ratios(suites[line.suite]) for line in LINES[:3])
    return (
        f"On an {device}, whole programs in NumPy's style run at {_typical(programs)[0]} the speed of eager PyTorch,\n"
        f"from {_times(min(programs)[0])} to {_times(max(programs)[0])}. "
        f"PyTorch's models run at {_typical(eager)[0]}, and at {_typical(compiled)[0]} once compiled "
        "([more figures](#speed-and-accuracy))."
    )


def _typical(found: Ratios) -> tuple[str, str]:
    """A few large gains can lift a mean, so the count of gains stands beside it."""
    ratios = [ratio for ratio, _ in found]
    return _times(statistics.geometric_mean(ratios)), f"{sum(ratio > 1 for ratio in ratios)} of {len(ratios)}"

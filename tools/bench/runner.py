"""The command line that runs a suite of cases on krnl and on its peers, and writes its tables."""

from __future__ import annotations

import argparse
import contextlib
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from krnl import KrnlError
from krnl._runtime import choice
from krnl._runtime.drivers.kompute_build import installed
from tools import pages

from .cuda import open_peers
from .libraries import Blas, Krnl, Library

# The tests judge accuracy. These only make sure that all did the same work.
TOLERANCES = {"f64": 1e-9, "f32": 1e-3, "f16": 1e-2, "bf16": 5e-2}
_PERIOD = 4_194_301  # Of the random numbers: a prime, so that no two rows are alike.


class Suite(NamedTuple):
    """A case has a `title` to be matched. A row is a named tuple, with `cells()` and whether the result `agrees`."""

    name: str
    families: Mapping[str, Callable[[int], Iterable[Any]]]  # Each gives its cases for a value of --shrink.
    measure: Callable[[Any, Krnl, Library], Any]  # It gives a case's row, or None if the device is too small.
    header: Sequence[str]
    widths: Sequence[int]  # Of the printed columns. A negative one aligns left.
    summary: Callable[[Sequence[Any]], str]
    most_elements: Callable[[int], int] = lambda shrink: 0  # That a case takes from `Library.random`.


def parser(description: str | None, families: Iterable[str]) -> argparse.ArgumentParser:
    """The options that all suites have."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(families)}; the default is all")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the cases whose names have it")
    parser.add_argument("--driver", choices=choice.DRIVERS)
    parser.add_argument("--shrink", type=int, choices=[1, 2, 4, 8, 16, 32], help="divides lengths; by default, to suit")
    parser.add_argument("--kernels", action="store_true", help="print a profile of krnl's call above each row")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables here too")
    return parser


def uniform(count: int) -> Any:
    """The numbers from which each library takes inputs of up to `count` elements, each from its own start."""
    return np.resize(np.random.default_rng(0).random(_PERIOD, np.float32), count + 4096)


def run(suite: Suite, options: argparse.Namespace) -> None:
    """Measure a suite through one driver, beside one peer."""
    with short_errors():
        values = uniform(suite.most_elements(shrink_of(options)))
        ours = Krnl(values, choice.choose_driver(options.driver), options.kernels)
        (peer,) = open_peers(["torch"], values) or [Blas(values)]
        tabulate(suite, options, ours, peer)


def tabulate(suite: Suite, options: argparse.Namespace, ours: Krnl, peer: Library) -> None:
    """Print each row as it comes, and then the summary. A wrong result fails the run, at its end."""
    cases = _chosen(suite, options)
    title = f"{ours.device.name} through {ours.name}, beside {peer.name}"
    if ours.name == "kompute" and not installed.is_current():
        title += ". This Kompute is not krnl's current build, and may be slower: run `make kompute`"
    print(f"{title}\n\n{line(suite.header, suite.widths)}")

    rows: list[Any] = []
    for case in cases:
        if row := suite.measure(case, ours, peer):
            rows.append(row)
            print(line(row.cells(), suite.widths), flush=True)
            if options.json:
                figures = {"device": ours.device.name, "peer": peer.name, suite.name: [row._asdict() for row in rows]}
                options.json.write_text(json.dumps(figures, indent=1))
    print(f"\n{suite.summary(rows)}\n")
    if options.markdown:
        table = pages.table(suite.header, [row.cells() for row in rows])
        options.markdown.write_text(f"{title}\n\n{suite.summary(rows)}\n\n{table}\n", encoding="utf-8")
    if not all(row.agrees for row in rows):
        sys.exit("some results disagree; see above")


def line(cells: Sequence[str], widths: Sequence[int]) -> str:
    return " ".join(x.ljust(-width) if width < 0 else x.rjust(width) for x, width in zip(cells, widths, strict=True))


@contextlib.contextmanager
def short_errors() -> Iterator[None]:
    try:
        yield
    except KrnlError as error:
        sys.exit(f"krnl: {error}")


def is_close(ours: Any, theirs: Any, tolerance: float) -> bool:
    """A sum that cancels is as uncertain as its neighbours, so the typical size counts as well as its own."""
    return ours.shape == theirs.shape and np.allclose(ours, theirs, tolerance, tolerance * np.abs(theirs).mean())


def times(factor: float | None) -> str:
    return "" if factor is None else f"{factor:.2f}×"


def ratio(row: Any) -> float:
    """krnl's speed over the peer's, for a row with `seconds` and `peer_seconds`."""
    return float(row.peer_seconds / row.seconds)


def compared(row: Any) -> list[str]:
    """Such a row's cells for both times in microseconds, and for their ratio."""
    microseconds = (f"{x * 1e6:.0f}" for x in (row.seconds, row.peer_seconds))
    return [*microseconds, times(ratio(row)) + " (disagrees)" * (not row.agrees)]


def shrink_of(options: argparse.Namespace) -> int:
    info = choice.choose_adapter(None).info
    return int(options.shrink or (16 if info.kind == "cpu" else 1 if info.memory_bytes > 15 << 30 else 2))


def _chosen(suite: Suite, options: argparse.Namespace) -> list[Any]:
    if unknown := set(options.families) - set(suite.families):
        sys.exit(f"there is no family {', '.join(sorted(unknown))}; choose among {', '.join(suite.families)}")
    shrink = shrink_of(options)
    cases = [case for family in options.families or suite.families for case in suite.families[family](shrink)]
    return [case for case in cases if re.search(options.match, case.title)] or sys.exit("no case matches")

"""The command line that runs a suite of cases on krnl and on one peer, and writes its tables."""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from krnl import KrnlError
from krnl._runtime import choice
from tools import pages, peers

from .libraries import Blas, Krnl, Library, Torch

_PERIOD = 4_194_301  # Of the random numbers: a prime, so that no two rows are alike.


class Suite(NamedTuple):
    """A case has a `title` to be matched. A row is a named tuple, with `cells()` and whether the result `agrees`."""

    name: str
    description: str | None
    families: Mapping[str, Callable[[int], Iterable[Any]]]  # Each gives its cases for a value of --shrink.
    most_elements: Callable[[int], int]  # That a case takes from `Library.random`.
    measure: Callable[[Any, Krnl, Library], Any]  # It gives a case's row, or None if the device is too small.
    header: Sequence[str]
    line: Callable[[Sequence[str]], str]
    summary: Callable[[Sequence[Any]], str]


def run(suite: Suite, arguments: Sequence[str] | None) -> None:
    options = _parser(suite).parse_args(arguments)
    if unknown := set(options.families) - set(suite.families):
        sys.exit(f"there is no family {', '.join(sorted(unknown))}; choose among {', '.join(suite.families)}")
    try:
        rows = _measured(suite, options)
    except KrnlError as error:
        sys.exit(f"krnl: {error}")
    if not all(row.agrees for row in rows):
        sys.exit("some results disagree; see above")


def _measured(suite: Suite, options: argparse.Namespace) -> list[Any]:
    info = choice.choose_adapter(None).info
    shrink = options.shrink or (16 if info.kind == "cpu" else 1 if info.memory_bytes > 15 << 30 else 2)
    uniform = np.resize(np.random.default_rng(0).random(_PERIOD, np.float32), suite.most_elements(shrink) + 4096)
    ours = Krnl(uniform, choice.choose_driver(options.driver))
    peer = Torch(uniform, torch) if (torch := peers.cuda_torch()) else Blas(uniform)
    title = f"{ours.device.name} through {ours.name}, beside {peer.name}"
    print(f"{title}\n\n{suite.line(suite.header)}")

    rows: list[Any] = []
    for case in (case for family in options.families or suite.families for case in suite.families[family](shrink)):
        if re.search(options.match, case.title) and (row := suite.measure(case, ours, peer)):
            rows.append(row)
            print(suite.line(row.cells()), flush=True)
            if options.json:
                figures = {"device": ours.device.name, "peer": peer.name, suite.name: [row._asdict() for row in rows]}
                options.json.write_text(json.dumps(figures, indent=1))
    print(f"\n{suite.summary(rows)}")
    if options.markdown:
        table = pages.table(suite.header, [row.cells() for row in rows])
        options.markdown.write_text(f"{title}\n\n{suite.summary(rows)}\n\n{table}\n", encoding="utf-8")
    return rows


def _parser(suite: Suite) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=suite.description, formatter_class=argparse.RawTextHelpFormatter)
    families = ", ".join(suite.families)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {families}; the default is all")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the cases whose first three cells have it")
    parser.add_argument("--driver", choices=choice.DRIVERS)
    parser.add_argument("--shrink", type=int, choices=[1, 2, 4, 8, 16, 32], help="divides lengths; by default, to suit")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables here too")
    return parser

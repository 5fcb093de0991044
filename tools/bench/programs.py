"""Measures whole programs and small calls, from one source, on krnl and on PyTorch and CuPy with CUDA or else NumPy.

    python -m tools.bench.programs [FAMILY ...] [--match "heat|Adam"] [--json FILE] [--markdown FILE]

krnl runs through both drivers, and in the columns marked "off" with KRNL_AUTOFUSE=off. A ratio is the speed over the
first peer's. The first run includes whatever must be compiled for it. "Kernels" is the part of a steady run that the
device is busy, by `krnl.profile`: where it is much the smaller, Python and the waits set the speed.
"""

from __future__ import annotations

import functools
import os
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from tools import pages

from . import runner
from .case_tables import DRIVERS
from .cuda import open_peers
from .device_costs import kernel_seconds
from .libraries import Krnl, Library, NumPy, join_background
from .program_cases import FAMILIES, Case

_OFF = " off"
_PEERS = ["torch", "cupy"]
_STATISTICS: dict[str, Callable[[list[float]], float]] = {"geometric mean": statistics.geometric_mean, "worst": min}


class Outcome(NamedTuple):
    first_seconds: float
    seconds: float
    kernel_seconds: float
    samples: list[Any]


class Row(NamedTuple):
    family: str
    title: str
    target: float | None
    peer: str
    seconds: dict[str, float]  # By library, krnl first.
    first_seconds: dict[str, float]
    kernel_seconds: float  # Of the first library.
    disagreeing: list[str]

    @property
    def agrees(self) -> bool:
        return not self.disagreeing

    @property
    def ratios(self) -> dict[str, float]:
        return {name: self.seconds[self.peer] / x for name, x in self.seconds.items() if name != self.peer}

    def cells(self) -> list[str]:
        ours, theirs = ([self.first_seconds[x], self.seconds[x]] for x in (next(iter(self.seconds)), self.peer))
        times = [f"{seconds * 1e3:.3f}" for seconds in (*ours, self.kernel_seconds, *theirs)]
        ratios = [runner.times(x) + " (disagrees)" * (name in self.disagreeing) for name, x in self.ratios.items()]
        return [self.title, *times, runner.times(self.target), *ratios]


def open_krnl(uniform: Any, driver: str, autofuse: str, shows_kernels: bool) -> Krnl:
    with mock.patch.dict(os.environ, KRNL_AUTOFUSE=autofuse):
        ours = Krnl(uniform, driver, shows_kernels)
    ours.name += _OFF * (autofuse == "off")
    return ours


def outcome(case: Case, library: Library, profiled: Krnl) -> Outcome:
    def sampled(results: Sequence[Any]) -> list[Any]:
        return [np.array([x]) if isinstance(x, float) else library.sample(x) for x in results]

    xp = library.namespace()
    run = case.prepare(xp)
    library.wait()
    start = time.perf_counter()
    results = run()
    library.wait()
    first_seconds, samples = time.perf_counter() - start, sampled(results)
    del results

    seconds = library.steady_seconds(run)
    busy = kernel_seconds(profiled.device, run) if library is profiled else 0
    del run

    # From fresh inputs again, since now the merged kernels do the work.
    samples += sampled(case.prepare(xp)())
    join_background()
    library.release()
    return Outcome(first_seconds, seconds, busy, samples)


def measure(others: Sequence[Library], case: Case, ours: Krnl, peer: Library) -> Row:
    outcomes = {library.name: outcome(case, library, ours) for library in (ours, *others, peer)}

    def matches(name: str, reference: str, tolerance: float) -> bool:
        pairs = zip(outcomes[name].samples, outcomes[reference].samples, strict=True)
        return all(runner.is_close(*pair, tolerance) for pair in pairs)

    def agrees(name: str) -> bool:
        """A driver must also give exactly the same values with and without merging."""
        return matches(name, peer.name, case.tolerance) and matches(name, name.removesuffix(_OFF), 0)

    seconds = {name: x.seconds for name, x in outcomes.items()}
    first_seconds = {name: x.first_seconds for name, x in outcomes.items()}
    disagreeing = [name for name in outcomes if not agrees(name)]
    busy = outcomes[ours.name].kernel_seconds
    return Row(case.family, case.title, case.target, peer.name, seconds, first_seconds, busy, disagreeing)


def summary(rows: Sequence[Row]) -> str:
    names, lines = list(rows[0].ratios), []
    for family in dict.fromkeys(row.family for row in rows):
        own = [row.ratios for row in rows if row.family == family]
        for what, of in _STATISTICS.items():
            lines.append([f"{len(own)} {family}, {what}", *(runner.times(of([x[n] for x in own])) for n in names)])
    return pages.table([f"Against {rows[0].peer}", *names], lines)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = runner.parser(__doc__, FAMILIES)
    parser.add_argument("--peers", nargs="+", default=_PEERS, choices=_PEERS, help="without these, NumPy")
    options = parser.parse_args(arguments)
    unused = np.zeros(1, np.float32)  # The programs make their own inputs.
    with runner.short_errors():
        drivers = [options.driver] if options.driver else DRIVERS
        ours, *variants = (
            open_krnl(unused, driver, autofuse, options.kernels) for autofuse in ("on", "off") for driver in drivers
        )
        peer, *more_peers = open_peers(options.peers, unused) or [NumPy(unused)]
        others = [*variants, *more_peers]
        header = ["Program", "First, ms", "Steady, ms", "Kernels, ms", "Peer first", "Peer steady", "Target"]
        header += [library.name for library in (ours, *others)]
        widths = -42, *[11] * (len(header) - 1)
        suite = runner.Suite("programs", FAMILIES, functools.partial(measure, others), header, widths, summary)
        runner.tabulate(suite, options, ours, peer)


if __name__ == "__main__":
    main()

"""Measures Fourier transforms, beside PyTorch on CUDA or else NumPy.

    python -m tools.bench.fft [FAMILY ...] [--match "rows of 1009"] [--json FILE] [--markdown FILE]

Both sides get the same inputs and allocate their own outputs, and their results are compared. GB/s counts the input and
the result once each. --shrink divides sizes by its square.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from krnl import fft
from tools import pages

from . import runner
from .libraries import Krnl, Library

_POINTS = 1 << 25  # Of each case.
_TARGET = 0.6  # The speed to reach on an H100, as a ratio to PyTorch's.


class Case(NamedTuple):
    group: str
    function: str
    dtype: str
    shape: tuple[int, ...]
    target: float | None = None

    @property
    def title(self) -> str:
        return f"{self.group} {self.function} {self.dtype}"


class Row(NamedTuple):
    title: str
    shape: tuple[int, ...]
    moved_bytes: int
    seconds: float
    peer_seconds: float
    target: float | None
    agrees: bool

    def cells(self) -> list[str]:
        *times, ratio = runner.compared(self)
        return [
            self.title,
            "×".join(map(str, self.shape)),
            *times,
            f"{self.moved_bytes / self.seconds / 1e9:.1f}",
            ratio,
        ]


HEADER = ["Case", "Shape", "krnl, µs", "Peer, µs", "GB/s", "Ratio"]
_WIDTHS = -30, 14, 12, 12, 12, 8


def _rows(shrink: int) -> Iterator[Case]:
    for length in (16, 64, 1000, 1009, 1500, 2048, 3001, 8192, 10_007, 16_384):
        group, shape = f"rows of {length}", (max(_POINTS // shrink**2 // length, 1), length)
        yield Case(group, "fft", "complex64", shape, _TARGET)
        if length in (1000, 2048):
            yield from (Case(group, "rfft", "float32", shape, _TARGET), Case(group, "fft", "complex128", shape))


def _long(shrink: int) -> Iterator[Case]:
    yield Case("long rows", "fft", "complex64", (4, _POINTS // shrink**2 // 4), _TARGET)
    yield Case("long rows", "rfft", "float32", (4, _POINTS // shrink**2 // 4), _TARGET)


def _images(shrink: int) -> Iterator[Case]:
    yield Case("images", "fft2", "complex64", (32, 1024 // shrink, 1024 // shrink))
    yield Case("images", "rfft2", "float32", (16, 1080 // shrink, 1920 // shrink))


FAMILIES = {"rows": _rows, "long": _long, "images": _images}


def measure(case: Case, ours: Krnl, peer: Library) -> Row:
    dtype = np.dtype(case.dtype)
    parts = np.random.default_rng(0).random(math.prod(case.shape) * (1 + (dtype.kind == "c")), np.finfo(dtype).dtype)
    host = (parts - 0.5).view(dtype).reshape(case.shape)

    def one(library: Library, module: Any) -> tuple[Any, int, float]:
        run = functools.partial(getattr(module, case.function), library.upload(host))
        result = run()
        sample, size = np.stack([library.sample(result.real), library.sample(result.imag)]), int(result.nbytes)
        del result
        return sample, size, library.seconds(run)

    (sample, size, seconds), (expected, _, peer_seconds) = one(ours, fft), one(peer, peer.module.fft)
    for library in (ours, peer):
        library.release()
    agrees = runner.is_close(sample, expected, runner.TOLERANCES["f64" if parts.itemsize == 8 else "f32"])
    return Row(case.title, case.shape, host.nbytes + size, seconds, peer_seconds, case.target, agrees)


def summary(rows: Sequence[Row]) -> str:
    lines = [[row.title, runner.times(row.target), runner.times(runner.ratio(row))] for row in rows if row.target]
    return pages.table(["Case", "Target", "Ratio"], lines)


def main(arguments: Sequence[str] | None = None) -> None:
    options = runner.parser(__doc__, FAMILIES).parse_args(arguments)
    runner.run(runner.Suite("fft", FAMILIES, measure, HEADER, _WIDTHS, summary), options)


if __name__ == "__main__":
    main()

"""Measures factorizations and linear systems, beside PyTorch on CUDA or else NumPy.

    python -m tools.bench.linalg [FAMILY ...] [--match "eigh float32"] [--json FILE] [--markdown FILE]

Both sides get the same inputs, allocate their own outputs and check for failures. Their results are compared where
those are unique: of qr the magnitudes of R, and of eigh and svd the values. --shrink divides a matrix's lengths, or
the size of a stack by its square.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tools import pages

from . import runner
from .libraries import Krnl, Library

_STACK = 50_000
_UNIQUE_PART = {"qr": lambda x: abs(x.R), "eigh": lambda x: x.eigenvalues, "svd": lambda x: x.S}


class Case(NamedTuple):
    function: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    target: float | None = None  # The speed to reach on an H100, as a ratio to PyTorch's.
    right_sides: int = 1  # Of solve.

    @property
    def title(self) -> str:
        sides = f" for {self.right_sides}" * (self.right_sides > 1)
        return f"{self.function} {self.dtype} {'×'.join(map(str, self.shape))}{sides}"


class Row(NamedTuple):
    title: str
    seconds: float
    peer_seconds: float
    target: float | None
    agrees: bool

    def cells(self) -> list[str]:
        return [self.title, *runner.compared(self)]


HEADER = ["Case", "krnl, µs", "Peer, µs", "Ratio"]
_WIDTHS = -36, 12, 12, 8


def _in_three_dtypes(function: str, shape: tuple[int, ...], target: float) -> Iterator[Case]:
    yield from (Case(function, shape, dtype, target) for dtype in ("float32", "complex64"))
    yield Case(function, shape, "float64")


def _solving(shrink: int) -> Iterator[Case]:
    square = (3000 // shrink,) * 2
    yield from _in_three_dtypes("cholesky", square, 0.4)
    yield from _in_three_dtypes("solve", square, 0.4)
    yield Case("solve", square, target=0.4, right_sides=square[0] // 10)
    yield Case("inv", square)


def _spectra(shrink: int) -> Iterator[Case]:
    yield from _in_three_dtypes("qr", (50_000 // shrink, 200 // shrink), 0.4)
    yield Case("qr", (2000 // shrink,) * 2)
    yield from _in_three_dtypes("svd", (5000 // shrink, 300 // shrink), 0.4)
    yield from _in_three_dtypes("eigh", (700 // shrink,) * 2, 0.3)
    yield Case("eigh", (2000 // shrink,) * 2)


def _stacks(shrink: int) -> Iterator[Case]:
    count = _STACK // shrink**2
    yield from _in_three_dtypes("solve", (count, 12, 12), 1.0)
    yield from (Case(function, (count // 10, 12, 12)) for function in ("cholesky", "qr", "eigh", "svd"))


FAMILIES = {"solving": _solving, "spectra": _spectra, "stacks": _stacks}


def inputs(case: Case) -> list[Any]:
    """Normal numbers. A system is made well conditioned, so that the solutions agree, but it still needs pivoting."""
    random, size = np.random.default_rng(0), case.shape[-1]

    def normals(*shape: int) -> Any:
        real = random.standard_normal(shape)
        return real + 1j * random.standard_normal(shape) if case.dtype.startswith("complex") else real

    a = normals(*case.shape)
    if case.function in ("cholesky", "eigh"):
        a = (a + a.conj().swapaxes(-1, -2)) / 2
    if case.function in ("cholesky", "solve", "inv"):
        shift = 4 * size**0.5 * np.eye(size)
        a += shift if case.function == "cholesky" else random.permutation(shift)
    sides = [normals(*case.shape[:-1], case.right_sides)] if case.function == "solve" else []
    return [np.ascontiguousarray(x, case.dtype) for x in (a, *sides)]


def measure(case: Case, ours: Krnl, peer: Library) -> Row:
    arrays, options = inputs(case), {"full_matrices": False} if case.function == "svd" else {}

    def one(library: Library) -> tuple[Any, float]:
        run = functools.partial(getattr(library.module.linalg, case.function), *map(library.upload, arrays), **options)
        sample = library.sample(_UNIQUE_PART.get(case.function, lambda x: x.real)(run()))
        return sample, library.steady_seconds(run)

    (sample, seconds), (expected, peer_seconds) = one(ours), one(peer)
    for library in (ours, peer):
        library.release()
    agrees = runner.is_close(sample, expected, runner.TOLERANCES["f64" if case.dtype == "float64" else "f32"])
    return Row(case.title, seconds, peer_seconds, case.target, agrees)


def summary(rows: Sequence[Row]) -> str:
    lines = [[row.title, runner.times(row.target), runner.times(runner.ratio(row))] for row in rows if row.target]
    return pages.table(["Case", "Target", "Ratio"], lines)


def main(arguments: Sequence[str] | None = None) -> None:
    options = runner.parser(__doc__, FAMILIES).parse_args(arguments)
    runner.run(runner.Suite("linalg", FAMILIES, measure, HEADER, _WIDTHS, summary), options)


if __name__ == "__main__":
    main()

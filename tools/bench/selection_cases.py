"""The masks, scatters, sorts and draws that are measured. A case makes one call, on one kind of data."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from krnl._base.dtypes import F32, I64

from .libraries import Library, Run

# All are odd, so that no tile or vector divides them. The last two are ten times the first two.
_SIZES = (10_000_019, 60_000_011, 100_000_007, 600_000_001)
_SIZES_OF_ALL_DATA = _SIZES[::2]
_DISTINCT = 16  # The values of data that is all duplicates.
_VOCABULARY = 150_001


class Case(NamedTuple):
    group: str  # The line of the summary that it counts toward.
    data: str
    elements: int
    prepare: Callable[[Library], Run]
    target: float | None = None  # The speed to reach on an H100 with random data, as a ratio to PyTorch's.

    @property
    def title(self) -> str:
        return f"{self.group} {self.data} {self.elements}"


def _inputs(shrink: int) -> Iterator[tuple[str, int]]:
    """Each kind of data with each of its sizes."""
    for size in _SIZES:
        for data in ("random", "sorted", "constant", "duplicates") if size in _SIZES_OF_ALL_DATA else ("random",):
            yield data, size // shrink**2 | 1


@functools.lru_cache(maxsize=1)  # Neighbouring cases share them.
def _fractions(data: str, count: int) -> Any:
    """So many f32 in [0, 1)."""
    if data == "constant":
        return np.full(count, 0.75, np.float32)
    if data == "sorted":
        return np.linspace(0, 0.999, count, dtype=np.float32)
    fractions = np.random.default_rng(0).random(count, np.float32)
    return np.floor(fractions * _DISTINCT) / _DISTINCT if data == "duplicates" else fractions


@functools.lru_cache(maxsize=1)
def _signs(count: int) -> Any:
    """-1, 0 and 1, whose sums are exact in any order."""
    return np.random.default_rng(1).integers(-1, 2, count, np.int8)


# Each library makes its inputs from the fractions, which is exact, and far quicker on a GPU than on the host.
def _floats(library: Library, data: str, count: int) -> Any:
    return library.upload(_fractions(data, count)) * 8 - 4


def _indices(library: Library, data: str, count: int, places: int) -> Any:
    return library.cast(library.upload(_fractions(data, count)) * float(places), I64).clip(0, places - 1)


def _masks(data: str, count: int) -> Iterator[Case]:
    def masked(library: Library) -> Run:
        mask = (x := _floats(library, data, count)) > 0
        return lambda: x[mask]

    def indexed(library: Library) -> Run:
        x, indices = _floats(library, data, count), _indices(library, data, count, count)
        return lambda: x[indices]

    yield Case("x[mask]", data, count, masked, 1)
    yield Case("x[indices]", data, count, indexed)


def _scatter(data: str, count: int) -> Iterator[Case]:
    def counting(library: Library) -> Run:
        return functools.partial(library.bincount, _indices(library, data, count, 1000))

    def adding(places: int, library: Library) -> Run:
        values = library.cast(library.upload(_signs(count)), F32)
        return functools.partial(library.scatter_add, places, _indices(library, data, count, places), values)

    yield Case("bincount", data, count, counting, 1)
    yield Case("scatter-add to 100", data, count, functools.partial(adding, 100), 2)
    yield Case("scatter-add to a million", data, count, functools.partial(adding, 1_000_003), 0.2)


def _order(data: str, count: int) -> Iterator[Case]:
    def along_rows(group: str, length: int, function: Callable[[Library, Any], Any], target: float) -> Case:
        size = count - count % length

        def prepare(library: Library) -> Run:
            x = library.copy(_floats(library, data, count)[:size].reshape(-1, length))
            return functools.partial(function, library, x)

        return Case(group, data, size, prepare, target)

    def searching(library: Library) -> Run:
        ordered = library.upload(np.linspace(-4, 4, 100_003, dtype=np.float32))
        return functools.partial(library.searchsorted, ordered, _floats(library, data, count))

    yield along_rows("sort of one row", count, lambda library, x: library.sort(x[0]), 1)
    for length in (33, 1001):
        yield along_rows(f"sort of rows of {length}", length, lambda library, x: library.sort(x), 1)
    yield along_rows("argsort of one row", count, lambda library, x: library.argsort(x[0]), 0.7)
    yield along_rows("topk of 40", min(count, _VOCABULARY), lambda library, x: library.topk(x, 40), 1)
    yield Case("searchsorted", data, count, searching)


def _random(data: str, count: int) -> Iterator[Case]:
    if data == "random":
        yield Case("normal draws", "none", count, lambda library: library.drawing("standard_normal", count), 0.6)
        yield Case("uniform draws", "none", count, lambda library: library.drawing("random", count))


def _family(cases: Callable[[str, int], Iterator[Case]]) -> Callable[[int], Iterator[Case]]:
    return lambda shrink: (case for data, count in _inputs(shrink) for case in cases(data, count))


FAMILIES = {
    "masks": _family(_masks),
    "scatter": _family(_scatter),
    "order": _family(_order),
    "random": _family(_random),
}

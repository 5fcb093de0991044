"""The two kernels of a Fourier transform's pass: one that takes any length, and one that is written for a length."""

from __future__ import annotations

import enum
import functools
import math
from fractions import Fraction
from typing import Any, NamedTuple

from .._base.dtypes import F64, DType
from .kernel import KernelSpec, halves

MIN_GAPPED_RADIX = 8  # A gap in shared memory after each butterfly of a smaller one would take too much room.

_PI = Fraction(math.pi) + Fraction(math.sin(math.pi))  # The second is what the first lacks.
_SERIES_TERMS = {4: 5, 8: 8}  # By the bytes of a real number. They leave under a twentieth of an ULP at π/4.


class Form(enum.IntEnum):
    """What a pass reads or writes."""

    COMPLEX = 0
    REAL = 1
    HERMITIAN = 2  # The first half of a real signal's spectrum.
    ONES = 3

    def length(self, points: int) -> int:
        """The elements that stand for so many points."""
        return points // 2 + 1 if self is Form.HERMITIAN else points


class Factor(enum.IntEnum):
    """What it multiplies each point by, as it loads or stores it."""

    NOTHING = 0
    TWIDDLE = 1
    CHIRP = 2
    SPECTRUM = 3  # The chirp's.


class Modes(NamedTuple):
    """The work that rides on a pass's loads and stores."""

    source: Form = Form.COMPLEX
    swaps_source: bool = False
    before: Factor = Factor.NOTHING
    after: Factor = Factor.NOTHING
    scales: bool = False
    swaps_target: bool = False
    target: Form = Form.COMPLEX


class Stage(NamedTuple):
    number: int
    radix: int
    span: int  # The product of the earlier radices of its transform.
    is_across: bool  # Whether neighbouring invocations take neighbouring lines, or else points of one line.

    @property
    def has_gaps(self) -> bool:
        """A first stage's invocations write `radix` apart, which a gap makes odd, so that they use all banks."""
        return self.span == 1 and self.radix >= MIN_GAPPED_RADIX and self.radix % 2 == 0


class Tile(NamedTuple):
    """The lines that a workgroup of the unrolled kernel transforms."""

    radices: tuple[int, ...]
    loads_across: bool
    stores_across: bool
    convolves: bool
    lines: int = 1
    block: int = 1

    @property
    def length(self) -> int:
        return math.prod(self.radices)

    @property
    def stages(self) -> list[Stage]:
        runs = [self.radices, self.radices[::-1]][: 1 + self.convolves]
        steps = [(radix, math.prod(run[:at])) for run in runs for at, radix in enumerate(run)]
        across = [self.loads_across] * max(1, len(steps) - 1) + [self.stores_across]
        return [Stage(at, *step, across[at]) for at, step in enumerate(steps)]

    @property
    def pitch(self) -> int:
        """The distance between lines in shared memory. An odd one puts them into different banks."""
        return (self.length + max(self.length // x.radix * x.has_gaps for x in self.stages)) | 1


def quarter_step(steps: int, real: DType) -> tuple[float, float]:
    """-π / (2 × steps) as the sum of two numbers of a dtype."""
    exact = -_PI / (2 * steps)
    high = float(real.numpy.type(float(exact)))
    return high, float(real.numpy.type(float(exact - Fraction(high))))


def _root(steps: int, index: int) -> complex:
    """exp(-2πi × index / steps), to the last bit or the one before."""
    quarters = round(4 * index / steps)
    exact = -_PI * (4 * index - quarters * steps) / (2 * steps)
    near = complex(math.cos(exact), math.sin(exact))
    return (near + near * 1j * float(exact - Fraction(float(exact)))) * (1, -1j, -1, 1j)[quarters % 4]


def _butterflies(radices: tuple[int, ...]) -> list[tuple[int, int, list[complex]]]:
    """Each radix after its factors, with the rows that it is laid out in and its roots. A prime is one column."""
    rows, waiting = {}, list(radices)
    while waiting:
        radix = waiting.pop()
        rows[radix] = 4 if radix > 4 and radix % 4 == 0 else next(x for x in range(2, radix + 1) if radix % x == 0)
        waiting += [rows[radix], radix // rows[radix]] if rows[radix] < radix else []
    return [(radix, rows[radix], [_root(radix, at) for at in range(radix)]) for radix in sorted(rows)]


def _literal(real: DType, number: float) -> str:
    return f"F64({float(number)!r})" if real is F64 else repr(float(real.numpy.type(number)))


def _values(real: DType, **own: Any) -> dict[str, Any]:
    terms = range(_SERIES_TERMS[real.size], 0, -1)
    series = [[(-1) ** k / math.factorial(2 * k + odd) for odd in (0, 1)] for k in terms]
    shared = {"real": real, "kinds": [*Form, *Factor], "modes": list(Modes._fields), "series": series}
    return shared | {"literal": functools.partial(_literal, real), **own}


_CIRCLES = [f"{name}_{part}" for name in ("axis", "chirp") for part in ("steps", *halves("high"), *halves("low"))]
_CONSTANTS = ["lines", "inner", "parts", "done", "points", "source_length", "target_length"]
_CONSTANTS += [*_CIRCLES, *halves("reciprocal"), *halves("scale")]


@functools.cache
def looped(real: DType) -> KernelSpec:
    constants, values = [*_CONSTANTS, "line_length", "group_lines", "modes"], _values(real, is_unrolled=False)
    return KernelSpec(f"fft_looped_{real}", "fft/looped", 3, constants, (), {"TILE": 256}, values)


@functools.lru_cache(maxsize=256)
def unrolled(real: DType, tile: Tile) -> KernelSpec:
    own = {"tile": tile, "stages": tile.stages, "butterflies": _butterflies(tile.radices), "quarter_step": quarter_step}
    modes, values = {name.upper(): 0 for name in Modes._fields}, _values(real, is_unrolled=True, **own)
    return KernelSpec(f"fft_{tile.length}_{real}", "fft/unrolled", 3, _CONSTANTS, (), modes, values)

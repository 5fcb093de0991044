"""The kernels of a Fourier transform: a pass of any length, a pass that is written for one, and a fold."""

from __future__ import annotations

import enum
import functools
import itertools
import math
from fractions import Fraction
from typing import Any, NamedTuple

from .._base.dtypes import F64, DType
from .kernel import KernelSpec, halves

_BANK_BYTES = 128  # Of shared memory: the accesses that are served at once if no two share a bank.
_MAX_GAP = 1 / 8  # Of the run that it follows.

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


class Fold(enum.IntEnum):
    """Real signals run as complex ones of half the length. A fold turns the one's spectrum into the other's."""

    NEVER = 0
    FIRST = 1  # Before a transform to real points.
    LAST = 2  # After one from real points.


class Modes(NamedTuple):
    """The work that rides on a pass's loads and stores."""

    source: Form = Form.COMPLEX
    swaps_source: bool = False
    before: Factor = Factor.NOTHING
    after: Factor = Factor.NOTHING
    scales: bool = False
    swaps_target: bool = False
    target: Form = Form.COMPLEX
    conjugates: bool = False  # A fold's Hermitian side.
    pads: bool = False  # The source is too short.
    cuts: bool = False  # The target is.


class Stage(NamedTuple):
    """A step of the unrolled kernel, in which each of a line's `width` butterflies takes `radix` points."""

    radix: int  # With 1 it only moves points.
    width: int
    span: int = 1  # The product of the earlier radices of its transform.
    is_fold: bool = False
    filters: bool = False  # It starts a convolution's second transform, from the registers of the first.


class Tile(NamedTuple):
    """The lines that a workgroup of the unrolled kernel transforms."""

    real: DType
    radices: tuple[int, ...]
    loads_across: bool  # Whether neighbouring invocations take neighbouring lines, or else points of one line.
    stores_across: bool
    convolves: bool = False
    fold: Fold = Fold.NEVER
    is_staged: bool = False  # Rows go to and from memory by way of shared memory.
    windows: int = 1  # The pieces of a line that take turns in shared memory, as its real and imaginary parts do.
    lines: int = 1
    block: int = 1

    @property
    def length(self) -> int:
        return math.prod(self.radices)

    @property
    def is_plain(self) -> bool:
        return not self.convolves and self.fold is Fold.NEVER

    @property
    def stages(self) -> list[Stage]:
        runs = [self.radices, self.radices[::-1]][: 1 + self.convolves]
        stages = [
            Stage(radix, self.length // radix, math.prod(run[:at]), filters=is_second == 1 and at == 0)
            for is_second, run in enumerate(runs)
            for at, radix in enumerate(run)
        ]

        def edge(fold: Fold, is_across: bool) -> list[Stage]:
            if self.fold is fold:
                return [Stage(2, self.length // 2 + 1, is_fold=True)]
            return [Stage(1, self.length)] * (self.is_staged and not is_across)

        return [*edge(Fold.FIRST, self.loads_across), *stages, *edge(Fold.LAST, self.stores_across)]

    def rounds(self, stage: Stage) -> int:
        """The butterflies that an invocation takes."""
        return -(-self.lines * stage.width // self.block)

    def gap(self, stage: Stage) -> int:
        """The unused places after each run of `span` butterflies' results, so that neighbours write to other banks."""
        run = stage.span * stage.radix
        if stage.is_fold or run == self.length or stage.span >= self._banks:
            return 0
        gap = (stage.span - run) % self._banks if stage.span > 1 else 1 - run % 2
        return gap if gap <= _MAX_GAP * run else 0

    def spacing(self, earlier: Stage, stage: Stage) -> int:
        """The distance between a butterfly's points, as the earlier stage leaves them."""
        return stage.width + stage.width // (earlier.span * earlier.radix) * self.gap(earlier)

    def window(self, earlier: Stage, stage: Stage) -> int:
        """The places of a window between two stages. Each of the later one's points `t` lies in one window."""
        return -(-stage.radix // self.windows) * self.spacing(earlier, stage)

    @property
    def pitch(self) -> int:
        """The distance between lines in shared memory, which spreads those that are read at once over the banks."""
        used = max((self.window(*pair) for pair in itertools.pairwise(self.stages) if not pair[1].filters), default=1)
        step = max(self._banks // self.lines, 1) if self.loads_across else 1
        return (-(-used // step) | 1) * step

    @property
    def shared_bytes(self) -> int:
        return self.lines * self.pitch * self.real.size

    @property
    def _banks(self) -> int:
        return _BANK_BYTES // self.real.size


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


_CIRCLES = [f"{name}_{part}" for name in ("axis", "fine") for part in ("steps", *halves("high"), *halves("low"))]
_CONSTANTS = ["lines", "inner", "parts", "done", "points", "source_length", "target_length"]
_CONSTANTS += [*_CIRCLES, *halves("reciprocal"), *halves("scale")]


@functools.cache
def looped(real: DType) -> KernelSpec:
    constants, values = [*_CONSTANTS, "line_length", "group_lines", "modes"], _values(real, is_unrolled=False)
    return KernelSpec(f"fft_looped_{real}", "fft/looped", 3, constants, (), {"TILE": 256}, values)


_MODES = {name.upper(): 0 for name in Modes._fields}


@functools.lru_cache(maxsize=256)
def unrolled(tile: Tile) -> KernelSpec:
    own = {"tile": tile, "stages": tile.stages, "butterflies": _butterflies(tile.radices), "quarter_step": quarter_step}
    values = _values(tile.real, is_unrolled=True, **own)
    return KernelSpec(f"fft_{tile.length}_{tile.real}", "fft/unrolled", 3, _CONSTANTS, (), _MODES, values)


@functools.cache
def folding(real: DType) -> KernelSpec:
    specialization, values = _MODES | {"IS_FIRST": False}, _values(real, is_unrolled=True)
    return KernelSpec(f"fft_fold_{real}", "fft/fold", 3, _CONSTANTS, (), specialization, values)

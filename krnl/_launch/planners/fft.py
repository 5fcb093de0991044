"""Planning a Fourier transform along one axis: as a few passes, or else as Bluestein's convolution."""

from __future__ import annotations

import math
from typing import NamedTuple, TypeAlias

from ..._base import encoding
from ..._base.dtypes import DType
from ..._base.layout import contiguous
from ..._codegen import fft_kernels as kernels
from ..._codegen.fft_kernels import Factor, Fold, Form, Modes, Tile
from ..plan import Capabilities, Dispatch, KernelPlan, Operand, wide
from .fft_tiles import MAX_PRIME, MAX_RADIX, factors, fitted, longest_across, radices, room

MIN_UNROLLED_POINTS = 1 << 16  # A smaller call takes the looped kernel, and so needs no compile for its length.
MAX_LOOPED_TILE = 1024  # Points. The kernel divides no larger number exactly.
MIN_LOOPED_RUN_BYTES = 32  # The neighbouring bytes that it moves in a pass across lines.
_SECTOR_BYTES = 32  # The least that memory moves.
_LOOPED_COST, _SOFTWARE_COST = 8, 256  # Of a pass, in copies.

Constants: TypeAlias = dict[str, int]


class Transform(NamedTuple):
    points: int
    is_inverse: bool = False
    source: Form = Form.COMPLEX
    target: Form = Form.COMPLEX
    scale: float = 1.0


def padded_length(points: int) -> int:
    """The length of Bluestein's convolution. There are eight to an octave, so that many primes share a kernel."""
    return min(odd << (-(-(2 * points - 1) // odd) - 1).bit_length() for odd in range(1, MAX_RADIX, 2))


def should_unroll(caps: Capabilities, real: DType, lines: int, points: int) -> bool:
    """Whether a call is worth kernels of its own. In software f64 those would take minutes to compile."""
    is_large = points > 1 and lines * points >= MIN_UNROLLED_POINTS
    return is_large and caps.unrolls_fft and caps.can_compile and not caps.is_software(real)


class FftPlanner:
    """Adds dispatches to one plan. Sources and targets have the shape (outer, length, inner)."""

    def __init__(self, caps: Capabilities, real: DType, unrolls: bool) -> None:
        self.caps, self.real, self.unrolls, self.plan = caps, real, unrolls, KernelPlan(unrolls_fft=unrolls)
        self.dtype = real.complex_dtype
        # The looped kernel keeps two tiles and the roots.
        self._looped_tile = min(MAX_LOOPED_TILE, caps.limits.shared_memory_bytes // (3 * self.dtype.size))

    def transform(self, x: Operand, out: Operand, transform: Transform) -> None:
        points, is_inverse, source, target, scale = transform
        if self._can_halve(x, transform):
            self._halved(x, out, transform)
        else:
            modes = Modes(source, is_inverse, scales=scale != 1, swaps_target=is_inverse, target=target)
            self._lines(x, out, points, modes, self._constants(points, scale))

    def _can_halve(self, x: Operand, transform: Transform) -> bool:
        """Whether real points lie in pairs, and only half of their spectrum is there."""
        points, _, source, target, _ = transform
        is_paired = source is Form.HERMITIAN or (target is Form.HERMITIAN and x.shape[1] % 2 == 0)
        return self.unrolls and is_paired and x.shape[2] == 1 and points % 2 == 0 and points > 2

    def _halved(self, x: Operand, out: Operand, transform: Transform) -> None:
        """Take pairs of real points as complex ones, with a fold between their spectrum and the Hermitian one."""
        points, fold = transform.points // 2, Fold.FIRST if transform.target is Form.REAL else Fold.LAST
        x, out = (x, self._paired(out)) if fold is Fold.FIRST else (self._paired(x), out)
        constants = self._constants(points, transform.scale / (1 if fold is Fold.FIRST else 2))
        modes = Modes(scales=True, conjugates=transform.is_inverse)
        if factors(points, MAX_PRIME) and points <= room(self.caps.limits, self.real, is_plain=False):
            self._pass([x, out, x], points, points, 1, modes, constants, fold=fold)
            return
        half = self._temporary(x.shape[0], points, 1)
        if fold is Fold.FIRST:
            self._fold(x, half, points, fold, modes, constants)
            self._lines(half, out, points, Modes(), constants)
        else:
            self._lines(x, half, points, Modes(), constants)
            self._fold(half, out, points, fold, modes, constants)

    def _fold(self, x: Operand, out: Operand, points: int, fold: Fold, modes: Modes, constants: Constants) -> None:
        lines, block = x.shape[0], self.caps.block_size
        constants = constants | self._geometry(x, out, points, points, 1)
        specialization = _named(modes._replace(pads=True, cuts=True)) | {"IS_FIRST": fold is Fold.FIRST}
        groups, cost = -(-lines * (points // 2 + 1) // block), 2 * lines * points * self.dtype.size
        spec = kernels.folding(self.real)
        self.plan.dispatches.append(Dispatch(spec, [x, out, x], constants, groups, block, specialization, cost))

    def _lines(self, x: Operand, out: Operand, points: int, modes: Modes, constants: Constants) -> None:
        if factors(points, MAX_PRIME):
            self._passes(x, out, self._lengths(points, x.shape[2]), modes, constants)
        else:
            self._convolve(x, out, padded_length(points), modes, constants)

    def _convolve(self, x: Operand, out: Operand, padded: int, modes: Modes, constants: Constants) -> None:
        """With the chirp c[j] = exp(-πi j² / points), the transform of x is c times the convolution of c x and c*."""
        spectrum, chirped = self._temporary(1, padded, 1), Modes(Form.ONES, before=Factor.CHIRP, scales=True)
        scaled = constants | self._number("scale", 1 / padded)
        self._passes(spectrum, spectrum, self._lengths(padded, 1), chirped, scaled)
        (outer, _, inner), modes = x.shape, modes._replace(before=Factor.CHIRP, after=Factor.CHIRP)
        lengths = self._lengths(padded, inner, is_plain=False)
        if self.unrolls:
            self._passes(x, out, lengths, modes, constants, spectrum, convolves=True)
            return
        product = self._temporary(outer, padded, inner)
        self._passes(x, product, lengths, _loading(modes)._replace(after=Factor.SPECTRUM), constants, spectrum)
        self._passes(product, out, lengths, _storing(modes), constants)

    def _passes(
        self,
        x: Operand,
        out: Operand,
        lengths: tuple[int, ...],
        modes: Modes,
        constants: Constants,
        spectrum: Operand | None = None,
        convolves: bool = False,
    ) -> None:
        """A convolution takes the lengths again in reverse. Its middle pass ends one transform and starts the other."""
        (outer, _, inner), points = x.shape, math.prod(lengths)
        steps = [(length, math.prod(lengths[:at])) for at, length in enumerate(lengths)]
        if convolves:
            steps += [(length, points // (done * length)) for length, done in reversed(steps[:-1])]
        is_roomy = out.dtype is self.dtype and out.shape[1] == points
        for at, (length, done) in enumerate(steps):
            later = len(steps) - 1 - at
            target = out if later == 0 or (later % 2 == 0 and is_roomy) else self._temporary(outer, points, inner)
            own = _loading(modes) if at == 0 else Modes(before=Factor.TWIDDLE)
            own = own if later else _storing(modes, own)
            is_middle = convolves and at == later
            self._pass([x, target, spectrum or x], points, length, done, own, constants, is_middle)
            x = target

    def _lengths(self, points: int, inner: int, is_plain: bool = True) -> tuple[int, ...]:
        """The lengths of the passes, whose product is `points`."""
        if points <= self._longest(inner > 1, is_plain):
            return (points,)
        lengths = factors(points, self._longest(True, is_plain))
        assert lengths is not None
        return lengths

    def _longest(self, is_across: bool, is_plain: bool) -> int:
        """The most points of a line that a workgroup has room for."""
        if self.unrolls:
            limits = self.caps.limits
            return longest_across(limits, self.real) if is_across else room(limits, self.real, is_plain)
        return self._looped_tile // (MIN_LOOPED_RUN_BYTES // self.dtype.size if is_across else 1)

    def _pass(
        self,
        buffers: list[Operand],
        points: int,
        length: int,
        done: int,
        modes: Modes,
        constants: Constants,
        convolves: bool = False,
        fold: Fold = Fold.NEVER,
    ) -> None:
        (x, out, _), parts = buffers, points // length
        outer, _, inner = x.shape
        lines, cost = outer * parts * inner, 2 * outer * points * inner * self.dtype.size
        constants = constants | self._geometry(x, out, points, length, done)
        modes = modes._replace(pads=x.shape[1] < points + (fold is Fold.FIRST), cuts=out.shape[1] < points)
        if self.unrolls:
            across = parts * inner > 1, inner > 1 or (done > 1 and not convolves)
            tile = Tile(self.real, radices(length, self.real), *across, convolves, fold)
            straddles = inner > 1 and inner * x.dtype.size % _SECTOR_BYTES != 0 and x.dtype.is_complex
            tile = fitted(self.caps.limits, tile, straddles)
            spec, group_lines, block, specialization = kernels.unrolled(tile), tile.lines, tile.block, _named(modes)
            cost *= 1 + convolves
        else:
            spec, group_lines, block = kernels.looped(self.real), self._looped_tile // length, self.caps.block_size
            specialization, packed = {"TILE": self._looped_tile}, sum(mode << 2 * at for at, mode in enumerate(modes))
            constants |= {"line_length": length, "group_lines": group_lines, "modes": packed}
            cost *= _SOFTWARE_COST if self.caps.is_software(self.real) else _LOOPED_COST
        groups = -(-lines // group_lines)
        self.plan.dispatches.append(Dispatch(spec, buffers, constants, groups, block, specialization, cost))

    def _constants(self, points: int, scale: float) -> Constants:
        constants = {"points": points} | self._number("scale", scale) | self._circle("fine", 2 * points)
        return constants | wide("reciprocal", (1 << 63) // points)

    def _geometry(self, x: Operand, out: Operand, points: int, length: int, done: int) -> Constants:
        (outer, source_length, inner), parts = x.shape, points // length
        constants = self._circle("axis", points) | {"lines": outer * parts * inner, "inner": inner, "parts": parts}
        return constants | {"done": done, "source_length": source_length, "target_length": out.shape[1]}

    def _paired(self, x: Operand) -> Operand:
        return Operand(x.slot, contiguous((x.shape[0], x.shape[1] // 2, 1)), self.dtype)

    def _temporary(self, *shape: int) -> Operand:
        return self.plan.temporary_array(shape, self.dtype, is_whole=True)

    def _number(self, name: str, value: float) -> Constants:
        return wide(name, encoding.encode(value, self.real))

    def _circle(self, name: str, steps: int) -> Constants:
        high, low = kernels.quarter_step(steps, self.real)
        return {f"{name}_steps": steps} | self._number(f"{name}_high", high) | self._number(f"{name}_low", low)


def _named(modes: Modes) -> Constants:
    return {name.upper(): int(mode) for name, mode in modes._asdict().items()}


def _loading(modes: Modes) -> Modes:
    """Only the modes of the loads."""
    return Modes(modes.source, modes.swaps_source, modes.before)


def _storing(modes: Modes, loading: Modes = Modes()) -> Modes:  # noqa: B008 (it is a tuple)
    """The modes of the stores, with other loads."""
    return modes._replace(source=loading.source, swaps_source=loading.swaps_source, before=loading.before)

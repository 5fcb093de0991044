"""Planning a Fourier transform along one axis: as a few passes, or else as Bluestein's convolution."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from .._base import encoding
from .._base.dtypes import F64, DType
from .._base.layout import contiguous
from .._codegen import fft_kernels as kernels
from .._codegen.fft_kernels import MIN_GAPPED_RADIX, Factor, Form, Modes, Tile
from .plan import Capabilities, Dispatch, KernelPlan, Operand, floor_power_of_two, wide

MIN_UNROLLED_POINTS = 1 << 16  # A smaller call takes the looped kernel, and so needs no compile for its length.
MAX_RADIX = 16  # Of the unrolled kernel. Bluestein's method takes a length with a larger prime factor.
MAX_LOOPED_RADIX = 31
MIN_BLOCK, MAX_BLOCK = 128, 512  # The invocations that an unrolled workgroup aims for, and may have.
MAX_TILE_BYTES = 48 << 10
MAX_LOOPED_TILE = 1024  # Points. The kernel divides no larger number exactly.
# The neighbouring bytes that a pass across lines moves at least, and where there is room.
MIN_RUN_BYTES, RUN_BYTES = 32, 128
_LOOPED_COST, _SOFTWARE_COST = 8, 256  # Of a pass, in copies.


class Transform(NamedTuple):
    points: int
    is_inverse: bool = False
    source: Form = Form.COMPLEX
    target: Form = Form.COMPLEX
    scale: float = 1.0


@functools.lru_cache(maxsize=256)
def factors(number: int, most: int) -> tuple[int, ...] | None:
    """The fewest factors up to `most`, as alike as they can be and the largest first; or None if there are none."""
    divisors = [x for x in range(2, min(number, most) + 1) if number % x == 0]

    @functools.cache
    def split(rest: int, count: int, largest: int) -> tuple[int, ...] | None:
        if rest <= largest:
            return (rest,)
        firsts = (x for x in divisors if x <= largest and rest % x == 0 and x**count >= rest)
        return next(((x, *tail) for x in firsts if (tail := split(rest // x, count - 1, x))), None)

    return next(filter(None, (split(number, count, most) for count in range(1, number.bit_length() + 1))), None)


def padded_length(points: int) -> int:
    """The length of Bluestein's convolution. There are few to choose from, so that many primes share a kernel."""
    return min(odd << (-(-(2 * points - 1) // odd) - 1).bit_length() for odd in (1, 3, 5))


def should_unroll(caps: Capabilities, real: DType, lines: int, points: int) -> bool:
    """Whether a call is worth kernels of its own. In software f64 those would take minutes to compile."""
    is_large = points > 1 and lines * points >= MIN_UNROLLED_POINTS
    return is_large and caps.can_compile and (real is not F64 or caps.features.float64)


class FftPlanner:
    """Adds dispatches to one plan. Sources and targets have the shape (outer, length, inner)."""

    def __init__(self, caps: Capabilities, real: DType, unrolls: bool) -> None:
        self.caps, self.real, self.unrolls, self.plan = caps, real, unrolls, KernelPlan()
        self.dtype, shared = real.complex_dtype, caps.limits.shared_memory_bytes
        looped_room = min(MAX_LOOPED_TILE, shared // (3 * self.dtype.size))  # Two tiles and the roots.
        self._room = min(shared, MAX_TILE_BYTES) // self.dtype.size if unrolls else looped_room

    def transform(self, x: Operand, out: Operand, transform: Transform) -> None:
        points, is_inverse, source, target, scale = transform
        modes = Modes(source, is_inverse, scales=scale != 1, swaps_target=is_inverse, target=target)
        constants = {"points": points} | self._number("scale", scale) | self._circle("chirp", 2 * points)
        constants |= wide("reciprocal", (1 << 63) // points)
        if factors(points, MAX_RADIX if self.unrolls else MAX_LOOPED_RADIX):
            self._passes(x, out, points, modes, constants)
        else:
            self._convolve(x, out, padded_length(points), modes, constants)

    def _convolve(self, x: Operand, out: Operand, padded: int, modes: Modes, constants: dict[str, int]) -> None:
        """With the chirp c[j] = exp(-πi j² / points), the transform of x is c times the convolution of c x and c*."""
        spectrum, chirped = self._temporary(1, padded, 1), Modes(Form.ONES, before=Factor.CHIRP, scales=True)
        self._passes(spectrum, spectrum, padded, chirped, constants | self._number("scale", 1 / padded))
        (outer, _, inner), modes = x.shape, modes._replace(before=Factor.CHIRP, after=Factor.CHIRP)
        if self.unrolls and padded <= self._longest(inner > 1):
            self._pass([x, out, spectrum], padded, padded, 1, modes, constants, convolves=True)
            return
        product = self._temporary(outer, padded, inner)
        self._passes(x, product, padded, _loading(modes)._replace(after=Factor.SPECTRUM), constants, spectrum)
        self._passes(product, out, padded, _storing(modes), constants)

    def _passes(
        self,
        x: Operand,
        out: Operand,
        points: int,
        modes: Modes,
        constants: dict[str, int],
        spectrum: Operand | None = None,
    ) -> None:
        (outer, _, inner), done = x.shape, 1
        lengths = (points,) if points <= self._longest(inner > 1) else factors(points, self._longest(True))
        assert lengths is not None
        is_roomy = out.dtype is self.dtype and out.shape[1] == points
        for later, length in zip(reversed(range(len(lengths))), lengths, strict=True):
            target = out if later == 0 or (later % 2 == 0 and is_roomy) else self._temporary(outer, points, inner)
            own = _loading(modes) if done == 1 else Modes(before=Factor.TWIDDLE)
            own = own if later else _storing(modes, own)
            self._pass([x, target, spectrum or x], points, length, done, own, constants)
            x, done = target, done * length

    def _longest(self, is_across: bool) -> int:
        """The most points of a line that a workgroup has room for."""
        room = self._room // (MIN_RUN_BYTES // self.dtype.size if is_across else 1)
        return (room - 1) * MIN_GAPPED_RADIX // (MIN_GAPPED_RADIX + 1) if self.unrolls else room

    def _pass(
        self,
        buffers: list[Operand],
        points: int,
        length: int,
        done: int,
        modes: Modes,
        constants: dict[str, int],
        convolves: bool = False,
    ) -> None:
        (outer, source_length, inner), parts = buffers[0].shape, points // length
        lines, cost = outer * parts * inner, 2 * outer * points * inner * self.dtype.size
        constants = constants | self._circle("axis", points) | {"lines": lines, "inner": inner, "parts": parts}
        constants |= {"done": done, "source_length": source_length, "target_length": buffers[1].shape[1]}
        if self.unrolls:
            tile = self._tile(Tile(factors(length, MAX_RADIX) or (), parts * inner > 1, done * inner > 1, convolves))
            spec, group_lines, block = kernels.unrolled(self.real, tile), tile.lines, tile.block
            specialization = {name.upper(): int(mode) for name, mode in modes._asdict().items()}
        else:
            spec, group_lines, block = kernels.looped(self.real), self._room // length, self.caps.block_size
            specialization, packed = {"TILE": self._room}, sum(mode << 2 * at for at, mode in enumerate(modes))
            constants |= {"line_length": length, "group_lines": group_lines, "modes": packed}
            cost *= _SOFTWARE_COST if self.real is F64 and not self.caps.features.float64 else _LOOPED_COST
        groups = -(-lines // group_lines)
        self.plan.dispatches.append(Dispatch(spec, buffers, constants, groups, block, specialization, cost))

    def _tile(self, tile: Tile) -> Tile:
        """Give a workgroup enough lines to keep it busy, and an invocation for each butterfly of the largest radix."""
        butterflies, fitting = tile.length // max(tile.radices), self._room // tile.pitch
        lines = min(-(-MIN_BLOCK // butterflies), fitting)
        if tile.loads_across:
            lines = floor_power_of_two(min(max(2 * lines - 1, RUN_BYTES // self.dtype.size), fitting))
        rounds = -(-lines * butterflies // min(MAX_BLOCK, self.caps.limits.workgroup_invocations))
        return tile._replace(lines=lines, block=-(-lines * butterflies // rounds))

    def _temporary(self, *shape: int) -> Operand:
        return Operand(self.plan.temporary(math.prod(shape) * self.dtype.size), contiguous(shape), self.dtype, True)

    def _number(self, name: str, value: float) -> dict[str, int]:
        return wide(name, encoding.encode(value, self.real))

    def _circle(self, name: str, steps: int) -> dict[str, int]:
        high, low = kernels.quarter_step(steps, self.real)
        return {f"{name}_steps": steps} | self._number(f"{name}_high", high) | self._number(f"{name}_low", low)


def _loading(modes: Modes) -> Modes:
    """Only the modes of the loads."""
    return Modes(modes.source, modes.swaps_source, modes.before)


def _storing(modes: Modes, loading: Modes = Modes()) -> Modes:  # noqa: B008 (it is a tuple)
    """The modes of the stores, with other loads."""
    return modes._replace(source=loading.source, swaps_source=loading.swaps_source, before=loading.before)

"""KernelPlan: the dispatches of one call, as data. A plan depends on layouts and the device, and on no array."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._base.dtypes import F64, DType
from .._base.layout import Layout, Shape, contiguous
from .._codegen import compiler
from .._codegen.function import ScalarFunction
from .._codegen.kernel import NARROW_STORAGE, KernelSpec, halves
from .._runtime import watchdog
from .._runtime.capabilities import Features, Limits, lacking
from .matrix_units import MatrixUnits

BLOCK_SIZE = 256
_INSTRUCTIONS_PER_BYTE = 8  # That a weak GPU runs in the time that it moves a byte.
# The bound on a batch has room for arithmetic that takes so many times as long as moving its bytes. Counting less
# than that in a dispatch's cost would only shrink a fast GPU's submits.
_HEADROOM = 16
_MAX_BUFFERS = 32  # More would make drivers slow to compile, for no gain.


@dataclass(frozen=True, eq=False)
class Capabilities:
    """What a plan may know of its device."""

    features: Features
    limits: Limits
    segment_bytes: int
    is_cpu: bool
    driver_id: int
    has_uniform_buffers: bool
    # For inputs of a dtype, the units that may be used. Ask `cache.is_available` about the kernel as well.
    matrix_units: Callable[[DType], MatrixUnits | None]
    ranks_by_ballot: Callable[[], bool] = lambda: False  # Whether radix sorts may use subgroups.
    unrolls_fft: bool = True  # Such kernels need no feature, but ask the most of a driver's compiler.

    @functools.cached_property
    def can_compile(self) -> bool:
        """Whether there is a shader compiler. Without one, a plan may name only prebuilt kernels."""
        return compiler.find() is not None

    @functools.cached_property
    def has_narrow_storage(self) -> bool:
        """Whether a kernel may need `NARROW_STORAGE`. Without a compiler it must be prebuilt, as any other."""
        return not lacking(self.features, NARROW_STORAGE)

    @property
    def shuffle_size(self) -> int:
        """The size of the full subgroups within which kernels may shuffle, or 0. The radix sort's trial covers both."""
        return self.features.subgroup_size if self.ranks_by_ballot() else 0

    @functools.cached_property
    def plain(self) -> Capabilities:
        """The same device for a plan that may use only the plain tier."""
        return replace(
            self, features=Features(), matrix_units=lambda _: None, ranks_by_ballot=lambda: False, unrolls_fft=False
        )

    @property
    def max_buffers(self) -> int:
        return min(self.limits.storage_buffers, _MAX_BUFFERS)

    @property
    def block_size(self) -> int:
        """The usual number of invocations in a workgroup."""
        return min(BLOCK_SIZE, self.limits.workgroup_invocations)

    @property
    def max_cost(self) -> int:
        """Of one dispatch. The executor cuts a dearer one between its workgroups."""
        return watchdog.dispatch_cost(self.segment_bytes)

    def is_software(self, dtype: DType) -> bool:
        """Whether it is f64 or c128 on a device that has no such arithmetic."""
        return dtype.real_dtype is F64 and not self.features.float64

    def unrolls(self, dtype: DType) -> bool:
        """The value for UNROLLED in kernels/linalg/loops.jinja."""
        return not (self.is_cpu or self.is_software(dtype))

    def slowdown(self, dtype: DType) -> int:
        """How many times as long as in 32 bits its arithmetic takes on most GPUs."""
        if dtype.real_dtype.size < 8:
            return 1
        return 8 if dtype.is_inexact and self.features.float64 else 64

    def cost_of_element(self, dtype: DType) -> int:
        """Its bytes, for a kernel that multiplies about once for each that it moves, or more if that is in software."""
        return dtype.size * (16 if self.is_software(dtype) else 1)

    def cost_of(self, functions: Sequence[ScalarFunction], element_bytes: int, elements: int) -> int:
        """Of one element, in a dispatch of up to so many: its bytes, or as many as could move while it is computed."""
        work = sum(x.instructions * self.slowdown(x.value.dtype) for f in functions for x in f.statements.values())
        arithmetic = work // _INSTRUCTIONS_PER_BYTE
        matters = arithmetic > _HEADROOM * element_bytes or arithmetic * elements > self.max_cost
        return max(arithmetic, element_bytes) if matters else element_bytes

    def spans_segments(self, operand: Operand) -> bool:
        low, high = (end * operand.dtype.size // self.segment_bytes for end in operand.layout.extent)
        return low != high and 0 not in operand.shape


class Operand(NamedTuple):
    """An input or output as a plan sees it. Slots count the inputs and then the outputs; temporaries' are negative."""

    slot: int
    layout: Layout
    dtype: DType
    is_whole: bool = False  # It is all of its memory, in order, so a kernel may write to the end of its last vector.

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def nbytes(self) -> int:
        return math.prod(self.layout.shape) * self.dtype.size

    def at(self, layout: Layout) -> Operand:
        """Other elements of the same memory."""
        return Operand(self.slot, layout, self.dtype)


class Dispatch(NamedTuple):
    """One run of a kernel. Each buffer is bound at the segment that holds its first element."""

    kernel: KernelSpec
    buffers: Sequence[Operand]
    constants: Mapping[str, int]  # The kernel's, by name.
    groups: int
    block_size: int
    specialization: Mapping[str, int] = {}
    cost: int = 0  # The bytes that it moves, or as many as could be moved in its time. Submits are bounded by this.
    first_group: int = 0

    def cut(self, caps: Capabilities) -> list[Dispatch]:
        """The same work in dispatches that are each short enough for a watchdog, as no group waits for another."""
        if self.cost <= caps.max_cost:
            return [self]
        # A grid of several rows may get more groups than it asks for, which would be the next dispatch's.
        most = min(max(self.groups * caps.max_cost // self.cost, 1), caps.limits.workgroup_count)
        count = -(-self.groups // most)
        ends = itertools.pairwise(self.groups * n // count for n in range(count + 1))
        return [self._replace(first_group=a, groups=b - a, cost=self.cost * (b - a) // self.groups) for a, b in ends]


@dataclass
class KernelPlan:
    dispatches: list[Dispatch] = field(default_factory=list)
    temporaries: list[int] = field(default_factory=list)  # Their bytes.
    # Two plans of a reduction that agree in this add their elements in the same order, and so give the same bits.
    summation_order: list[object] = field(default_factory=list)
    unrolls_fft: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether it uses no faster tier, so that no other plan could stand in for it."""
        needs = [dispatch.kernel.needs for dispatch in self.dispatches]
        return not (self.unrolls_fft or any(x.features or x.subgroup_operations for x in needs))

    def temporary(self, size: int) -> int:
        """The slot of so many bytes, which exist from the first dispatch that names them to the last."""
        self.temporaries.append(size)
        return -len(self.temporaries)

    def temporary_array(self, shape: Shape, dtype: DType, is_whole: bool = False) -> Operand:
        """A contiguous array in a new temporary."""
        return Operand(self.temporary(math.prod(shape) * dtype.size), contiguous(shape), dtype, is_whole)

    def extend(self, other: KernelPlan) -> None:
        """Append a plan that was made apart, and so names none of this one's temporaries."""
        shift = len(self.temporaries)
        for dispatch in other.dispatches:
            buffers = [x._replace(slot=x.slot - shift) if x.slot < 0 else x for x in dispatch.buffers]
            self.dispatches.append(dispatch._replace(buffers=buffers))
        self.temporaries += other.temporaries


def wide(name: str, value: int) -> dict[str, int]:
    """A 64-bit push constant, as its two words."""
    return dict(zip(halves(name), (value, value >> 32), strict=True))


def divided(lengths: Sequence[int], first_axis: int = 0) -> dict[str, int]:
    """The push constants with which the macro `coordinates` takes an index apart."""
    constants = {}
    for axis, length in enumerate(lengths[1:], start=first_axis + 1):
        constants[f"divider{axis}"], constants[f"length{axis}"] = divider(length), length
    return constants


def divider(length: int) -> int:
    """Granlund and Montgomery's multiplier, less its top bit, which `take_remainder` adds back."""
    return (((1 << (length - 1).bit_length()) - length) << 32) // length + 1


def strides_of(operand: object, strides: Sequence[int]) -> dict[str, int]:
    """The push constants that the macro `distance` reads."""
    return {f"stride{operand}_{axis}": stride for axis, stride in enumerate(strides)}


def floor_power_of_two(number: int) -> int:
    return 1 << (number.bit_length() - 1)


def ceil_power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()

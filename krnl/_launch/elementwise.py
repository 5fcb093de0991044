"""Running one generated function over views."""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._base.errors import DeviceError
from .._base.layout import Layout
from .._codegen import kernel
from .._codegen.elementwise import PREBUILT_RANKS
from .._codegen.function import ScalarFunction
from .._codegen.kernel import Kernel, KernelVariant
from .._core.view import View
from .._runtime.drivers.interface import Buffer
from .._runtime.engine import Engine
from .._runtime.stream import Pipeline
from . import segments, variants
from .pipelines import BLOCK_SIZE


@dataclass(frozen=True)
class Policy:
    """How a kernel divides its work. No choice here changes a result.

    `block_size` is the invocations in a workgroup, lowered to the device's limit. `vector_width` is the
    neighbouring elements that an invocation takes at once: by default 16 bytes of the widest operand,
    and at least 4 bytes of the output. `repeats` is how many times it does so: by default
    up to four times, where that hides arithmetic behind the loads.
    """

    block_size: int = BLOCK_SIZE
    vector_width: int | None = None
    repeats: int | None = None

    def __post_init__(self) -> None:
        allowed = {"block_size": range(1, 1025), "vector_width": (1, 2, 4, 8, 16), "repeats": range(1, 17)}
        for name, choices in allowed.items():
            value = getattr(self, name)
            if value is None and name != "block_size":
                continue
            if type(value) is not int:
                raise TypeError(f"{name} is an int, not {value!r}")
            if value not in choices:
                shown = f"from 1 to {choices[-1]}" if isinstance(choices, range) else f"one of {choices}"
                raise ValueError(f"{name} must be {shown}, not {value}")


DEFAULT_POLICY = Policy()
REMEMBERED_LAYOUTS = 64  # By each kernel. Planning a launch costs several times what making it does.


class _Piece(NamedTuple):
    variant: KernelVariant
    words: list[int]  # With each operand's start counted from its segment's.
    segments: list[int]
    first_index: int


class Launcher:
    """A function made ready for one device. It makes a pipeline for each way of walking that it meets."""

    def __init__(self, engine: Engine, name: str, function: ScalarFunction, policy: Policy, can_compile: bool) -> None:
        self.function = function
        self._name, self._policy = name, policy
        self._vector_width = kernel.vector_width(function, policy.vector_width)
        self._choose = variants.choose if can_compile else variants.choose_prebuilt
        self._pipelines: dict[KernelVariant, Pipeline] = {}
        self._sizes = [operand.dtype.size for operand in function.operands]
        self._element_bytes = sum(self._sizes)
        self._max_rank = PREBUILT_RANKS[-1]
        if not engine.driver.has_uniform_buffers:
            ranks = range(1, self._max_rank) if can_compile else PREBUILT_RANKS
            widest = (KernelVariant("tiled", 1, rank, ("column",)) for rank in ranks)
            fitting = (
                w.rank for w in widest if 4 * len(kernel.push_layout(function, w)) <= engine.limits.push_constant_bytes
            )
            self._max_rank = max(fitting, default=1)
        self._dense = KernelVariant("dense", self._vector_width)
        self._segment_lengths = [engine.pool.segment_bytes // size for size in self._sizes]
        self._pieces = functools.lru_cache(REMEMBERED_LAYOUTS)(self._plan_pieces)

    def run(self, engine: Engine, operands: Sequence[View], parameters: bytes) -> None:
        """`operands` are the inputs, which broadcast to the output, and then the output, which none overlaps."""
        out = operands[-1]
        if not out.size:
            return
        # The usual case first, with no layout arithmetic.
        buffers, words = [], [-(-out.size // self._vector_width)]
        for operand in operands:
            if not operand.is_whole or operand.size != out.size or len(blocks := operand.storage.blocks) > 1:
                return self._run_in_pieces(engine, operands, parameters)
            buffers.append(blocks[0].buffer)
            words.append(blocks[0].offset // operand.dtype.size)
        self._dispatch(engine, self._dense, words, 0, buffers, parameters, out.size)

    def kernel(self, layouts: Sequence[Layout]) -> Kernel:
        """The one that it runs on operands with these layouts, or with none on contiguous ones."""
        return kernel.elementwise(
            self._name, self.function, self._pieces(True, *layouts)[0].variant if layouts else None
        )

    def _run_in_pieces(self, engine: Engine, operands: Sequence[View], parameters: bytes) -> None:
        for piece in self._pieces(operands[-1].is_whole, *[operand.layout for operand in operands]):
            buffers, words = [], list(piece.words)
            for position, operand in enumerate(operands):
                block = operand.storage.blocks[piece.segments[position]]
                buffers.append(block.buffer)
                words[1 + position] += block.offset // operand.dtype.size
            variant = piece.variant
            self._dispatch(
                engine, variant, words, piece.first_index, buffers, parameters, words[0] * variant.vector_width
            )

    def _plan_pieces(self, is_whole: bool, *layouts: Layout) -> list[_Piece]:
        """Blocks start on a vector of any width, so where they lie makes no difference to this."""
        shape, lengths, pieces = layouts[-1].shape, self._segment_lengths, []
        for piece in segments.split(
            segments.simplify([x.broadcast_to(shape) for x in layouts]), lengths, self._max_rank
        ):
            numbers, placed = segments.within_segments(piece, lengths)
            owns_tail = is_whole and piece[-1].extent[1] == math.prod(shape) - 1
            pieces.append(_Piece(*self._choose(placed, self._vector_width, owns_tail), numbers, piece[-1].offset))
        return pieces

    def _dispatch(
        self,
        engine: Engine,
        variant: KernelVariant,
        words: list[int],
        first_index: int,
        buffers: list[Buffer],
        parameters: bytes,
        elements: int,
    ) -> None:
        words.append(engine.stream.runs_backward)
        if self.function.uses_index:
            words += [first_index & 0xFFFFFFFF, first_index >> 32]
        pipeline = self._pipelines.get(variant) or self._make_pipeline(engine, variant)
        groups = -(-words[0] // (pipeline.block_size * pipeline.repeats))
        dispatch(engine, pipeline, buffers, words, parameters, groups, elements * self._element_bytes)

    def _make_pipeline(self, engine: Engine, variant: KernelVariant) -> Pipeline:
        in_uniform = needs_uniform(engine, self._name, len(kernel.push_layout(self.function, variant)))
        source = kernel.elementwise(self._name, self.function, variant._replace(in_uniform=in_uniform))
        repeats = self._policy.repeats or self._repeats(engine, variant)
        self._pipelines[variant] = engine.pipelines.get(source, self._policy.block_size, repeats)
        return self._pipelines[variant]

    def _repeats(self, engine: Engine, variant: KernelVariant) -> int:
        """Measured on an H100. Further work items hide arithmetic behind the loads, but cost registers."""
        if variant.template not in ("dense", "tiled") or "column" in variant.reads:
            return 1
        if kernel.has_fast_path(self.function, variant):
            is_light = variant.vector_width * len(self.function.inputs) <= 4 and len(self.function.statements) <= 8
            return 4 if is_light else 2
        return 1 if engine.is_cpu or max(self._sizes) == 8 else 2


def needs_uniform(engine: Engine, name: str, words: int) -> bool:
    """Whether a launch has too many words for push constants."""
    if 4 * words > engine.limits.push_constant_bytes and not engine.driver.has_uniform_buffers:
        raise DeviceError(f"{name} has too many parameters for a stock Kompute; run `krnl build-kompute`")
    return 4 * words > engine.limits.push_constant_bytes


def dispatch(
    engine: Engine,
    pipeline: Pipeline,
    buffers: list[Buffer],
    words: Sequence[int],
    parameters: bytes,
    groups: int,
    moved_bytes: int,
) -> None:
    data = struct.pack(f"{len(words)}I", *words) + parameters
    if len(data) > engine.limits.push_constant_bytes:
        buffers.append(engine.uniform_buffer(data))
        data = bytes(4)
    engine.stream.dispatch(pipeline, tuple(buffers), data, groups, moved_bytes)

"""View: elements in a device's memory. Primitives work on these, and `krnl.Array` is their public face."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from .._base.dtypes import DType, bits_dtype, to_dtype
from .._base.layout import Layout, Shape, contiguous, merge
from .._launch.plan import Operand
from .._runtime import host_arrays
from .._runtime.blocks import Block
from .._runtime.pool import Storage
from .device import Device
from .registry import hooks

MAX_VECTOR_WIDTH = 16  # Of any kernel. Moving a view by a multiple of this keeps its alignment.


class View:
    __slots__ = ("_layout", "device", "dtype", "is_whole", "is_writeable", "shape", "size", "storage")

    def __init__(self, device: Device, storage: Storage, dtype: DType, shape: Shape) -> None:
        self.device, self.storage, self.dtype, self.shape = device, storage, dtype, shape
        self.size = math.prod(shape)
        # A whole view is all of its storage, in order. It owns the padding, so kernels may run past its end.
        self.is_whole = True
        self.is_writeable = True
        self._layout: Layout | None = None  # Most views are whole, and never need theirs.

    @property
    def layout(self) -> Layout:
        return self._layout or contiguous(self.shape)

    @property
    def is_traced(self) -> bool:
        """Whether it stands for values that do not exist yet."""
        return type(self.storage) is not Storage

    def with_layout(self, layout: Layout, dtype: DType | None = None) -> View:
        """Another view of the same memory."""
        view = View(self.device, self.storage, dtype or self.dtype, layout.shape)
        view._layout, view.is_writeable = layout, self.is_writeable
        covers_self = view.size * view.dtype.size == self.size * self.dtype.size
        view.is_whole = covers_self and self.is_whole and layout.offset == 0 and layout.is_contiguous
        return view

    def rebased(self) -> tuple[Layout, Sequence[Block]]:
        """Locate the elements by a small offset, so that views which differ only in where they lie share a plan."""
        layout, blocks = self.layout, self.storage.blocks
        shape, strides, offset = layout
        if offset < MAX_VECTOR_WIDTH or not self.size:
            return layout, blocks
        size, is_usual = self.dtype.size, len(blocks) == 1 and (not strides or min(strides) >= 0)
        low, high = (offset, offset) if is_usual else layout.extent
        start, segment_bytes = low - low % MAX_VECTOR_WIDTH, self.device._executor.caps.segment_bytes
        segment, within = divmod(start * size, segment_bytes)
        if high * size // segment_bytes != segment:
            return layout, blocks
        block = blocks[segment]
        moved = Block(block.buffer, block.offset + within, block.size - within)
        return Layout(shape, strides, offset - start), (moved,)

    def operand(self, slot: int) -> Operand:
        """What a plan may know of it."""
        return Operand(slot, contiguous(self.shape) if self.is_whole else self.rebased()[0], self.dtype, self.is_whole)

    def as_bits(self) -> View:
        """The elements as a dtype that a copy cannot change."""
        return self.with_layout(self.layout, bits_dtype(self.dtype))

    def is_same(self, other: View) -> bool:
        """Whether each element of `other` is in the place of the one that broadcasts to it from here."""
        if self.storage is not other.storage or self.dtype.size != other.dtype.size:
            return False
        if self is other or self.layout == other.layout:
            return True
        if self.layout.offset != other.layout.offset:
            return False
        try:
            own, others = merge([self.layout.broadcast_to(other.shape), other.layout])
        except ValueError:
            return False
        return own == others

    def may_overlap(self, other: View) -> bool:
        if self.storage is not other.storage:
            return False
        (low, high), (other_low, other_high) = self.layout.extent, other.layout.extent
        size, other_size = self.dtype.size, other.dtype.size
        return low * size < (other_high + 1) * other_size and other_low * other_size < (high + 1) * size


def check_writeable(out: View) -> None:
    if not out.is_writeable:
        raise ValueError(
            "this array cannot be written to: it is a broadcast view, a view of windows or a diagonal, "
            "a sparse pattern, or a traced function's argument that is on the host; copy it first"
        )


def upload(device: Device, source: npt.NDArray[Any]) -> View:
    """A copy of a NumPy array, in real memory even while a function is traced."""
    dtype = to_dtype(source.dtype)
    with device._engine as engine:
        view = View(device, engine.pool.allocate(source.size * dtype.size), dtype, source.shape)
        engine.staging.upload(source, view.storage)
    return view


def download(view: View, meanwhile: Callable[[], object] | None = None) -> npt.NDArray[Any]:
    """A NumPy copy, for which this waits. `meanwhile` is as for `Staging.download`."""
    target = host_arrays.empty(view.shape, view.dtype.numpy)
    if not view.layout.is_contiguous:
        view = hooks.copy_now(view)
    with view.device._engine as engine:
        start = view.layout.offset * view.dtype.size
        engine.staging.download(view.storage, start, target.reshape(-1).view(np.uint8), meanwhile)
    return target

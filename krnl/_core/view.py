"""View: elements in a device's memory. Ops work on these, and `krnl.Array` is their public face."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy.typing as npt

from .._base.dtypes import DType, to_dtype, unsigned_dtype
from .._base.layout import Layout, Shape, contiguous, merge
from .._base.tracing import active
from .._runtime.pool import Storage
from .device import Device

_MAX_VECTOR_WIDTH = 16  # Of any kernel's vector. Moving a view by a multiple of this keeps its alignment.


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

    def with_layout(self, layout: Layout, dtype: DType | None = None) -> View:
        """Another view of the same memory."""
        view = View(self.device, self.storage, dtype or self.dtype, layout.shape)
        view._layout, view.is_writeable = layout, self.is_writeable
        covers_self = view.size * view.dtype.size == self.size * self.dtype.size
        view.is_whole = self.is_whole and covers_self and layout.offset == 0 and layout.is_contiguous
        return view

    def rebased(self) -> View:
        """The same elements with a small offset, so that views which differ only in where they lie share a plan."""
        if self._layout is None or self._layout.offset < _MAX_VECTOR_WIDTH or not self.size:
            return self
        shape, strides, offset = self._layout
        (low, high), size = self._layout.extent, self.dtype.size
        start = low - low % _MAX_VECTOR_WIDTH
        segment, within = divmod(start * size, segment_bytes := self.device._engine.pool.segment_bytes)
        if high * size // segment_bytes != segment:
            return self
        view = View(self.device, self.storage.part(segment, within), self.dtype, shape)
        view._layout, view.is_whole = Layout(shape, strides, offset - start), False
        return view

    def as_bits(self) -> View:
        """The elements as unsigned integers, which a copy cannot change."""
        return self.with_layout(self.layout, unsigned_dtype(self.dtype))

    def is_same(self, other: View) -> bool:
        """Whether each element of `other` is in the place of the one that broadcasts to it from here."""
        if self.storage is not other.storage or self.dtype.size != other.dtype.size:
            return False
        own, others = merge([self.layout.broadcast_to(other.shape), other.layout])
        return own == others

    def may_overlap(self, other: View) -> bool:
        if self.storage is not other.storage:
            return False
        (low, high), (other_low, other_high) = self.layout.extent, other.layout.extent
        size, other_size = self.dtype.size, other.dtype.size
        return low * size < (other_high + 1) * other_size and other_low * other_size < (high + 1) * size


def empty_view(device: Device, shape: Shape, dtype: DType) -> View:
    trace = active.get()
    return trace.empty(shape, dtype) if trace else allocate(device, shape, dtype)


def allocate(device: Device, shape: Shape, dtype: DType) -> View:
    """Real memory, even while a function is traced."""
    with device._engine as engine:
        return View(device, engine.pool.allocate(math.prod(shape) * dtype.size), dtype, shape)


def upload(device: Device, source: npt.NDArray[Any]) -> View:
    view = allocate(device, source.shape, to_dtype(source.dtype))
    with device._engine as engine:
        engine.staging.upload(source, view.storage)
    return view


def unfused(name: str, run: Callable[..., View], inputs: Sequence[View], shape: Shape, dtype: DType) -> View:
    """`run(*inputs)`, which gives a new, whole view. In a traced function, that happens at each of its calls."""
    trace = active.get()
    return trace.later(name, run, inputs, shape, dtype) if trace else run(*inputs)

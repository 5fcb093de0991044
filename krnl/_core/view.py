"""View: elements in a device's memory. Primitives work on these, and `krnl.Array` is their public face."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import numpy.typing as npt

from .._base.cache import BoundedCache
from .._base.dtypes import DType, bits_dtype, to_dtype
from .._base.layout import Layout, Shape, contiguous, is_basic, merge
from .._launch.plan import Operand
from .._runtime import host_arrays
from .._runtime.captures import OPEN
from .._runtime.pool import Address, Storage
from .._runtime.staging import Advance
from .registry import hooks

if TYPE_CHECKING:
    from .device import Device

MAX_VECTOR_WIDTH = 16  # Of any kernel. Moving a view by a multiple of this keeps its alignment.
_REMEMBERED_PARTS = 2048
_NO_LENGTH = 3**39  # Of any axis. So only slices that are alike on every axis are alike on one of this length.

_new, _address_of = object.__new__, operator.attrgetter("address")


class Part(NamedTuple):
    """Some elements of an array, whichever memory that has. Working these out is slow, so they are remembered."""

    layout: Layout
    dtype: DType
    size: int
    is_whole: bool
    form: tuple[DType, Any]
    start: int  # In bytes.


class View:
    """Besides what its user knows of it, a view has three things ready for a call.

    Its `form` is all that a plan depends on: its dtype, and its shape if it is whole, or else its layout from its
    `address` on. So views that differ only in where they lie share a plan. Views with one `name` are the same elements.
    """

    __slots__ = (
        "_layout", "address", "device", "dtype", "form", "is_whole", "is_writeable", "name", "shape", "size", "storage"
    )  # fmt: skip

    def __init__(self, device: Device, storage: Storage, dtype: DType, shape: Shape) -> None:
        self.device, self.storage = device, storage
        self.dtype, self.shape, self.size = dtype, shape, math.prod(shape)
        # A whole view is all of its storage, in order. It owns the padding, so kernels may run past its end.
        self.is_whole = self.is_writeable = True
        self._layout: Layout | None = None  # Most views are whole, and never need theirs.
        self.address: Address = storage.address
        self.form: tuple[DType, Any] = dtype, shape
        self.name: Hashable = storage.lease

    @property
    def layout(self) -> Layout:
        return self._layout or contiguous(self.shape)

    @property
    def place(self) -> Hashable:
        """Its form, and where it lies in its storage."""
        return self.form if self.is_whole else (self.dtype, self._layout)

    @property
    def part(self) -> Part:
        return _part(self.layout, self.dtype, self._whole_bytes)

    @property
    def _whole_bytes(self) -> int | None:
        return self.size * self.dtype.size if self.is_whole else None

    @property
    def is_traced(self) -> bool:
        """Whether it stands for values that do not exist yet."""
        return type(self.storage) is not Storage

    def with_layout(self, layout: Layout, dtype: DType | None = None) -> View:
        """Another view of the same memory."""
        return self.with_part(_part(layout, dtype or self.dtype, self._whole_bytes))

    def within(self, layout: Layout) -> View:
        """Another view of the same memory, by a layout whose offset counts from this one's first element."""
        return self.with_layout(layout.shifted(self.layout.offset))

    def indexed(self, key: Any) -> View | None:
        """The view that NumPy's basic indexing gives, or None if the key may hold an array."""
        name: list[Hashable] = [self.form if self.is_whole else (self.dtype, self._layout)]
        for item in key if type(key) is tuple else (key,):
            if type(item) is slice:
                name.append(item.indices(_NO_LENGTH))
            elif type(item) is int or item is None or item is ...:
                name.append(item)
            else:
                return self.with_layout(self.layout.index(key)) if is_basic(key) else None
        if (part := _indexed.find(frozen := tuple(name))) is None:
            _indexed.put(frozen, part := _part.__wrapped__(self.layout.index(key), self.dtype, self._whole_bytes))
        return self.with_part(part)

    def with_part(self, part: Part) -> View:
        view, storage = _new(View), self.storage
        view._layout, view.dtype, view.size, view.is_whole, view.form, start = part
        view.device, view.storage, view.shape, view.is_writeable = self.device, storage, part[0][0], self.is_writeable
        if view.is_whole:
            view.address = self.address
            view.name = self.name if view.dtype is self.dtype else (storage.lease, view.dtype)
            return view
        if type(address := storage.address) is int:
            view.address = address + start
        elif address and (within := _within_segment(part, self.device._executor.caps.segment_bytes)):
            view.address = address[within[0]] + within[1]  # type: ignore[index]
        else:
            view.address, view.form = address, (view.dtype, part.layout)
        view.name = storage.lease, view.form, start
        return view

    def operand(self, slot: int) -> Operand:
        """What a plan may know of it."""
        return Operand(slot, contiguous(self.shape) if self.is_whole else self.form[1], self.dtype, self.is_whole)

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


_indexed = BoundedCache(_REMEMBERED_PARTS)


@functools.lru_cache(maxsize=_REMEMBERED_PARTS)
def _part(layout: Layout, dtype: DType, whole_bytes: int | None) -> Part:
    """`whole_bytes` are those of the view that it is taken from, if that is whole."""
    shape, strides, offset = layout
    size = math.prod(shape)
    if size * dtype.size == whole_bytes and offset == 0 and layout.is_contiguous:
        return Part(layout, dtype, size, True, (dtype, shape), 0)
    if offset < MAX_VECTOR_WIDTH or not size:
        return Part(layout, dtype, size, False, (dtype, layout), 0)
    start = (layout.extent[0] if strides and min(strides) < 0 else offset) & -MAX_VECTOR_WIDTH
    return Part(layout, dtype, size, False, (dtype, Layout(shape, strides, offset - start)), start * dtype.size)


def _within_segment(part: Part, segment_bytes: int) -> tuple[int, int] | None:
    """The segment that holds all of a part, and its start there; or None if there is none."""
    segment, start = divmod(part.start, segment_bytes)
    last = part.layout.extent[1] * part.dtype.size
    return (segment, start) if part.size and last // segment_bytes == segment else None


def addresses_of(views: list[View]) -> list[Address]:
    """Where views lie, for a command. So a capture learns what its graph must keep, and a traced view raises."""
    addresses = list(map(_address_of, views))
    if OPEN or None in addresses:
        for view in views:
            view.storage.blocks  # noqa: B018
    return addresses


def check_writeable(out: View) -> None:
    if not out.is_writeable:
        raise ValueError(
            "this array cannot be written to: it is a broadcast view, a view of windows or a diagonal, "
            "a sparse pattern, or a traced function's argument that is on the host; copy it first"
        )


def upload(device: Device, source: npt.NDArray[Any], advance: Advance | None = None) -> View:
    """A copy of a NumPy array, in real memory even while a function is traced."""
    dtype = to_dtype(source.dtype)
    with device._engine as engine:
        view = View(device, engine.pool.allocate(source.size * dtype.size), dtype, source.shape)
        engine.staging.upload(source, view.storage, advance)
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

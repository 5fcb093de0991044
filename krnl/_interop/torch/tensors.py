"""Tensors over krnl's memory.

A tensor of the device is a plain `torch.Tensor`. Its storage has an address that nothing reads, and carries the Array
that holds the bytes. So PyTorch itself keeps track of views, strides and aliases.
"""

from __future__ import annotations

import torch

from ..._base.layout import Layout
from ..._core.array import Array, wrap
from ..._core.device import Device, default_device
from ..._core.view import View, download, upload
from ..._runtime.pool import Storage
from . import orders, private
from .addresses import new_tensor
from .dtypes import TO_TORCH, from_torch

NAME = "krnl"
_point_at = private.cpu_kernel(torch.ops.aten.set_.source_Storage_storage_offset)


class _State:
    device: Device | None = None


state = _State()


def device() -> Device:
    """The one Device of all tensors, which is krnl's default when the first of them is made."""
    if state.device is None or state.device._engine.failure is not None:
        state.device = default_device()
    return state.device


def to_array(tensor: torch.Tensor) -> Array:
    """Return an Array that shares the memory of a tensor on the krnl device. Autograd does not see what is done to it.

    Args:
        tensor: A tensor on the device, with any strides.

    Example:
        >>> tensor = torch.zeros(3, device="krnl")
        >>> krnl.torch.to_array(tensor)[1] = 5
        >>> tensor.tolist()
        [0.0, 5.0, 0.0]
    """
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"to_array takes a torch.Tensor, not a {type(tensor).__name__}")
    if tensor.device.type != NAME:
        raise ValueError(f'the tensor is on {tensor.device}; move it with .to("krnl"), or copy it with krnl.asarray')
    view = array_of(tensor.resolve_neg())._view
    view = view.with_layout(view.layout)
    view.is_writeable &= not (view.size and view.layout.may_repeat_elements)
    return wrap(view)


def to_tensor(array: Array) -> torch.Tensor:
    """Return a tensor on the krnl device that shares an Array's memory.

    Args:
        array: An Array with no negative stride, on the Device that holds the tensors.

    Example:
        >>> array = krnl.zeros(2, "f32")
        >>> _ = krnl.torch.to_tensor(array).add_(3)
        >>> array.tolist()
        [3.0, 3.0]
    """
    if not isinstance(array, Array):
        raise TypeError(f"to_tensor takes a krnl.Array, not a {type(array).__name__}")
    view = array._view
    if view.is_traced:
        raise TypeError("a traced Array has no memory for a tensor to share")
    if view.dtype not in TO_TORCH:
        raise NotImplementedError(f"the krnl device has no tensors of {array.dtype}; take .real and .imag")
    if view.device is not device():
        raise ValueError(f"tensors are on {device()!r}; move the Array there with to_device")
    shape, strides, offset = view.layout
    if any(stride < 0 and length > 1 for length, stride in zip(shape, strides, strict=True)):
        raise ValueError("a tensor cannot have negative strides; copy the Array first")
    return tensor_of(wrap(view.with_layout(Layout(shape, tuple(map(abs, strides)), offset))))


def array_of(tensor: torch.Tensor) -> Array:
    """`to_array` with no checks. It raises AttributeError for a tensor of another device."""
    storage = tensor.untyped_storage()
    array: Array = storage.array
    if tensor.dtype is storage.whole_dtype and tensor.shape == array._view.shape and tensor.is_contiguous():
        return array
    shape = tuple(tensor.shape)
    layout = Layout(shape, tensor.stride(), 0 if 0 in shape else tensor.storage_offset())
    return wrap(array._view.with_layout(layout, from_torch(tensor.dtype)))


def tensor_of(array: Array, layout: Layout | None = None) -> torch.Tensor:
    """A tensor with a new storage over the array's memory, and with the array's layout unless another is given."""
    view = array._view
    shape = view.shape if view.is_whole or not view.size else (view.layout.extent[1] + 1,)
    tensor = new_tensor(view.dtype, shape)
    storage = tensor.untyped_storage()
    storage.array, storage.whole_dtype = array, tensor.dtype if view.is_whole else None
    if layout or not view.is_whole:
        shape, strides, offset = layout or view.layout
        _point_at(tensor, storage, offset, shape, strides)
    return tensor


def result_tensor(array: Array, taken: set[Storage], order: list[int] | None = None) -> torch.Tensor:
    """A tensor with memory of its own, which is then `taken` too. The array's axes are in the memory `order`."""
    if not array._view.is_whole or array._view.storage in taken:
        array = array.copy()
    taken.add(array._view.storage)
    return tensor_of(array, array._view.layout.axes(orders.inverse(order)) if order else None)


def wrong_device(tensor: torch.Tensor) -> RuntimeError:
    return RuntimeError(f"Expected all tensors to be on the same device, but found {NAME}:0 and {tensor.device}")


def as_bytes(storage: torch.UntypedStorage) -> torch.Tensor:
    """A tensor of a storage's bytes, on any device."""
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)


def uploaded(tensor: torch.Tensor) -> Array:
    """A contiguous copy of a tensor of another device."""
    dtype, host = from_torch(tensor.dtype), tensor.detach().cpu().resolve_neg()
    elements = host.view(torch.int16).numpy().view(dtype.numpy) if host.dtype is torch.bfloat16 else host.numpy()
    return wrap(upload(device(), elements))


def downloaded(view: View) -> torch.Tensor:
    """A contiguous copy on the CPU."""
    elements, dtype = download(view), TO_TORCH[view.dtype]
    return (
        torch.from_numpy(elements.view("int16")).view(dtype) if dtype is torch.bfloat16 else torch.from_numpy(elements)
    )

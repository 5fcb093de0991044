"""The kernels that allocate, alias, resize and copy tensors. PyTorch builds its views and factories on these."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ..._base.layout import Layout
from ..._core.array import Array, wrap
from ..._core.registry import ops
from ..._core.view import download
from ..._primitives.copy import assign, copy
from ..._primitives.fill import fill
from . import private, schemas
from .aten.operands import fitting
from .dtypes import from_torch
from .shortcuts import with_shortcuts
from .tensors import NAME, array_of, as_bytes, device, downloaded, tensor_of, uploaded, wrong_device

# These change only a tensor's sizes, strides or storage, as the CPU's kernels do for any device.
_AS_ON_THE_CPU = (
    "as_strided view _reshape_alias unfold is_set_to set_.source_Storage set_.source_Storage_storage_offset "
    "set_.source_Tensor"
)
# PyTorch makes these of several ops, which one shortcut spans.
_FACTORIES = "zeros ones full zeros_like ones_like full_like empty_like scalar_tensor"


def kernels() -> dict[str, Callable[..., Any]]:
    borrowed = {name: private.cpu_kernel(schemas.named(name)) for name in _AS_ON_THE_CPU.split()}
    repeatable: dict[str, Callable[..., Any]] = {
        **{name: private.cpu_kernel(schemas.named(name)) for name in _FACTORIES.split()},
        "empty.memory_format": _empty,
        "empty_strided": _empty_strided,
        "_copy_from": _copy_from,
        "_to_copy": _to_copy,
        "clone": _to_copy,
        "fill_.Scalar": _fill,
        "fill_.Tensor": _fill_with_tensor,
        "zero_": lambda tensor: _fill(tensor, 0),
    }
    return {
        **borrowed,
        **{name: with_shortcuts(kernel) for name, kernel in repeatable.items()},
        "set_": lambda tensor: tensor.set_(_empty([0]).untyped_storage()),
        "resize_": _resize,
        "_local_scalar_dense": _item,
        "_assert_async": _assert,
        "_assert_async.msg": _assert,
        "record_stream": lambda tensor, stream: None,
    }


def restore(storage: torch.UntypedStorage, location: str) -> torch.UntypedStorage | None:
    """Move a storage that `torch.load` has read, if it belongs on the device."""
    return as_bytes(storage).to(location).untyped_storage() if location.partition(":")[0] == NAME else None


def writable(tensor: torch.Tensor) -> Array:
    if tensor.device.type != NAME:
        raise wrong_device(tensor)
    array = array_of(tensor)
    if not array._view.is_whole and array.size and array._view.layout.unbroadcast().shape != array.shape:
        raise RuntimeError("more than one element of the written-to tensor refers to a single memory location")
    return array


def _allocated(
    shape: Sequence[int], dtype: Any = None, layout: Any = None, pin_memory: Any = None, **rest: Any
) -> Array:
    if (place := rest.get("device")) is not None and place.index:
        raise RuntimeError(f"there is no device {place}: choose the GPU of {NAME}:0 with KRNL_DEVICE")
    if pin_memory or layout not in (None, torch.strided):
        raise RuntimeError(f"tensors on {NAME} are strided, and cannot be pinned")
    if min(shape, default=0) < 0:
        raise RuntimeError(f"Trying to create tensor with negative dimension: {shape}")
    return ops.empty(tuple(shape), from_torch(dtype), device())


def _empty(size: Sequence[int], *, memory_format: Any = None, **options: Any) -> torch.Tensor:
    if memory_format in (None, torch.contiguous_format):
        return tensor_of(_allocated(size, **options))
    return _empty_strided(size, torch.empty(size, device="meta", memory_format=memory_format).stride(), **options)


def _empty_strided(size: Sequence[int], stride: Sequence[int], **options: Any) -> torch.Tensor:
    layout = Layout(tuple(size), tuple(stride))
    return tensor_of(_allocated(size if layout.is_contiguous else [layout.extent[1] + 1], **options), layout)


def _resize(tensor: torch.Tensor, size: Sequence[int], *, memory_format: Any = None) -> torch.Tensor:
    if tuple(size) == tensor.shape and memory_format is None:
        return tensor
    storage, offset = tensor.untyped_storage(), tensor.storage_offset()
    if math.prod(size) and (count := offset + math.prod(size)) * tensor.itemsize > storage.nbytes():
        old, storage = storage, _empty(size if not offset else [count], dtype=tensor.dtype).untyped_storage()
        if old.nbytes():
            as_bytes(storage)[: old.nbytes()] = as_bytes(old)
    strides = torch.empty(size, device="meta", memory_format=memory_format).stride()
    return tensor.set_(storage, offset, size, strides)


def _copy_from(source: torch.Tensor, target: torch.Tensor, non_blocking: bool = False) -> torch.Tensor:
    if source.shape != target.shape:
        source.expand(target.shape)  # For its error.
    if not target.numel():
        return target
    values = array_of(source) if source.device.type == NAME else uploaded(source)
    if source.device.type == NAME and source.is_neg():
        values = -values
    if target.device.type != NAME:
        return target.copy_(downloaded(values._view))
    assign(writable(target)._view, (-values if target.is_neg() else values)._view)
    return target


def _to_copy(
    tensor: torch.Tensor, *, dtype: Any = None, device: Any = None, non_blocking: bool = False, **options: Any
) -> torch.Tensor:
    """As PyTorch's own, which would ask for pinned memory if `non_blocking`."""
    order, place = options.get("memory_format"), device or tensor.device
    is_in_order = tensor.is_contiguous() if order in (None, torch.preserve_format) else order is torch.contiguous_format
    if is_in_order and place.type == NAME and not (place.index or tensor.is_neg() or options.get("pin_memory")):
        if tensor.device.type == NAME:
            return tensor_of(wrap(copy(array_of(tensor)._view, from_torch(dtype or tensor.dtype))))
        if dtype in (None, tensor.dtype):
            return tensor_of(uploaded(tensor))
    return torch.empty_like(tensor, dtype=dtype, device=device, **options).copy_(tensor)


def _item(tensor: torch.Tensor) -> Any:
    value = download(array_of(tensor)._view).item()
    return float(value) if tensor.is_floating_point() else value


def _assert(condition: torch.Tensor, message: str = "Expected a tensor with one value that is not zero") -> None:
    if not condition:
        raise RuntimeError(message)


def _fill(tensor: torch.Tensor, value: Any) -> torch.Tensor:
    view = array_of(tensor)._view
    fill(view if view.is_whole else view.with_layout(view.layout.unbroadcast()), fitting(value, view.dtype))
    return tensor


def _fill_with_tensor(tensor: torch.Tensor, value: Any) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        return _fill(tensor, value)
    if value.ndim:
        raise RuntimeError(f"fill_ only supports 0-dimension value tensor but got tensor with {value.ndim} dimensions")
    return tensor.copy_(value)

"""Every use of PyTorch's private interface. Look here first when a new version breaks the device."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch._decomp import decomposition_table
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

Overload: TypeAlias = Any  # Such as `torch.ops.aten.add.Tensor`.

decompositions: dict[Overload, Callable[..., Any]] = decomposition_table
storage_at = torch._C._construct_storage_from_data_pointer  # Of an address, a device and a size in bytes.
tensor_without_memory = torch._C._acc.create_empty_tensor  # Of a shape and a dtype.


def claim_backend(name: str, module: object) -> None:
    """Take PyTorch's one slot for a device of another library."""
    if (owner := torch._C._get_privateuse1_backend_name()) != "privateuseone":
        raise ImportError(f"PyTorch has room for one added device, and {owner!r} has taken it")
    _setup_privateuseone_for_python_backend(name, module)


def adapt_storages(device_type: str, as_bytes: Callable[[Any], torch.Tensor]) -> None:
    """Replace, for one device, the methods that `deepcopy` and `pickle` call, which need an allocator in C++."""

    def read(storage: Any, *arguments: Any) -> Any:
        return storage.copy_(torch.UntypedStorage(storage.nbytes())._set_from_file(*arguments))

    def replace(name: str, ours: Callable[..., Any]) -> None:
        theirs = getattr(torch.UntypedStorage, name)

        def method(storage: Any, *arguments: Any) -> Any:
            return (ours if storage.device.type == device_type else theirs)(storage, *arguments)

        setattr(torch.UntypedStorage, name, method)

    replace("clone", lambda storage: as_bytes(storage).clone().untyped_storage())
    replace("_write_file", lambda storage, *arguments: storage.cpu()._write_file(*arguments))
    replace("_set_from_file", read)


def cpu_kernel(op: Overload) -> Callable[..., Any]:
    """The CPU's kernel, to call with tensors of any device. It must be one that touches no element."""
    return functools.partial(op._handle.redispatch_boxed, torch._C.DispatchKeySet(torch._C.DispatchKey.CPU))


def schema(op: Overload) -> Any:
    return op._schema


def is_composite(op: Overload) -> bool:
    """Whether PyTorch splits it into other ops before autograd, so that a kernel for it would lose the gradient."""
    name = op.name()
    return not torch._C._dispatch_has_kernel(name) or torch._C._dispatch_has_kernel_for_dispatch_key(
        name, torch._C.DispatchKey.CompositeImplicitAutograd
    )


def plain_attention(*arguments: Any, **keywords: Any) -> torch.Tensor:
    """PyTorch's attention that stores all scores."""
    return torch.ops.aten._scaled_dot_product_attention_math(*arguments, **keywords)[0]

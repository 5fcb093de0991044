"""Every use of PyTorch's private interface. Look here first when a new version breaks the device."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from importlib.metadata import EntryPoint
from typing import Any, TypeAlias

import torch
from torch._decomp import _core_aten_decompositions_post_autograd, decomposition_table
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.backends.registry import _BACKENDS
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend
from torch.utils.checkpoint import CheckpointPolicy

Overload: TypeAlias = Any  # Such as `torch.ops.aten.add.Tensor`.

decompositions: dict[Overload, Callable[..., Any]] = decomposition_table
core_decompositions = _core_aten_decompositions_post_autograd  # Gives those that lead to core ATen.
from_dlpack = torch._C._from_dlpack  # Of a capsule.


def claim_backend(name: str, module: object) -> None:
    """Take PyTorch's one slot for a device of another library."""
    if (owner := torch._C._get_privateuse1_backend_name()) != "privateuseone":
        raise ImportError(f"PyTorch has room for one added device, and {owner!r} has taken it")
    _setup_privateuseone_for_python_backend(name, module)


def adapt_storages(device_type: str, as_bytes: Callable[[Any], torch.Tensor]) -> None:
    """Replace, for one device, the methods that need an allocator in C++, such as those of `deepcopy` and `pickle`."""
    construct = torch.UntypedStorage.__new__

    def new(kind: type, *arguments: Any, device: Any = None, **keywords: Any) -> Any:
        if device is None or torch.device(device).type != device_type:
            return construct(kind, *arguments, **keywords, **({} if device is None else {"device": device}))
        if arguments and not isinstance(arguments[0], int):
            return as_bytes(construct(kind, *arguments, **keywords)).to(device).untyped_storage()
        return torch.empty(arguments or 0, dtype=torch.uint8, device=device).untyped_storage()

    def read(storage: Any, *arguments: Any) -> Any:
        return storage.copy_(torch.UntypedStorage(storage.nbytes())._set_from_file(*arguments))

    def replace(name: str, ours: Callable[..., Any]) -> None:
        theirs = getattr(torch.UntypedStorage, name)

        def method(storage: Any, *arguments: Any) -> Any:
            return (ours if storage.device.type == device_type else theirs)(storage, *arguments)

        setattr(torch.UntypedStorage, name, method)

    torch.UntypedStorage.__new__ = staticmethod(untraced(new))
    replace("clone", lambda storage: as_bytes(storage).clone().untyped_storage())
    replace("new", lambda storage: new(torch.UntypedStorage, device=storage.device))
    replace("_write_file", lambda storage, *arguments: storage.cpu()._write_file(*arguments))
    replace("_set_from_file", read)


def adapt_accelerator(synchronize: Callable[[Any], None], allocated_bytes: Callable[..., int]) -> None:
    """Answer the functions of `torch.accelerator` that need a guard or an allocator in C++."""
    torch._C._accelerator_synchronizeDevice = synchronize
    torch.accelerator.empty_cache = lambda: None  # The pool frees idle memory when it needs room.
    torch.accelerator.memory_allocated = allocated_bytes


def cpu_kernel(op: Overload) -> Callable[..., Any]:
    """The CPU's kernel, to call with tensors of any device. It must be one that touches no element."""
    return functools.partial(op._handle.redispatch_boxed, torch._C.DispatchKeySet(torch._C.DispatchKey.CPU))


def untraced(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Keep Dynamo out of a kernel and all that it calls, which it would enter at a graph break. This costs no time."""
    if hasattr(kernel, "__code__"):
        strategy = FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP)
        torch._C._dynamo.eval_frame.set_code_exec_strategy(kernel.__code__, strategy)
    return kernel


def offer_compiler(name: str, target: str) -> None:
    """Add a backend as its entry point does, for a krnl that is not installed. Registering both would be an error."""
    _BACKENDS.setdefault(name, EntryPoint(name, target, "torch_dynamo_backends"))


def compile_both_ways(module: Any, inputs: Sequence[Any], compiler: Callable[..., Any], rules: dict[Any, Any]) -> Any:
    """Give `compiler` the forward and backward graphs, as pure ATen. What it returns takes a list of arguments."""

    def boxed(*arguments: Any) -> Any:
        function = compiler(*arguments)
        function._boxed_call = True
        return function

    def partition(joint: Any, *arguments: Any, **keywords: Any) -> Any:
        # A checkpoint would draw these again, which PyTorch can do only for the devices that it knows.
        for node in joint.graph.nodes:
            if "recompute" in node.meta and torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
                for each in (node, *(x for x in node.users if x.target is operator.getitem)):
                    each.meta["recompute"] = CheckpointPolicy.MUST_SAVE
        return min_cut_rematerialization_partition(joint, *arguments, **keywords)

    return aot_autograd(fw_compiler=boxed, decompositions=rules, partition_fn=partition)(module, inputs)


def example_size(size: Any) -> int | None:
    """What a symbolic size was when it was traced, with no guard on that. One that depends on data has none."""
    return size if isinstance(size, int) else size.node.hint


def is_overload(target: object) -> bool:
    return isinstance(target, torch._ops.OpOverload)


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

"""Ops with no kernel of their own: `out=` forms, PyTorch's decompositions and, if asked for, the CPU."""

from __future__ import annotations

import functools
import os
import threading
import warnings
from collections.abc import Callable
from typing import Any

import torch

from . import eager, private, schemas
from .aten.table import TABLE
from .private import Overload
from .shortcuts import Kernel, with_shortcuts
from .tensors import NAME

_MAX_NESTING = 8  # Some decompositions lead back to their own op, and never end.
_nesting = threading.local()
_warned: set[Overload] = set()


def run(op: Overload, *arguments: Any, **keywords: Any) -> Any:
    """What PyTorch calls for any op that has no kernel on the device."""
    depths = vars(_nesting)
    depth = depths.get(op, 0)
    if (kernel := kernel_for(op)) is None or depth > _MAX_NESTING:
        return _on_the_cpu(op, arguments, keywords)
    depths[op] = depth + 1
    try:
        return kernel(*arguments, **keywords)
    finally:
        depths[op] = depth


@functools.cache
def kernel_for(op: Overload) -> Kernel | None:
    if entry := TABLE.get(schemas.name_of(op)):
        return eager.functional(op, entry)
    is_out = bool(schemas.out_names(op))
    pure = schemas.functional_form(op) if is_out or schemas.is_in_place(op) else None
    if pure and (kernel := kernel_for(pure)):
        return functools.partial(_into_out, op, pure, kernel) if is_out else functools.partial(_into_first, kernel)
    if (decomposition := private.decompositions.get(op)) is None:
        return None
    if private.schema(op).is_mutable or op.is_view:
        return decomposition
    return with_shortcuts(functools.partial(_unaliased, decomposition))


def _unaliased(decomposition: Kernel, *arguments: Any, **keywords: Any) -> Any:
    """A decomposition may return its input, where the op may not."""
    inputs = [x.untyped_storage() for x in arguments if isinstance(x, torch.Tensor)]
    result = decomposition(*arguments, **keywords)
    return _mapped(lambda x: x.clone() if any(x.untyped_storage() is each for each in inputs) else x, result)


def _into_first(kernel: Kernel, target: torch.Tensor, *arguments: Any, **keywords: Any) -> torch.Tensor:
    return _written(target, kernel(target, *arguments, **keywords))


def _into_out(op: Overload, pure: Overload, kernel: Kernel, *arguments: Any, **keywords: Any) -> Any:
    outs = [keywords.pop(name) for name in schemas.out_names(op)]
    names = {x.name for x in private.schema(pure).arguments if x.kwarg_only}
    if "dtype" in names and keywords.get("dtype") is None:
        keywords["dtype"] = outs[0].dtype
    if "device" in names:
        keywords["device"] = outs[0].device
    results = kernel(*arguments, **keywords)
    for out, result in zip(outs, [results] if len(outs) == 1 else results, strict=True):
        _written(out.resize_(result.shape), result)
    return outs[0] if len(outs) == 1 else tuple(outs)


def _written(target: torch.Tensor, result: torch.Tensor) -> torch.Tensor:
    if target.device != result.device:
        raise RuntimeError(f"Expected out tensor to have device {result.device}, but got {target.device} instead")
    if not torch.can_cast(result.dtype, target.dtype):
        raise RuntimeError(f"result type {result.dtype} can't be cast to the desired output type {target.dtype}")
    return target.copy_(result)


def _on_the_cpu(op: Overload, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    missing = f"{op.name()} is not implemented on the {NAME} device"
    if op.is_view:
        raise NotImplementedError(missing)
    if os.environ.get("KRNL_TORCH_FALLBACK") != "1":
        raise NotImplementedError(f"{missing}; set KRNL_TORCH_FALLBACK=1 to run such ops on the CPU")
    if op not in _warned:
        _warned.add(op)
        warnings.warn(f"{missing}, and runs on the CPU", stacklevel=2)

    declared = private.schema(op).arguments
    given = dict(zip((x.name for x in declared), arguments, strict=False)) | keywords
    copies = {name: _mapped(torch.Tensor.cpu, value) for name, value in given.items()}
    if "device" in copies:
        copies["device"] = torch.device("cpu")
    values = list(copies.values())
    result = op(*values[: len(arguments)], **{name: copies[name] for name in keywords})

    originals = {}
    for name in (x.name for x in declared if x.is_write and given.get(x.name) is not None):
        many = isinstance(given[name], list)
        for original, copy in zip(given[name], copies[name], strict=True) if many else [(given[name], copies[name])]:
            originals[id(copy)] = original.resize_(copy.shape).copy_(copy)
    return _mapped(lambda x: originals[id(x)] if id(x) in originals else x.to(NAME), result)


def _mapped(function: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = [_mapped(function, x) for x in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value) if isinstance(value, torch.Tensor) else value

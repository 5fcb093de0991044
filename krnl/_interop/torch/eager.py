"""Kernels for PyTorch's dispatcher, made of the table's entries: tensors go in as Arrays, and Arrays come out."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.linalg import LinAlgError
from torch import Tensor

from ..._base.errors import OutOfMemoryError
from ..._base.layout import broadcast_shapes
from ..._core.array import Array, wrap
from ..._core.registry import ops
from ..._primitives.copy import assign
from ..._runtime.pool import Storage
from . import orders, private, schemas
from .aten.norms import batch_norm, batch_norm_in_evaluation
from .aten.table import Entry
from .dtypes import TO_TORCH, from_torch, kind_rank
from .memory import writable
from .private import Overload
from .shortcuts import Kernel, with_shortcuts
from .tensors import array_of, device, result_tensor, tensor_of, uploaded, wrong_device

_ERRORS = (ValueError, TypeError, OverflowError, OutOfMemoryError)


def functional(op: Overload, entry: Entry) -> Kernel:
    """The kernel of an op that returns new tensors."""
    convert = _converter(op)

    def kernel(*arguments: Any, **keywords: Any) -> Any:
        values = list(map(convert, arguments))
        keywords = {name: convert(value) for name, value in keywords.items()}
        try:
            with device():
                return _tensors(entry(*values, **keywords), _memories([*values, *keywords.values()]))
        except _ERRORS as error:
            raise _translated(op, error) from error

    def pointwise_kernel(*arguments: Any, **keywords: Any) -> Any:
        values, is_whole = [], True
        for x in arguments:
            if isinstance(x, Tensor):
                x = _operand(x)
                is_whole = is_whole and x._view.is_whole
            values.append(x)
        try:
            if is_whole or (order := _memory_order(values)) is None:
                return tensor_of(entry(*values, **keywords))
            result = entry(*(_permuted(x, order) if type(x) is Array else x for x in values), **keywords)
            return tensor_of(result, result._view.layout.axes(orders.inverse(order)))
        except _ERRORS as error:
            raise _translated(op, error) from error

    return with_shortcuts(pointwise_kernel if getattr(entry, "is_pointwise", False) else kernel, _draws(op))


def in_place(op: Overload, entry: Entry) -> Kernel:
    """The kernel of an op that writes the entry's result to its first argument."""
    convert, takes_out = _converter(op), "out" in inspect.signature(entry, follow_wrapped=False).parameters

    def kernel(tensor: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        target = writable(tensor)
        if takes_out:
            keywords["out"] = target
        try:
            with target._view.device:
                result = entry(target, *map(convert, arguments), **keywords)
            if result is not target:
                if result.shape != target.shape:
                    raise ValueError(f"a result of the shape {result.shape} does not fit the tensor's {target.shape}")
                if kind_rank(dtype := result._view.dtype) > kind_rank(target._view.dtype):
                    raise TypeError(f"result type {TO_TORCH[dtype]} can't be cast to the desired output type")
                assign(target._view, result._view)
        except _ERRORS as error:
            raise _translated(op, error) from error
        return tensor

    return with_shortcuts(kernel, _draws(op))


def updating_batch_norm(op: Overload) -> Kernel:
    """The kernel of a batch norm that writes its running statistics."""
    compute, evaluate = functional(op, batch_norm), functional(op, batch_norm_in_evaluation)

    def kernel(x: Tensor, weight: Any, bias: Any, mean: Any, var: Any, training: bool, *rest: float) -> Any:
        if not training:
            return evaluate(x, weight, bias, mean, var, *rest)
        *results, new_mean, new_var = compute(x, weight, bias, mean, var, training, *rest)
        for old, new in ((mean, new_mean), (var, new_var)):
            if old is not None:
                assign(writable(old)._view, array_of(new)._view)
        return tuple(results)

    return with_shortcuts(kernel)


def _draws(op: Overload) -> bool:
    return torch.Tag.nondeterministic_seeded in op.tags


def _operand(tensor: Tensor) -> Array:
    try:
        return array_of(tensor)
    except AttributeError:
        if tensor.ndim or not tensor.is_cpu:
            raise wrong_device(tensor) from None
        return ops.full((), tensor.item(), from_torch(tensor.dtype), device())


def _converter(op: Overload) -> Callable[[Any], Any]:
    takes_keys = any(str(x.type) == "List[Optional[Tensor]]" for x in private.schema(op).arguments)

    def convert(value: Any) -> Any:
        if isinstance(value, Tensor):
            return _operand(value)
        if type(value) is list:  # Indices may be on the CPU.
            return tuple([uploaded(x) if takes_keys and x is not None and x.is_cpu else convert(x) for x in value])
        return value

    return convert


def _memories(values: Sequence[Any]) -> set[Storage]:
    found = set()
    for x in values:
        if type(x) is Array:
            found.add(x._view.storage)
        elif type(x) is tuple:
            found |= _memories(x)
    return found


def _tensors(result: Any, taken: set[Storage]) -> Any:
    """Each result gets memory of its own, although an entry may return a view or an input."""
    if type(result) is Array:
        return result_tensor(result, taken)
    return type(result)([_tensors(x, taken) for x in result]) if type(result) in (tuple, list) else result


def _memory_order(values: Sequence[Any]) -> list[int] | None:
    """That of the first operand that is not broadcast."""
    views = [x._view for x in values if type(x) is Array]
    if max(len(x.shape) for x in views) < 2:
        return None
    shape = broadcast_shapes([x.shape for x in views])
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    for view in views:
        if view.shape == shape and all(view.layout.strides[axis] for axis in axes):
            return orders.memory_order(shape, view.layout.strides) if view.size else None
    return None


def _permuted(x: Array, order: list[int]) -> Array:
    return wrap(x._view.with_layout(x._view.layout.padded(len(order)).axes(order))) if x.shape else x


def _translated(op: Overload, error: Exception) -> Exception:
    """The error that PyTorch's users catch."""
    if isinstance(error, OutOfMemoryError):
        return torch.OutOfMemoryError(str(error))
    if isinstance(error, LinAlgError):
        return torch.linalg.LinAlgError(str(error))
    return (IndexError if isinstance(error, IndexError) else RuntimeError)(f"{schemas.name_of(op)}: {error}")

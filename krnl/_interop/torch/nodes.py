"""The nodes of PyTorch's graphs: which can be fused, and how each is evaluated on tensors and on Arrays."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node

from . import orders, private, schemas
from .aten import TABLE
from .dtypes import TO_TORCH
from .tensors import NAME

Evaluate = Callable[[Node, Sequence[Any], dict[str, Any]], Any]

_NUMBERS = (int, float, torch.SymInt, torch.SymFloat, torch.SymBool)
_SIZES: dict[str, Callable[..., int]] = {"sym_size.int": lambda x, dim: x.shape[dim], "sym_numel": lambda x: x.size}
_TAKE_KEYS = ("index.Tensor", "_unsafe_index.Tensor", "index_put", "_unsafe_index_put")


def is_fusible(node: Node) -> bool:
    """Whether it has an entry that can be traced, and all its tensors are on the device."""
    if (name := _name(node)) not in TABLE or node.kwargs.get("generator") is not None:
        return False
    if not all(_is_ours(x.meta.get("val")) for x in (node, *node.all_input_nodes)):
        return False
    if name in _TAKE_KEYS:
        return all(x is None or x.meta["val"].dtype not in (torch.bool, torch.uint8) for x in node.args[1])
    return not {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output} & set(node.target.tags)


def is_derived(node: Node) -> bool:
    """Whether it is a view or a size. Those belong to no stage, and are worked out wherever they are needed.

    So a view that leaves the graph, such as a transposed weight that the backward graph takes, is never copied.
    """
    if node.op != "call_function":
        return False
    if node.target is operator.getitem:
        return is_derived(node.args[0])
    if not (name := _name(node)):
        return all(isinstance(x.meta.get("val"), _NUMBERS) for x in (node, *node.all_input_nodes))
    return name in _SIZES or (node.target.is_view and is_fusible(node))


def sources(group: Sequence[Node]) -> list[Node]:
    """The nodes outside a group that it reads, directly or through derived ones."""
    found, seen, pending = [], set(group), [x for node in group for x in node.all_input_nodes]
    for node in pending:
        if node not in seen:
            seen.add(node)
            if is_derived(node):
                pending += node.all_input_nodes
            else:
                found.append(node)
    return found


def resolved(argument: Any, values: dict[Node, Any], evaluate: Evaluate) -> Any:
    """An argument with values for its nodes. Those that are not in `values` are evaluated, and added."""
    if isinstance(argument, Node):
        if argument not in values:
            keywords = {name: resolved(x, values, evaluate) for name, x in argument.kwargs.items()}
            values[argument] = evaluate(argument, resolved(argument.args, values, evaluate), keywords)
        return values[argument]
    if isinstance(argument, list | tuple):
        return tuple([resolved(x, values, evaluate) for x in argument])
    return argument


def on_tensors(node: Node, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    return node.target(*arguments, **keywords)


def on_arrays(node: Node, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    name = _name(node)
    return (_SIZES.get(name) or TABLE[name] if name else node.target)(*arguments, **keywords)


def memory_order(node: Node) -> list[int] | None:
    """The one that the graph's views take the node's tensor to have."""
    if not isinstance(example := node.meta.get("val"), Tensor) or example.layout is not torch.strided:
        return None
    shape, strides = ([private.example_size(x) for x in each] for each in (example.shape, example.stride()))
    return None if None in strides or 0 in strides else orders.memory_order(shape, strides)


def _name(node: Node) -> str:
    """Python's own functions have none."""
    return schemas.name_of(node.target) if private.is_overload(node.target) else ""


def _is_ours(example: Any) -> bool:
    if isinstance(example, Tensor):
        return example.device.type == NAME and example.dtype in TO_TORCH.values() and not example.is_neg()
    if isinstance(example, list | tuple):
        return all(x is None or _is_ours(x) for x in example)
    return isinstance(example, _NUMBERS)

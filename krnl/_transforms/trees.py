"""Nested tuples, lists and dicts, taken apart into their leaves and put together again."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """Return the same nesting, with `function` of each leaf."""
    if isinstance(tree, dict):
        copied = copy.copy(tree)  # A subclass stays one.
        for key, item in tree.items():
            copied[key] = mapped(function, item)
        return copied
    return sequence_of(type(tree), [mapped(function, item) for item in tree]) if _is_branch(tree) else function(tree)


def sequence_of(kind: Any, items: list[Any]) -> Any:
    return kind._make(items) if hasattr(kind, "_make") else kind(items)


def leaves_of(tree: Any) -> list[Any]:
    if isinstance(tree, dict) or _is_branch(tree):
        return [leaf for item in (tree.values() if isinstance(tree, dict) else tree) for leaf in leaves_of(item)]
    return [tree]


def ordered_like(model: Any, tree: Any) -> Any:
    """Return a tree with the items of its dicts in the order that they have in `model`."""
    if isinstance(model, dict) and isinstance(tree, dict):
        if model.keys() != tree.keys():
            raise ValueError(f"expected a dict with the keys {list(model)}, not {list(tree)}")
        return {key: ordered_like(item, tree[key]) for key, item in model.items()}
    if _is_branch(model) and _is_branch(tree) and len(model) == len(tree):
        return tuple(map(ordered_like, model, tree))
    return tree


def _is_branch(tree: Any) -> bool:
    """A list that holds only numbers is an array's data, as it is everywhere else."""
    return isinstance(tree, tuple) or (isinstance(tree, list) and not is_data(tree))


def is_data(tree: Any) -> bool:
    return bool(tree) and all(map(is_data, tree)) if isinstance(tree, list) else type(tree) in (int, float, complex)

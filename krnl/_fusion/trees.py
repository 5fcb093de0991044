"""Nested tuples, lists and dicts, taken apart into their leaves and put together again."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same nesting, with `function` of each leaf."""
    if isinstance(tree, dict):
        return {key: mapped(function, item) for key, item in tree.items()}
    if not _is_branch(tree):
        return function(tree)
    items = [mapped(function, item) for item in tree]
    return tree._make(items) if hasattr(tree, "_make") else type(tree)(items)


def flattened(tree: Any, leaves: list[Any]) -> Hashable:
    """Appends the leaves, and gives what is equal for trees of the same nesting."""
    if isinstance(tree, dict):
        return tuple([(key, flattened(item, leaves)) for key, item in tree.items()])
    if _is_branch(tree):
        return type(tree), *[flattened(item, leaves) for item in tree]
    leaves.append(tree)
    return None


def leaves_of(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    flattened(tree, leaves)
    return leaves


def ordered_like(model: Any, tree: Any) -> Any:
    """With the items of its dicts in the order that they have in `model`."""
    if isinstance(model, dict) and isinstance(tree, dict):
        if model.keys() != tree.keys():
            raise ValueError(f"expected a dict with the keys {list(model)}, not {list(tree)}")
        return {key: ordered_like(item, tree[key]) for key, item in model.items()}
    if _is_branch(model) and _is_branch(tree) and len(model) == len(tree):
        return tuple(map(ordered_like, model, tree))
    return tree


def _is_branch(tree: Any) -> bool:
    """A list that holds only numbers is an array's data, as it is everywhere else."""
    return isinstance(tree, tuple) or (isinstance(tree, list) and not _is_data(tree))


def _is_data(tree: Any) -> bool:
    return bool(tree) and all(map(_is_data, tree)) if isinstance(tree, list) else type(tree) in (int, float)

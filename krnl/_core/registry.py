"""What the layers above provide to Array's methods and to the rules of primitives, which look it up when called."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from .array import Array

F = TypeVar("F", bound=Callable[..., Any])

ops: Any = SimpleNamespace()  # The public functions, by their names in `krnl`.
hooks: Any = SimpleNamespace()  # Private functions, by the names that `provides` gave them.
_methods: list[Any] = []


def provides(name: str) -> Callable[[F], F]:
    """Register a function as `hooks.<name>`."""

    def register(function: F) -> F:
        setattr(hooks, name, function)
        return function

    return register


def method(name: str) -> Callable[..., Array]:
    """A method that calls the public function of that name, and has its signature and docstring."""

    def forward(*arguments: Any, **keywords: Any) -> Any:
        return getattr(ops, name)(*arguments, **keywords)

    forward.__name__ = forward.__qualname__ = name
    _methods.append(forward)
    return forward


def install(exports: Mapping[str, Any]) -> None:
    """Fill `ops` with what `krnl` exports."""
    vars(ops).update(exports)
    for forward in _methods:
        function = exports[forward.__name__]
        forward.__doc__, forward.__signature__ = function.__doc__, inspect.signature(function)

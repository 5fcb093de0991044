"""Call: a fused function's arguments, sorted into arrays, numbers, and a key that tells which trace serves them."""

from __future__ import annotations

import array
import pickle
import random
import types
import weakref
from collections import deque
from collections.abc import Container, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._base.dtypes import I64
from .._base.scalar import ScalarElem
from .._base.traced_numbers import identity_of
from .._core.array import Array, Compressed
from . import attributes, trees

Reads: TypeAlias = tuple[tuple[int, str], ...]  # Attributes, each by its owner's place and its name.
CONTAINERS = (dict, list, deque, types.SimpleNamespace)  # Those that a function may change.
_STATEFUL = (np.ndarray, set, bytearray, array.array, random.Random)  # They are compared by their pickles.
_FLAT_NUMBERS = frozenset({float, np.float32, np.float64, np.int64, np.uint64})


class Static:
    """An argument whose numbers and host arrays the function gets as they are."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Itself:
    """The key of an object that has no hash. It holds the object, whose id could otherwise pass to another."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


class Call:
    """A call's arguments, flattened. Arrays, containers and objects get places in the order in which they are met."""

    def __init__(self, traces_numbers: bool) -> None:
        self.key: list[Any] = []
        self.things: list[Any] = []  # By place.
        self.places: dict[int, int] = {}  # By id.
        self.arrays: list[int] = []  # The places of Arrays, sparse matrices, and data on the host.
        self.numbers: list[Any] = []
        self.pattern: Any = None  # Of the first sparse matrix.
        self.stateful: list[tuple[Any, bytes]] = []  # What a function could change unseen, with its state.
        self._traces_numbers = traces_numbers

    def add(self, value: Any, is_static: bool = False) -> None:
        kind: Any = type(value)
        if issubclass(kind, tuple):
            self.key.append((kind, len(value)))
            for item in value:
                self.add(item, is_static)
        elif (place := self.places.get(id(value))) is not None:
            self.key.append(place)
        elif kind is Array:
            view = value._view
            self._add_array(value, (view.dtype, view.shape, view.layout.strides, view.is_writeable))
        elif value is None or kind is bool or kind is str:
            self.key.append((kind, value))
        elif not is_static and self.traces(value):
            self.numbers.append(value)
            self.key.append((kind, getattr(value, "dtype", None)))
        elif kind is Static:
            self.add(value.value, is_static=True)
        elif issubclass(kind, Compressed):
            self.pattern, data = self.pattern or value._pattern, value._data
            self._add_array(value, (data.dtype, data.layout.strides, weakref.ref(value._pattern)))
        elif not is_static and is_on_host(value):
            self._add_array(value, kind)
        elif isinstance(value, CONTAINERS):
            self._place(value)
            names, items = contents(value)
            self.key.append((kind, len(items), names and _static_key(names)))
            for item in items:
                self.add(item, is_static)
        else:
            self._add_object(value, is_static)

    def read(self, reads: Reads) -> None:
        for place, name in reads:
            owner: Any = self.things[place] if place < len(self.things) else None
            self.add(attributes.stored(owner, name) if attributes.can_watch(type(owner)) else None, is_static=True)

    def traces(self, value: Any) -> bool:
        """Whether it is a number that may change from call to call."""
        kind: Any = type(value)
        if kind is float or kind is complex or kind is ScalarElem:
            return self._traces_numbers
        is_number = I64.min <= value <= I64.max if kind is int else issubclass(kind, np.number) or _is_bf16(value)
        return is_number and self._traces_numbers

    def _place(self, value: object) -> None:
        self.places[id(value)] = len(self.things)
        self.things.append(value)

    def _add_array(self, value: object, key: object) -> None:
        self.arrays.append(len(self.things))
        self._place(value)
        self.key.append(key)

    def _add_object(self, value: Any, is_static: bool) -> None:
        kind: Any = type(value)
        if isinstance(value, _STATEFUL) or "numpy.random" in kind.__module__:
            self.stateful.append((value, state := pickle.dumps(value)))
            self.key.append(state)
        elif kind is types.MethodType:
            self.key.append(value.__func__)
            self.add(value.__self__, is_static=True)
        elif attributes.can_watch(kind):
            self._place(value)
            # Of an object that is compared by value, only the attributes that are read matter.
            self.key.append(_static_key(value) if kind.__eq__ is object.__eq__ else kind)
        elif is_static or isinstance(value, Hashable | slice):
            self.key.append(_static_key(value))
        else:
            raise TypeError(f"a fused function takes arrays, numbers and hashable values, not this {kind.__name__}")


def flat_call(
    arguments: Sequence[Any], keywords: dict[str, Any], static: Container[int | str]
) -> tuple[list[Any], list[Array], list[Any]] | None:
    """The key, arrays and numbers of a call with only distinct Arrays and Python's simplest values, as most are."""
    key: list[Any] = [*keywords]
    arrays, numbers = [], []
    for at, value in (*enumerate(arguments), *keywords.items()) if keywords else enumerate(arguments):
        kind = type(value)
        if kind is Array and type(at) is int:
            view = value._view
            key += view.device._engine, view.dtype, view.shape, view.is_whole or view.layout.strides, view.is_writeable
            arrays.append(value)
        elif at not in static and (kind in _FLAT_NUMBERS or (kind is int and I64.min <= value <= I64.max)):
            key.append(kind)
            numbers.append(value)
        elif value is None or kind is int or kind is bool or kind is str or (at in static and _is_shape(value)):
            key.append((kind, value))
        else:
            return None
    return (key, arrays, numbers) if len(arrays) == 1 or len(set(map(id, arrays))) == len(arrays) > 0 else None


def is_on_host(value: Any) -> bool:
    return isinstance(value, np.ndarray) or (isinstance(value, list) and trees.is_data(value))


def contents(container: Any) -> tuple[tuple[Any, ...] | None, list[Any]]:
    """The keys of one of `CONTAINERS`, if it has any, and its items."""
    container = vars(container) if isinstance(container, types.SimpleNamespace) else container
    return (tuple(container), list(container.values())) if isinstance(container, dict) else (None, list(container))


def refill(container: Any, names: tuple[Any, ...] | None, items: list[Any]) -> Any:
    """Give one of `CONTAINERS` these `contents`."""
    target: Any = vars(container) if isinstance(container, types.SimpleNamespace) else container
    if names is None:
        target.clear()
        target.extend(items)
        return container
    if tuple(target) != names:
        target.clear()
    for name, item in zip(names, items, strict=True):
        target[name] = item
    return container


def has_only_identity(value: Any) -> bool:
    """Whether it is equal to nothing else, and can be held weakly."""
    kind: Any = type(value)
    return kind.__hash__ is object.__hash__ and bool(kind.__weakrefoffset__)


def _is_shape(value: Any) -> bool:
    return type(value) is tuple and all(type(length) is int for length in value)


def _is_bf16(value: Any) -> bool:
    return issubclass(type(value), np.generic) and value.dtype.kind == "V"


def _static_key(value: Any) -> Hashable:
    """Return a key that tells 1 from 1.0 and True, and 0.0 from -0.0. It is weak for what `has_only_identity`."""
    kind: Any = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    if isinstance(value, tuple | frozenset):
        return kind, *map(_static_key, value)
    if kind is slice:  # It has no hash before Python 3.12.
        return kind, *map(_static_key, (value.start, value.stop, value.step))
    if isinstance(value, float | complex | np.generic | ScalarElem):
        return identity_of(value)
    if has_only_identity(value):
        return weakref.ref(value)
    return kind, value if _has_hash(value) else _Itself(value)


def _has_hash(value: Any) -> bool:
    """A class may be Hashable though a value of it has no hash, as a mappingproxy of a dict."""
    try:
        hash(value)
    except (TypeError, ValueError):  # A memoryview raises the latter.
        return False
    return True

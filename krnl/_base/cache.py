"""A cache for what depends on shapes or values. There is no end to those, so only the latest are kept."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class BoundedCache:
    """A cache that keeps only its latest entries.

    It needs no lock: two threads may at worst both make the same value.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity, self._made = capacity, OrderedDict[Hashable, Any]()
        self.find = self._made.get  # Gives the value or None, with no Python call.

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        made: T | None = self._made.get(key)
        if made is None:
            self.put(key, made := make())
        return made

    def put(self, key: Hashable, value: object) -> None:
        self._made[key] = value
        if len(self._made) > self._capacity:
            self._made.popitem(last=False)

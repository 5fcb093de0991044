"""Mirror: the arguments as a traced function gets them, and the way back from what it returned and changed."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._core.view import View
from . import attributes, trees
from .arguments import CONTAINERS, Call, Static, contents, refill


class Outcome(NamedTuple):
    """What one call has from which to make its results."""

    things: Sequence[Any]  # Its arguments, by place.
    views: Sequence[View]  # What its kernels computed.
    numbers: Sequence[Any]


Maker: TypeAlias = Callable[[Outcome], Any]


class Mirror:
    """A copy of a call's containers, in which a change shows and can be made to the arguments of every later call.

    `stand_in(place)` gives what the function gets for an array, and `number()` for the next traced number.
    """

    def __init__(self, call: Call, stand_in: Callable[[int], Any], number: Callable[[], Any], watches: bool) -> None:
        self.reads: list[tuple[int, str]] = []
        self.watcher = attributes.Watcher(self._read)
        self._call, self._stand_in, self._number, self._watches = call, stand_in, number, watches
        self._mirrors: dict[int, Any] = {}  # By place.
        self._places: dict[int, int] = {}  # By the mirror's id.
        self._contents: dict[int, tuple[Any, list[Any]]] = {}  # By place: what the copies held at first.

    def of(self, value: Any, is_static: bool = False) -> Any:
        """What the function gets for a value that the call has been given."""
        if isinstance(value, tuple):
            items = [self.of(item, is_static) for item in value]
            return value if all(map(operator.is_, items, value)) else trees.sequence_of(type(value), items)
        if type(value) is Static:
            return self.of(value.value, is_static=True)
        place = self._call.places.get(id(value))
        if place is None:
            if hasattr(type(value), "__func__") and id(value.__self__) in self._call.places:
                self.of(value.__self__, is_static=True)
            return self._number() if not is_static and self._call.traces(value) else value
        if place not in self._mirrors:
            self._make(place, value, is_static)
        return self._mirrors[place]

    def changes(self, leaf: Callable[[Any], Maker]) -> Iterator[Maker]:
        """Yield functions that each do to a call's arguments what the function did to one container or attribute."""
        for place, (names, items) in self._contents.items():
            now = contents(self._mirrors[place])
            if (names, list(map(id, items))) != (now[0], list(map(id, now[1]))):
                yield _refilling(_argument(place), now[0], [self.maker(item, leaf) for item in now[1]])
        for (owner, name), value in self.watcher.written.items():
            yield _setting(self._places[owner], name, None if value is attributes.MISSING else self.maker(value, leaf))

    def maker(self, value: Any, leaf: Callable[[Any], Maker], is_result: bool = False) -> Maker:
        """What gives `value` in each call. An argument stays itself, but a result's arrays and containers are new."""
        place = self._places.get(id(value))
        if place is not None and (not is_result or value is self._call.things[place]):
            return _argument(place)
        if isinstance(value, tuple):
            parts, model = [self.maker(item, leaf, is_result) for item in value], type(value)
            return lambda outcome: trees.sequence_of(model, [part(outcome) for part in parts])
        if isinstance(value, CONTAINERS):
            (names, items), empty = contents(value), copy.copy(value)
            refill(empty, names and (), [])
            return _refilling(lambda _: copy.copy(empty), names, [self.maker(item, leaf, is_result) for item in items])
        return leaf(value)

    def _make(self, place: int, value: Any, is_static: bool) -> None:
        is_array = place in self._call.arrays
        is_container = not is_array and isinstance(value, CONTAINERS)
        mirror = self._stand_in(place) if is_array else copy.copy(value) if is_container else value
        self._mirrors[place], self._places[id(mirror)] = mirror, place
        if is_container:
            names, items = contents(value)
            self._contents[place] = names, [self.of(item, is_static) for item in items]
            refill(mirror, *self._contents[place])
        elif not is_array and self._watches:
            self.watcher.watch(value)

    def _read(self, owner: object, name: str) -> Any:
        self.reads.append((self._places[id(owner)], name))
        self._call.add(value := attributes.stored(owner, name), is_static=True)
        return self.of(value, is_static=True)


def _argument(place: int) -> Maker:
    return lambda outcome: outcome.things[place]


def _refilling(container: Maker, names: Any, parts: Sequence[Maker]) -> Maker:
    return lambda outcome: refill(container(outcome), names, [part(outcome) for part in parts])


def _setting(place: int, name: str, value: Maker | None) -> Maker:
    if value is None:
        return lambda outcome: delattr(outcome.things[place], name)
    return lambda outcome: setattr(outcome.things[place], name, value(outcome))

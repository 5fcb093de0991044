"""Pattern: where a CSR matrix has entries. It never changes, so the host works out once what kernels need of it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import numpy.typing as npt

from ..._core.device import Device
from ..._core.view import View, upload
from ..._runtime import captures

Integers: TypeAlias = npt.NDArray[np.int64]
T = TypeVar("T")


class Pattern:
    """The columns of each row ascend, and none is repeated."""

    # Whether its matrices come from an op with a dense operand, and so serve where an Array is expected. It is kept
    # here since a pattern is all that a fused function remembers of a matrix.
    stands_for_array = False

    def __init__(self, device: Device, shape: tuple[int, int], indptr: Integers, indices: Integers) -> None:
        self.device, self.shape, self.indptr, self.indices = device, shape, indptr, indices
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def of_places(cls, device: Device, shape: tuple[int, int], places: Integers) -> Pattern:
        """Make a pattern from ascending places in the flattened matrix."""
        rows, columns = np.divmod(places, max(shape[1], 1))
        return cls(device, shape, np.searchsorted(rows, np.arange(shape[0] + 1)).astype(np.int64), columns)

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._derived:
            self._derived[key] = make()
        made: T = self._derived[key]
        return made

    def shared_with(self, other: object, name: str, make: Callable[[], T]) -> T:
        """Cache a value as `derived` does, but only while `other` lives too."""
        by_other = self.derived(name, WeakKeyDictionary[object, T])
        if other not in by_other:
            by_other[other] = make()
        return by_other[other]

    def on_device(self, name: str) -> View:
        """Return one of the pattern's arrays on the device, read-only."""
        return self.derived(name, lambda: self.uploaded(getattr(self, name)))

    def uploaded(self, source: npt.NDArray[Any]) -> View:
        """Make a read-only copy to keep with the pattern. A capture's replays need not upload it again."""
        with captures.paused():
            view = upload(self.device, source)
        view.is_writeable = False
        return view

    @property
    def lengths(self) -> Integers:
        return np.diff(self.indptr)

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    @property
    def rows(self) -> Integers:
        return np.repeat(np.arange(self.shape[0], dtype=np.int64), self.lengths)

    @property
    def places(self) -> Integers:
        """The places of the entries in the flattened matrix."""
        return self.rows * self.shape[1] + self.indices

    @property
    def gaps(self) -> Integers:
        """How many elements of each row are not stored."""
        return self.shape[1] - self.lengths

    @property
    def first_gap(self) -> Integers:
        # The entries before the first gap are just those whose column is their place in the row.
        rows = self.rows
        is_leading = self.indices == np.arange(len(rows)) - self.indptr[rows]
        return np.bincount(rows[is_leading], minlength=self.shape[0]).astype(np.int64)

    @property
    def column_order(self) -> Integers:
        return np.argsort(self.indices, kind="stable").astype(np.int64)

    def for_array(self, is_wanted: bool = True) -> Pattern:
        return self._twin if is_wanted and not self.stands_for_array else self

    @cached_property
    def _twin(self) -> Pattern:
        """A copy that stands for an Array, and shares all that is derived."""
        twin = copy.copy(self)
        twin.stands_for_array = True
        return twin

    @cached_property
    def transposed(self) -> Pattern:
        places = (self.indices * self.shape[0] + self.rows)[self.column_order]
        return Pattern.of_places(self.device, (self.shape[1], self.shape[0]), places)

    @cached_property
    def flattened(self) -> Pattern:
        """The same entries as one long row."""
        return Pattern(self.device, (1, self.shape[0] * self.shape[1]), self.indptr[[0, -1]], self.places)

    def union(self, other: Pattern) -> Pattern:
        def wider() -> Pattern | None:
            is_same = np.array_equal(self.indptr, other.indptr) and np.array_equal(self.indices, other.indices)
            return (
                None if is_same else Pattern.of_places(self.device, self.shape, np.union1d(self.places, other.places))
            )

        return self if other._derived is self._derived else self.shared_with(other, "unions", wider) or self

    def places_of(self, part: Pattern) -> View:
        """Return where the entries of a pattern that this one includes lie among its own."""
        return self.shared_with(part, "parts", lambda: upload(self.device, np.searchsorted(self.places, part.places)))

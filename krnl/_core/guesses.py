"""Starting work whose size depends on data while the host still waits for that size."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeAlias, TypeVar

from .view import View

T = TypeVar("T")
Meanwhile: TypeAlias = Callable[[], object] | None

MIN_ELEMENTS = 1 << 20  # Fewer take the device less time than an early start costs the host.


def at_guessed_size(kind: Hashable, x: View, wait_for_size: Callable[[Meanwhile], int], make: Callable[[int], T]) -> T:
    """Return `make(size)`, for a size that depends on the values of `x`. No trace or capture may be under way.

    If the last two calls of this kind on as many elements had the same size, `make` is tried with that during the
    wait. So it must write nothing but its result, and be safe with any size.
    """
    if x.size < MIN_ELEMENTS:
        return make(wait_for_size(None))
    known, key, early = x.device._executor.plans, (at_guessed_size, kind, x.size), list[T]()
    last, before = known.find(key) or (-1, None)
    size = wait_for_size((lambda: early.append(make(last))) if last == before else None)
    known.put(key, (size, last))
    if size != last:
        early.clear()
    return early[0] if early else make(size)

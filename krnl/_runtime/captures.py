"""The captures that are open: what the stream, the pool and staging note for `krnl.capture`."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .._base.errors import CaptureError
from .steps import Step


@dataclass(eq=False)
class Capture:
    stream: object
    steps: list[Step] = field(default_factory=list)
    held: set[Any] = field(default_factory=set)  # The Storage that they touch.
    # Arrays made inside borrow held memory, which later ones borrow again: a replay keeps the same order.
    lent: dict[weakref.ref[Any], tuple[int, Any]] = field(default_factory=dict)
    returned: list[weakref.ref[Any]] = field(default_factory=list)
    spare: dict[int, list[Any]] = field(default_factory=dict)  # By size.


# By thread. It is nearly always empty, which is all that the hot paths test.
OPEN: dict[int, Capture] = {}


def current() -> Capture | None:
    return OPEN.get(threading.get_ident())


def current_on(stream: object) -> Capture | None:
    """Return this thread's capture. Work for another device is refused, as a replay would silently lack it."""
    capture = current()
    if capture is not None and capture.stream is not stream:
        raise CaptureError(
            "this call is on another device than the one being captured; "
            "pass its device to krnl.capture(), or move it out of the block"
        )
    return capture


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Pause this thread's capture, for work that only informs the host and that a replay need not repeat."""
    capture = OPEN.pop(threading.get_ident(), None)
    try:
        yield
    finally:
        if capture is not None:
            OPEN[threading.get_ident()] = capture


def refuse_waiting(what: str) -> None:
    if OPEN and current() is not None:
        raise CaptureError(
            f"{what} waits for the device, which a replay cannot do; move it out of the krnl.capture() block"
        )

"""Capturing a run of calls, and replaying it."""

from __future__ import annotations

import threading
import weakref

from .._base.errors import CaptureError
from .._runtime import captures
from .._runtime.captures import Capture
from .._runtime.recording import Recording
from .device import Device, DeviceLike, resolve


class Graph:
    """The calls of a `with krnl.capture()` block. It keeps all memory that they touch until it is dropped.

    Example:
        >>> with krnl.capture() as graph:
        ...     x = krnl.ones(2)
        >>> isinstance(graph, krnl.Graph)
        True
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._thread: int | None = None
        self._replayable: tuple[Capture, Recording] | None = None

    def replay(self) -> None:
        """Repeat the calls on the present contents of the same arrays. Like them, this does not wait.

        Example:
            >>> x = krnl.zeros(2)
            >>> with krnl.capture() as graph:
            ...     y = x + 1
            >>> x.fill(5)
            >>> graph.replay()
            >>> y.tolist()
            [6.0, 6.0]
        """
        if self._replayable is None:
            raise CaptureError("a graph can be replayed only after its `with` block has ended without an exception")
        captured, recording = self._replayable
        with self._device._engine as engine:
            if captures.OPEN and (outer := captures.current_on(engine.stream)):
                outer.held |= captured.held
                outer.steps += captured.steps
            engine.stream.replay(recording)

    def __enter__(self) -> Graph:
        if self._thread is not None:
            raise CaptureError("a graph is captured once; call krnl.capture() again for another")
        if captures.current() is not None:
            raise CaptureError("captures do not nest; capture the inner calls first, and replay them in this block")
        with self._device._engine as engine:
            self._thread = threading.get_ident()
            captures.OPEN[self._thread] = Capture(engine.stream)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        captured = captures.OPEN.pop(self._thread or 0, None)  # A fork closes every capture.
        if captured is None or error is not None:
            return
        with self._device._engine as engine:
            recording = Recording(engine.driver)
            # Not at exit, where a later handler may still replay it.
            weakref.finalize(self, engine.stream.discarded.append, recording).atexit = False
            recording.record(captured.steps, engine.stream.max_bytes, engine.stream.always_waits)
            self._replayable = captured, recording


def capture(device: DeviceLike | None = None) -> Graph:
    """Record this thread's calls on a device, in a `with` block, as a Graph that can replay them.

    The calls also run as they are captured. Scalars and host data are frozen at their present values,
    and a call that would wait for the device raises.

    Args:
        device: The device whose calls are recorded, by default `krnl.default_device()`.

    Example:
        >>> x = krnl.zeros(2)
        >>> with krnl.capture() as graph:
        ...     x += 1
        >>> graph.replay()
        >>> x.tolist()
        [2.0, 2.0]
    """
    return Graph(resolve(device))

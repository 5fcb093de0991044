"""Threads that copy host memory, since one alone is far slower than the bus.

Not `concurrent.futures`: Ctrl-C can leave its locks held, and it refuses work once the main thread has ended.
"""

from __future__ import annotations

import contextlib
import functools
import os
import queue
import threading
from collections.abc import Callable

THREADS = min(os.cpu_count() or 1, 8)  # More were no faster on a machine of 16 cores.


class Task:
    """Work that is done once, by whichever thread comes first."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work: Callable[[], None] | None = work
        self._lock = threading.Lock()

    def offer(self) -> None:
        _tasks().put(self)

    def finish(self) -> None:
        with self._lock:
            if self._work is not None:
                self._work()
                self._work = None

    def cancel(self) -> None:
        """Cancel the work, so that no thread is doing it or will start it."""
        with self._lock:
            self._work = None


@functools.cache
def _tasks() -> queue.SimpleQueue[Task]:
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    with contextlib.suppress(RuntimeError):  # Where no thread can start, callers do their own work.
        for _ in range(THREADS):
            threading.Thread(target=_serve, args=(tasks,), name="krnl-copy", daemon=True).start()
    return tasks


def _serve(tasks: queue.SimpleQueue[Task]) -> None:
    while True:
        with contextlib.suppress(Exception):  # The caller's own `finish` meets it again.
            tasks.get().finish()

"""Worker: a thread for work that no call waits for."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable

_NAME = "krnl-background"


class Worker:
    """Calls `step` until that returns False. The thread lives only that long, so an idle program has none.

    It is no daemon, since Python would end one inside a Vulkan call. At exit it stops after its present step.
    """

    def __init__(self, step: Callable[[], bool]) -> None:
        self._step = step
        self._thread: threading.Thread | None = None
        self._lock, self._was_woken = threading.Lock(), False

    def wake(self) -> None:
        """See that a step begins after this call."""
        with self._lock:
            self._was_woken = True
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._work, name=_NAME, daemon=False)
                with contextlib.suppress(RuntimeError):  # Python is ending, or has no thread to spare.
                    self._thread.start()

    def join(self) -> None:
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while threading.main_thread().is_alive():
            self._was_woken = False
            if not self._step():
                with self._lock:
                    if not self._was_woken:
                        self._thread = None
                        return


def is_current() -> bool:
    """Whether this thread is a Worker's."""
    return threading.current_thread().name == _NAME

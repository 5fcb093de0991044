"""Timing work that runs behind the host's back."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

CALLS_PER_WAIT = 10
ROUNDS = 5


def seconds_per_call(call: Callable[[], object], wait: Callable[[], object]) -> float:
    """The median over several rounds of calls. A first round warms up, and slow calls are made fewer times."""

    def timed_round(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    timed_round(1)
    if (once := timed_round(1)) > 0.2:
        return once
    calls = CALLS_PER_WAIT if once < 0.005 else 1
    timed_round(calls)
    return statistics.median(timed_round(calls) for _ in range(ROUNDS))

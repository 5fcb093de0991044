"""A probe's one run, which the program's counters and captures do not see."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

from .._runtime import captures
from .executor import Executor
from .plan import KernelPlan


def run_trial(executor: Executor, plan: KernelPlan, given: npt.NDArray[Any], found: npt.NDArray[Any]) -> None:
    """Run a plan from slot 0 to slot 1, which start as these two arrays, and read the second back."""
    with executor.engine as engine, captures.paused():
        executable, stats = executor.link(plan), engine.stream.stats
        before = stats.dispatches, stats.submits
        source, target = engine.pool.allocate(given.nbytes), engine.pool.allocate(found.nbytes)
        engine.staging.upload(given, source)
        engine.staging.upload(found, target)
        executor.run(executable, [source.address, target.address], b"")
        engine.staging.download(target, 0, found.reshape(-1).view(np.uint8))
        stats.dispatches, stats.submits = before

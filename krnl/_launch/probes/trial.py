"""A probe's one run, which the program's counters and captures do not see."""

from __future__ import annotations

from typing import Any

import numpy as np
import numpy.typing as npt

from ..._runtime import captures
from ..executor import Executor
from ..plan import KernelPlan


def run_trial(executor: Executor, plan: KernelPlan, *arrays: npt.NDArray[Any]) -> None:
    """Run a plan whose slots start as these arrays, and read the last one back."""
    with executor.engine as engine, captures.paused():
        executable, stats = executor.link(plan), engine.stream.stats
        before = stats.dispatches, stats.submits
        slots = [engine.pool.allocate(array.nbytes) for array in arrays]
        for array, storage in zip(arrays, slots, strict=True):
            engine.staging.upload(array, storage)
        executor.run(executable, [storage.address for storage in slots], b"")
        engine.staging.download(slots[-1], 0, arrays[-1].reshape(-1).view(np.uint8))
        stats.dispatches, stats.submits = before

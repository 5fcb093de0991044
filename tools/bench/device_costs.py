"""What a call costs krnl's device, apart from the time that the host sees."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from typing import Any
from unittest import mock

import krnl
from krnl._cli.timing import CALLS_PER_WAIT


def print_kernels(device: krnl.Device, run: Callable[[], object]) -> None:
    with krnl.profile(device) as profile:
        run()
    print(textwrap.indent(str(profile), "    "))


def kernel_seconds(device: krnl.Device, run: Callable[[], object]) -> float:
    """The time that the device spends in one call's kernels, by its own timestamps."""
    with krnl.profile(device) as profile:
        for _ in range(CALLS_PER_WAIT):
            run()
    return sum(kernel.seconds for kernel in profile.kernels) / CALLS_PER_WAIT


def peak_bytes(device: krnl.Device, run: Callable[[], object]) -> int:
    """The most that the device's arrays hold during a call, with those that were there before it."""
    pool = device._engine.pool
    allocate, used = pool.allocate, [device.memory.used]

    def noting(*arguments: Any) -> Any:
        storage = allocate(*arguments)
        pool.collect()
        used.append(pool.used)  # `device.memory` would launch the queue in mid-call.
        return storage

    with mock.patch.object(pool, "allocate", noting):
        run()
    return max(used)

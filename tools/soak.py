"""Checks the runtime under load: flat memory over many ops, linear time, and arrays beyond 32 bits.

python -m tools.soak           # memory over 10^6 ops, then time against size
python -m tools.soak --huge    # only an elementwise op, a sum and a cumsum of more than 2^32 elements
"""

from __future__ import annotations

import argparse
import functools
import gc
import mmap
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

import krnl
from krnl._cli.timing import seconds_per_call
from krnl._runtime.pool import SLAB_BYTES

MIB = 1 << 20
HUGE = 2**32 + MIB + 3
ROUNDS = 10
_SLOTS, _LARGEST_LOG2, _RARE_ELEMENTS = 32, 16, 3 * MIB
_SAMPLE = 1000


class Usage(NamedTuple):
    """The resources in use once a round's arrays are dropped. All but the last two are bytes."""

    resident: int
    used: int
    reserved: int
    staging: int
    python_blocks: int
    dispatches: int


def usage(device: krnl.Device) -> Usage:
    device.synchronize()
    gc.collect()
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    staging = sum(chunk.buffer.size for chunk in device._engine.staging._ring)
    memory = device.memory
    return Usage(resident, memory.used, memory.reserved, staging, sys.getallocatedblocks(), device.stats.dispatches)


def churn(device: krnl.Device, ops: int) -> Iterator[Usage]:
    """Run ops, transfers and graphs of mixed sizes, check their results, and report after each round."""
    # A CPU device's slab becomes resident only as it is touched, which would look like growth.
    krnl.ones(SLAB_BYTES, "u8", device)
    choices = random.Random(0)
    for _ in range(ROUNDS):
        _round(device, ops // ROUNDS, choices)
        yield usage(device)


def _round(device: krnl.Device, ops: int, choices: random.Random) -> None:
    slots: dict[int, tuple[krnl.Array, int]] = {}  # Each array holds one number throughout.
    for step in range(ops):
        slot, draw = choices.randrange(_SLOTS), choices.random()
        if slot not in slots or draw < 0.15 or slots[slot][0].size >= _RARE_ELEMENTS:
            size = int(2 ** choices.uniform(0, _LARGEST_LOG2)) + _RARE_ELEMENTS * (step % 2000 < 6)
            x = (
                krnl.asarray(np.full(size, step, "i4"), None, device)
                if step % 2
                else krnl.full(size, step, "i4", device)
            )
            value = step
        else:
            x, value = slots[slot]
            if draw < 0.55:
                x, value = -x, -value
            elif draw < 0.9:
                x, value = krnl.affine(x, 1, 3, out=x), value + 3
            elif draw < 0.995:
                x = krnl.abs(x[::-2])
                value = abs(value)
            else:
                with krnl.capture(device) as graph:
                    x += np.ones(1, "i4")
                graph.replay()
                value += 2
        if step % 97 == 0:
            _require(bool((x.numpy() == value).all()), f"the result of op {step}")
        slots[slot] = x, value


def report_memory(device: krnl.Device, ops: int) -> None:
    print(f"{'ops':>10}{'resident MiB':>14}{'used':>6}{'reserved MiB':>14}{'staging MiB':>13}{'Python blocks':>15}")
    for number, now in enumerate(churn(device, ops), start=1):
        print(
            f"{number * (ops // ROUNDS):10,}{now.resident / MIB:14.1f}{now.used:6}{now.reserved / MIB:14.1f}"
            f"{now.staging / MIB:13.0f}{now.python_blocks:15,}",
            flush=True,
        )


def report_scaling(device: krnl.Device, min_mib: int) -> None:
    print(f"\n{'MiB':>6}{'upload ms':>12}{'neg ms':>12}{'download ms':>13}{'staging MiB':>13}")
    rows = []
    for mib in (min_mib, 10 * min_mib):
        values = np.ones(mib * MIB // 4, np.float32)
        x = krnl.asarray(values, device=device)
        calls = (functools.partial(krnl.asarray, values, device=device), functools.partial(krnl.neg, x), x.numpy)
        rows.append([1000 * seconds_per_call(call, device.synchronize) for call in calls])
        print("{:6}{:12.2f}{:12.2f}{:13.2f}{:13.0f}".format(mib, *rows[-1], usage(device).staging / MIB))
    print("{:>6}{:12.1f}{:12.1f}{:13.1f}".format("ratio", *(large / small for small, large in zip(*rows, strict=True))))


def check_huge(device: krnl.Device, count: int = HUGE) -> Iterator[str]:
    """Check each op on `count` bytes against the host's arithmetic, and yield its name."""
    # The bytes count up and wrap. Random patches break that period, which would hide an index that wraps.
    middles = [count * eighth // 8 for eighth in range(1, 8)] + [1 << 30, 1 << 31, 3 << 30, 1 << 32]
    patches: dict[int, npt.NDArray[np.uint8]] = {}
    for start in (0, count - _SAMPLE, *(middle - _SAMPLE // 2 for middle in reversed(middles))):
        if start + _SAMPLE <= count and all(abs(start - other) >= _SAMPLE for other in patches):
            patches[start] = np.random.default_rng(start).integers(0, 256, _SAMPLE, np.uint8)

    def pattern_sum(stop: int) -> int:
        return stop // 256 * (255 * 128) + sum(range(stop % 256))

    def sum_before(stop: int) -> int:
        earlier = (start for start in patches if start < stop)
        changes = (int(patches[at].sum()) - pattern_sum(at + _SAMPLE) + pattern_sum(at) for at in earlier)
        return pattern_sum(stop) + sum(changes)

    def check_samples(name: str, result: krnl.Array, wanted: dict[int, Any]) -> str:
        _require(result.shape == (count,), f"the shape of {name}")
        for start, values in wanted.items():
            _require(np.array_equal(result[start : start + _SAMPLE].numpy(), values), f"{name} at {start:,}")
        return name

    x = krnl.arange(count, dtype="u8", device=device)
    for start, patch in patches.items():
        x[start : start + _SAMPLE] = patch
    yield check_samples("affine", krnl.affine(x, 3, 1), {start: 3 * patch + 1 for start, patch in patches.items()})

    _require(krnl.sum(x).item() == sum_before(count), "sum")
    yield "sum"

    dtype = np.dtype(np.uint32 if device.memory.limit > 12 * count else np.uint8)
    running = {at: (np.cumsum(patch, dtype=np.uint64) + sum_before(at)).astype(dtype) for at, patch in patches.items()}
    yield check_samples(f"cumsum in {dtype}", krnl.cumsum(x, dtype=dtype), running)


def _require(is_right: bool, what: str) -> None:
    if not is_right:
        raise SystemExit(f"{what} is wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ops", type=int, default=10**6)
    parser.add_argument("--mib", type=int, default=64, help="the smaller of the two sizes that are timed")
    parser.add_argument("--huge", action="store_true")
    arguments = parser.parse_args()
    device = krnl.default_device()
    print(device)
    if arguments.huge:
        started = time.perf_counter()
        for name in check_huge(device):
            print(f"{name} of {HUGE:,} elements is right, after {time.perf_counter() - started:.1f} s", flush=True)
    else:
        report_memory(device, arguments.ops)
        report_scaling(device, arguments.mib)


if __name__ == "__main__":
    main()

"""Measures what does not grow with a kernel's work: launches, waits, replays, transfers, first calls and memory.

python -m tools.bench.overheads [--copy-threads 8 12] [--json FILE]
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import krnl
from krnl._functions.table_ops import BUILTIN
from krnl._runtime import copy_threads, staging
from tools import peers

SMALL, CHAIN, TRANSFER_BYTES = 1024, 2000, 256 << 20
_FIRST_FUSED = """
import time, krnl
x = krnl.ones(1 << 20, "f32")
x.device.synchronize()
start = time.perf_counter()
krnl.fuse(lambda x: krnl.sqrt(abs(krnl.tanh(krnl.sigmoid(2 * x + 1) * x))))(x)
x.device.synchronize()
print(time.perf_counter() - start)
"""
_FIRST_RESULT = "import krnl, time; krnl.gelu(krnl.ones(1024, 'f32')).numpy(); print(time.time())"


def median_seconds(run: Callable[[], object], rounds: int = 9) -> float:
    def timed() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return statistics.median([timed() for _ in range(rounds + 2)][2:])


def launches(negate: Callable[[Any], Any], x: Any, wait: Callable[[], object]) -> dict[str, float]:
    def chained() -> None:
        y = x
        for _ in range(CHAIN):
            y = negate(y)
        wait()

    return {
        "a chained op on 1024 elements, µs": median_seconds(chained) / CHAIN * 1e6,
        "the same, launched and waited for, µs": median_seconds(lambda: (negate(x), wait()), 501) * 1e6,
    }


def replay_seconds(x: krnl.Array) -> float:
    with krnl.capture() as graph:
        for _ in range(CHAIN):
            x = -x

    def replayed() -> None:
        graph.replay()
        x.device.synchronize()

    return median_seconds(replayed) / CHAIN


def transfers(
    upload: Callable[[Any], Any], download: Callable[[Any], Any], wait: Callable[[], object]
) -> dict[str, float]:
    values = np.random.default_rng(0).random(TRANSFER_BYTES // 4, np.float32)
    if not np.array_equal(download(x := upload(values)), values):
        sys.exit("a transfer changed the values")
    return {
        "upload of 256 MiB, GB/s": TRANSFER_BYTES / median_seconds(lambda: (upload(values), wait())) / 1e9,
        "download of 256 MiB, GB/s": TRANSFER_BYTES / median_seconds(lambda: download(x)) / 1e9,
    }


def transfers_on(threads: int) -> dict[str, float]:
    """The transfers of a new device, with so many copy threads and a ring of chunks to suit them."""
    with mock.patch.object(copy_threads, "THREADS", threads), mock.patch.object(staging, "CHUNKS", max(2 * threads, 4)):
        copy_threads._tasks.cache_clear()  # The earlier threads are left waiting on a queue that gets no more work.
        with krnl.Device() as device:
            figures = transfers(krnl.asarray, krnl.Array.numpy, device.synchronize)
        device.close()
        copy_threads._tasks.cache_clear()
    return figures


def by_copy_threads(counts: Sequence[int], turns: int = 5) -> dict[str, dict[str, float]]:
    """The counts take turns, so that a change in the machine's load meets them all."""
    rounds = [{count: transfers_on(count) for count in counts} for _ in range(turns)]
    return {
        f"{count} threads": {what: statistics.median(x[count][what] for x in rounds) for what in figures}
        for count, figures in rounds[0].items()
    }


def first_calls(driver: str) -> dict[str, float]:
    def run(code: str) -> str:
        with tempfile.TemporaryDirectory() as empty:
            # The last two keep NVIDIA's and Mesa's own caches of compiled shaders out of it.
            caches = dict.fromkeys(("KRNL_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"), empty)
            settings = {"KRNL_DRIVER": driver, "PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
            return subprocess.check_output([sys.executable, "-c", code], env=os.environ | caches | settings, text=True)

    with tempfile.TemporaryDirectory() as bytecode:
        run(_FIRST_RESULT)  # Python's bytecode is then there, as it is after `pip install`.
        return {
            "a fused chain's first call, with empty caches, s": float(run(_FIRST_FUSED)),
            "from process start to a first gelu result, with empty caches, s": -time.time() + float(run(_FIRST_RESULT)),
        }


def of_krnl(driver: str) -> dict[str, float]:
    with krnl.Device(driver=driver) as device:
        negate, x = BUILTIN["neg"], krnl.ones(SMALL, "f32")
        figures = launches(negate, x, device.synchronize)
        figures["the same, replayed, µs"] = replay_seconds(x) * 1e6
        figures |= transfers(krnl.asarray, krnl.Array.numpy, device.synchronize)
        arrays = [krnl.empty(int(size), "u8") for size in np.geomspace(1 << 10, TRANSFER_BYTES, 100)]
        figures["memory reserved, over the bytes of 100 arrays of 1 KiB to 256 MiB"] = device.memory.reserved / sum(
            x.nbytes for x in arrays
        )
    device.close()
    return figures | first_calls(driver)


def of_torch(torch: Any) -> dict[str, float]:
    wait = torch.cuda.synchronize
    figures = launches(torch.neg, torch.ones(SMALL, device="cuda"), wait)
    return figures | transfers(lambda values: torch.from_numpy(values).cuda(), lambda x: x.cpu().numpy(), wait)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures here too")
    parser.add_argument("--copy-threads", nargs="+", type=int, metavar="N", help="only transfers, with each count")
    options = parser.parse_args()
    if options.copy_threads:
        name, figures = "copy_threads", by_copy_threads(options.copy_threads)
    else:
        theirs = {"PyTorch": of_torch(torch)} if (torch := peers.cuda_torch()) else {}
        name, figures = "overheads", {driver: of_krnl(driver) for driver in ("kompute", "direct")} | theirs
    print(f"{'':68}" + "".join(f"{column:>12}" for column in figures))
    for what in next(iter(figures.values())):
        print(f"{what:68}" + "".join(f"{x[what]:12.2f}" if what in x else f"{'-':>12}" for x in figures.values()))
    if options.json:
        options.json.write_text(json.dumps({"device": krnl.default_device().name, name: [figures]}, indent=1))


if __name__ == "__main__":
    main()

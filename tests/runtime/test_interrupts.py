"""Ctrl-C at any point of a call leaves the device usable, and all other work right."""

import itertools
import linecache
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import krnl
from krnl._core import runs
from krnl._runtime import stream
from tests.support import assert_same, random_bits, run_python
from tests.support.devices import DRIVERS, TINY_LIMITS
from tests.support.plain_programs import finish_merging

PACKAGE = Path(krnl.__file__).parent
PARTS = ("_runtime", "_launch/executor.py", *(f"_core/{x}.py" for x in ("view", "bind", "planning", "queue", "runs")))
WATCHED = tuple(str(PACKAGE / part) for part in PARTS)
SEGMENT = TINY_LIMITS.binding_bytes // 4
VALUES = random_bits(np.dtype("i4"), 4 * SEGMENT + 5)


def interrupted(call, countdown, where):
    """Raise KeyboardInterrupt at the countdown-th point in the call. False if it has fewer."""

    def hook(frame, event, argument):
        nonlocal countdown
        if not frame.f_code.co_filename.startswith(WATCHED):
            return None
        if where == "lines":
            # Python delivers no signal as it leaves a `with` block, though a tracer sees that line again.
            text = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
            is_point = event == "line" and not text.startswith("with ")
        else:
            is_generator = frame.f_code.co_flags & 0x20  # Closing one swallows the exception.
            is_point = event == "c_return" or (event == "call" and not is_generator)
        countdown -= is_point
        if is_point and countdown == -1:
            raise KeyboardInterrupt
        return hook

    install = sys.settrace if where == "lines" else sys.setprofile
    try:
        install(hook)
        call()
    except KeyboardInterrupt:
        return True
    finally:
        install(None)
    assert countdown >= 0, "the interrupt was swallowed"
    return False


def count(counter):
    krnl.affine(counter, 1, 1, out=counter)


def launch(device, counter, kept, graph):
    krnl.neg(krnl.neg(counter))
    count(counter)
    device.synchronize()


def merge(device, counter, kept, graph):
    counter[...] = -(-1 - counter)
    device.synchronize()


def allocate(device, counter, kept, graph):
    arrays = [krnl.empty(size, "i32") for size in (70, 300, SEGMENT + 500)]
    del arrays[::2]
    krnl.neg(krnl.empty(SEGMENT - 64, "i32"))
    device.memory.limit = device.memory.limit
    device._engine.pool.release_idle()
    count(counter)


def transfer(device, counter, kept, graph):
    count(counter)
    krnl.asarray(VALUES)
    kept.numpy()


def replay(device, counter, kept, graph):
    graph.replay()
    device.synchronize()


@pytest.mark.slow
@pytest.mark.parametrize("where", ["lines", "calls"])
@pytest.mark.parametrize("scenario", [launch, merge, allocate, transfer, replay])
@pytest.mark.parametrize("driver", DRIVERS)
def test_an_interrupt_anywhere(open_device, monkeypatch, driver, scenario, where):
    monkeypatch.setattr(stream, "MAX_IN_FLIGHT", 2)
    with open_device(driver, "minimal", TINY_LIMITS) as device, ThreadPoolExecutor(1) as other_thread:
        kept, earlier, counter = krnl.asarray(VALUES), krnl.zeros(1, "i32"), krnl.zeros(1, "i32")
        with krnl.capture() as graph:
            count(counter)
        with monkeypatch.context() as patch:
            patch.setattr(runs, "REPEATS", 1)
            for _ in range(2):
                scenario(device, counter, kept, graph)  # Makes the plans and the pipelines.
            finish_merging()
        counted, used, lock = counter.item(), device.memory.used, device._engine.lock

        for point in itertools.count():
            count(earlier)  # Still queued when the interrupt comes.
            was_interrupted = interrupted(lambda: scenario(device, counter, kept, graph), point, where)
            assert other_thread.submit(lambda: lock.acquire(blocking=False) and not lock.release()).result(), point

            fresh = krnl.asarray(VALUES[point : point + SEGMENT + 1])
            assert np.array_equal(fresh.numpy(), VALUES[point : point + SEGMENT + 1]), point
            before, counted = counted, counter.item()
            assert counted - before in ((0, 1) if was_interrupted else (1,)), point
            assert earlier.item() == point + 1
            del fresh
            assert device.memory.used == used, point
            if not was_interrupted:
                break
        assert point > 20
        assert_same(kept, VALUES)
    device.close()


@pytest.mark.slow
@pytest.mark.device
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_real_signal_ends_a_wait(driver):
    code = """
        import signal, threading, numpy as np, krnl, pytest
        x = krnl.zeros(1 << 20, "i32")
        with krnl.capture() as graph:
            krnl.affine(x, 1, 1, out=x)
        replays = 0
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
            while True:
                graph.replay()
                replays += 1
                krnl.synchronize()
        assert set(x.numpy().tolist()) in ({replays + 1}, {replays + 2})
    """
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\nif True:"
    assert run_python(handler + code, environment={"KRNL_DRIVER": driver}) == ""

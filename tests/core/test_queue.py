"""Queued calls beside errors, memory, threads, captures, forks and the program's end."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import krnl
from krnl._core import queue
from krnl._runtime import stream
from tests.support import assert_same, run_python
from tests.support.devices import DRIVERS
from tests.support.plain_programs import finish_merging

pytestmark = pytest.mark.usefixtures("merging")
MIB = 1 << 20


def is_waiting(device):
    return bool(device._queue._calls)


def test_a_bad_call_raises_itself_and_spoils_no_other(device):
    x = krnl.arange(6, dtype="i32")
    y = x * 2
    with pytest.raises(ValueError, match="cannot be broadcast"):
        y + x[:4]
    with pytest.raises(OverflowError):
        y + 2**40
    assert (y + x).tolist() == [0, 3, 6, 9, 12, 15]


@pytest.mark.slow
def test_running_out_of_memory_is_raised_by_the_call_that_asks(fresh_device):
    x = krnl.ones(MIB, "f32")
    fresh_device.memory.limit = 13 * MIB
    for _ in range(6):
        y = (x + 1) * 2
        z = y + 1
        with pytest.raises(krnl.OutOfMemoryError):
            z * 2
        assert (y[-1].item(), z[0].item()) == (4, 5)
        del y, z
        finish_merging()


def test_queued_calls_do_not_hold_memory_that_a_call_needs(fresh_device):
    fresh_device.memory.limit = 9 * MIB
    x = krnl.zeros(MIB, "f32")
    for _ in range(20):
        x = x + 1
    assert x[-1].item() == 20


@pytest.mark.parametrize("read", [lambda device: device.stats, lambda device: device.memory, krnl.synchronize])
def test_looking_at_the_device_launches_the_queue(full_device, read):
    for _ in range(2):  # At its first time, a shape may borrow the plan of another and start at once.
        krnl.ones(3) + 1
    assert is_waiting(full_device)
    read(full_device)
    assert not is_waiting(full_device)


def test_the_queue_is_bounded(full_device):
    x, longest = krnl.zeros(3, "i32"), 0
    for _ in range(5 * queue.MAX_CALLS):
        x += 1
        longest = max(longest, len(full_device._queue._calls))
    assert 1 < longest <= queue.MAX_CALLS
    assert x.tolist() == [5 * queue.MAX_CALLS] * 3


def test_large_work_starts_though_nothing_asks_for_it(fresh_device, monkeypatch):
    monkeypatch.setattr(stream, "SUBMIT_BYTES", MIB)
    stats, x = fresh_device.stats, krnl.empty(MIB, "f32")
    before, kept = stats.submits, x + 1
    finish_merging()
    assert stats.submits > before
    assert kept.shape == x.shape


def test_threads_share_a_queue(fresh_device):
    def count(step):
        x = krnl.zeros(33, "i32", fresh_device)
        for _ in range(150):
            x[1:] += (x[:-1] * 0 + 1) * step
        return x

    with ThreadPoolExecutor(4) as threads:
        for step, result in enumerate(threads.map(count, range(4))):
            assert result.tolist() == [0] + [150 * step] * 32


def test_a_capture_holds_only_the_calls_inside_it(fresh_device):
    outside, inside = krnl.zeros(3, "i32"), krnl.zeros(3, "i32")
    outside += 1
    with krnl.capture() as graph:
        inside += outside * 2
        other = threading.Thread(target=outside.__imul__, args=(1,))
        other.start()
        other.join()
    outside += 1
    graph.replay()
    outside += 1
    assert_same(outside, np.int32([3] * 3))
    assert_same(inside, np.int32([6] * 3))


def test_a_device_with_queued_calls_can_be_closed_or_dropped(open_device):
    closed, dropped = open_device("direct", "minimal"), open_device("kompute", "minimal")
    x, y = krnl.ones(3, "f32", closed) + 1, krnl.ones(3, "f32", dropped) + 1
    closed.close()
    with pytest.raises(krnl.DeviceError, match="closed"):
        x.numpy()
    engine, device = dropped._engine, weakref.ref(dropped)
    del dropped, y
    gc.collect()
    assert device() is None
    assert "closed" in engine.failure


@pytest.mark.slow
@pytest.mark.device
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_program_forks_and_ends_while_a_kernel_compiles(driver, tmp_path):
    code = """
        import atexit, os, warnings, krnl, pytest
        x = krnl.ones(7, "f32")
        atexit.register(lambda: print((x * 3 + 1).sum().item()))
        for _ in range(5):
            (krnl.exp(x) * x - x).numpy()
        x += 1
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (child := os.fork()):
            with pytest.raises(krnl.DeviceError, match="fork"):
                x.numpy()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    """
    assert run_python(code, environment={"KRNL_DRIVER": driver, "KRNL_CACHE_DIR": str(tmp_path)}) == "49.0\n"

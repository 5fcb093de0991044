"""Each fault gives a clear error or the right result. Ctrl-C, the cache and fuzzing have files of their own."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import krnl
from krnl._runtime import capabilities, choice, copy_threads, staging
from krnl._runtime.drivers import direct, kompute, memory_types
from krnl._runtime.drivers import interface as driver
from krnl._runtime.engine import Engine
from tests.support import assert_same, random_bits, run_python
from tests.support.devices import DRIVERS, TINY_LIMITS

MIB, GIB = 1 << 20, 1 << 30
I32 = np.dtype("i4")
OUT_OF_MEMORY, LOST = -2, -4
BATCH_METHODS = ("record", "submit", "submit_recording", "wait")
DRIVER_METHODS = ("allocate", "create_pipeline", "bind", "create_batch", "create_recording")


@pytest.fixture(params=DRIVERS)
def faulty(request, open_device, monkeypatch):
    """A device, and a dict from a method of its driver or batches to the VkResult with which that fails."""
    results = {}

    def failing(name, method):
        def call(*arguments, **keywords):
            if name in results:
                raise driver.failure(name, results[name])
            returned = method(*arguments, **keywords)
            for each in BATCH_METHODS if name == "create_batch" else ():
                setattr(returned, each, failing(each, getattr(returned, each)))
            return returned

        return call

    kind = {"kompute": kompute.KomputeDriver, "direct": direct.DirectDriver}[request.param]
    for name in DRIVER_METHODS:
        monkeypatch.setattr(kind, name, failing(name, getattr(kind, name)))
    with open_device(request.param, "minimal") as device:
        yield device, results
    device.close()


def use_every_method(x):
    with krnl.capture() as graph:
        y = krnl.neg(krnl.zeros(2 * MIB, "i32") + x)
    graph.replay()
    return y[-1].item()


@pytest.mark.parametrize("method", DRIVER_METHODS + BATCH_METHODS)
def test_a_lost_device_stays_lost(faulty, method):
    device, results = faulty
    x = krnl.ones(1, "i32")
    results[method] = LOST
    with pytest.raises(krnl.DeviceError, match="lost"):
        use_every_method(x)
    results.clear()
    for call in (x.numpy, lambda: krnl.neg(x), lambda: krnl.ones(1), device.synchronize):
        with pytest.raises(krnl.DeviceError, match=r"lost.*open a new"):
            call()


@pytest.mark.parametrize("method", DRIVER_METHODS + BATCH_METHODS)
def test_lack_of_memory_in_any_call_loses_no_work(faulty, method):
    _, results = faulty
    x = krnl.ones(1, "i32")
    krnl.affine(x, 1, 1, out=x)
    results[method] = OUT_OF_MEMORY
    with pytest.raises(krnl.OutOfMemoryError):
        use_every_method(x)
    results.clear()
    assert use_every_method(x) == -2


def test_an_array_that_fits_only_in_part_takes_nothing(open_device):
    with open_device("direct", "minimal", dataclasses.replace(TINY_LIMITS, allocations=40)) as device:
        kept = krnl.arange(100, dtype="i32")
        with pytest.raises(krnl.OutOfMemoryError):
            krnl.empty(9 * TINY_LIMITS.binding_bytes, "u8")
        assert (device.memory.used, device.memory.reserved) == (512, TINY_LIMITS.binding_bytes)
        assert krnl.ones(6 * TINY_LIMITS.binding_bytes, "u8").numpy().all()
        assert_same(kept, np.arange(100, dtype=I32))


def test_a_small_array_fits_where_a_slab_does_not(fresh_device, monkeypatch):
    real = fresh_device._engine.driver.allocate

    def scarce(size, on_host):
        if size > 8 * MIB:
            raise driver.failure("vkAllocateMemory", OUT_OF_MEMORY)
        return real(size, on_host)

    monkeypatch.setattr(fresh_device._engine.driver, "allocate", scarce)
    assert krnl.ones(5, "u8").numpy().all()


@pytest.mark.slow
def test_memory_held_by_a_cycle_is_found(fresh_device):
    fresh_device.memory.limit = 10 * MIB
    for _ in range(3):
        cycle = [krnl.ones(8 * MIB, "u8")]
        cycle.append(cycle)
        assert cycle[0][-1].item() == 1
        del cycle


def test_an_absurd_shape_is_refused_before_the_driver_is_asked(faulty):
    device, results = faulty
    one = krnl.ones(1, "f32")
    results["allocate"] = LOST
    for call in (
        lambda: krnl.zeros((10**9,) * 3),
        lambda: krnl.empty((10**100,) * 64),
        lambda: krnl.arange(10**18),
        lambda: krnl.fuse(lambda x: krnl.broadcast_to(x, (2**31, 2**31)) + 1)(one),
        lambda: krnl.neg(krnl.broadcast_to(one, (2**31, 2**31))),
        lambda: krnl.asarray(np.broadcast_to(np.float32(1), (2**30, 2**30))),
    ):
        with pytest.raises(krnl.OutOfMemoryError, match="limit"):
            call()
    with pytest.raises(ValueError, match="64 axes"):
        krnl.empty((1,) * 65)
    assert device.memory.used == 256


def test_arrays_of_two_devices_in_one_call(shared_devices):
    x, y = (krnl.ones(3, "f32", shared_devices[name]) for name in ("full", "minimal"))
    for call in (lambda: x + y, lambda: krnl.concatenate([x, y]), lambda: x.__setitem__(..., y)):
        with pytest.raises(ValueError, match="to_device"):
            call()


def test_dropped_arrays_and_changed_sources_leave_queued_work_right(tiny_device):
    results, wanted = [], []
    for seed in range(20):
        source = random_bits(I32, 1 + 1000 * seed, seed)
        wanted.append(-source)
        results.append(krnl.neg(krnl.asarray(source)))
        source[:] = 0
        krnl.zeros(source.shape, "i32")  # In the memory of the dropped input.
    for got, expected in zip(results, wanted, strict=True):
        assert_same(got, expected)


def test_eight_threads_transfer_capture_and_drop(tiny_device):
    passed_on = []

    def work(seed):
        for iteration in range(6):
            values = random_bits(I32, 1 + 2500 * iteration + seed, seed)
            x = krnl.asarray(values, device=tiny_device)
            with krnl.capture(tiny_device) as graph:
                x += krnl.affine(x, 2, 1)
            graph.replay()
            passed_on[:] = [x, graph]  # Another thread drops them.
            assert_same(x, 9 * values + 4)

    used = tiny_device.memory.used
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(8)))
    passed_on.clear()
    assert tiny_device.memory.used <= used


def test_closing_under_another_thread(fresh_device):
    x, started = krnl.ones(2 * MIB, "i32"), threading.Event()

    def use_for_ever():
        while True:
            started.set()
            assert (krnl.neg(x).numpy() == -1).all()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(use_for_ever)
        started.wait()
        fresh_device.close()
        with pytest.raises(krnl.DeviceError, match="is closed"):
            running.result()


@pytest.mark.parametrize("chunks", [4, 16])
def test_transfers_are_right_with_any_ring_and_without_threads(open_device, monkeypatch, chunks):
    monkeypatch.setattr(staging, "CHUNKS", chunks)
    values = random_bits(np.dtype("u1"), (700, 1001))
    with open_device("kompute", "minimal", TINY_LIMITS) as device:
        for offer in (copy_threads.Task.offer, lambda task: None):
            monkeypatch.setattr(copy_threads.Task, "offer", offer)
            assert_same(krnl.asarray(values.T), values.T)
            assert_same(krnl.asarray(values)[3:], values[3:])
        assert len(device._engine.staging._ring) == chunks


@pytest.mark.slow
@pytest.mark.device
@pytest.mark.parametrize("name", DRIVERS)
def test_exit_with_work_in_flight_and_threads_running(name):
    code = """
        import atexit, threading, numpy as np, krnl
        x = krnl.asarray(np.ones(3 << 20, np.int32))
        with krnl.capture() as graph:
            y = krnl.neg(x)

        def for_ever():
            try:
                while True:
                    graph.replay()
                    y.numpy()
            except krnl.DeviceError:
                pass

        threading.Thread(target=for_ever, daemon=True).start()
        atexit.register(lambda: (print(y.numpy().max()), graph.replay(), graph.replay()))
    """
    assert run_python(code, environment={"KRNL_DRIVER": name}) == "-1\n"


@pytest.mark.device
def test_a_forked_child_exits_cleanly_while_a_thread_has_the_device():
    code = """
        import os, sys, threading, warnings, krnl, pytest
        warnings.simplefilter("ignore", DeprecationWarning)
        x = krnl.ones(3, "i32")
        with krnl.capture() as graph:
            x += 1
        thread = threading.Thread(target=x.device._engine.lock.acquire)
        thread.start()
        thread.join()
        if os.fork() == 0:
            for call in (graph.replay, x.numpy, krnl.devices, krnl.capture):
                pytest.raises(krnl.DeviceError, call).match("spawn")
            sys.exit()
        print(os.wait()[1], flush=True)
        os._exit(0)
    """
    assert run_python(code) == "0\n"


@pytest.mark.slow
@pytest.mark.device
@pytest.mark.parametrize("driver", DRIVERS)
def test_the_exit_of_a_forked_child_leaves_the_parent_its_device(driver):
    code = """
        import ctypes, os, sys, warnings, krnl
        warnings.simplefilter("ignore", DeprecationWarning)
        libc, x = ctypes.CDLL(None), krnl.ones(3, "i32")
        libc["__cxa_atexit"](libc.puts, b"handler", None)  # As a driver's: only the parent may run it.
        if os.fork() == 0:
            libc.puts(b"child")
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), (x + 1).numpy(), flush=True)
    """
    printed = run_python(code, environment={"KRNL_DRIVER": driver, "PYTHONUNBUFFERED": ""})
    assert printed.splitlines() == ["child", "7 [2 2 2]", "handler"]


def test_no_loader_is_a_clear_error():
    code = """
        import sys, krnl, pytest

        class Missing:
            def find_spec(self, name, *rest):
                if name == "vulkan":
                    raise OSError("Cannot find Vulkan SDK version")  # As that package does.

        sys.meta_path.insert(0, Missing())
        for call in (krnl.devices, krnl.Device, lambda: krnl.ones(1)):
            pytest.raises(krnl.DeviceError, call).match("loader was not found; install")
    """
    run_python(code)


@pytest.mark.device
def test_nothing_needs_unix_or_a_utf8_locale(tmp_path):
    code = """
        import os, sys, warnings, numpy, platformdirs
        del os.fork, os.register_at_fork, os.sysconf, os.sched_getaffinity, os.getuid
        sys.modules.update(resource=None, fcntl=None, pwd=None)
        warnings.filterwarnings("error", category=EncodingWarning, module="krnl")
        import krnl
        kernel = krnl.ElementwiseKernel(krnl.Problem({"x": "i32"}, operation="3 * x"))
        print(kernel(numpy.ones(3 << 20, "i4")).numpy().min())
    """
    environment = {"KRNL_CACHE_DIR": str(tmp_path / "a b é"), "PYTHONWARNDEFAULTENCODING": "1", "KRNL_DRIVER": "direct"}
    assert run_python(code, environment=environment).splitlines()[-1] == "3"


LOCAL, VISIBLE, COHERENT, CACHED = 1, 2, 4, 8


@pytest.mark.parametrize(
    ("offered", "for_arrays", "for_staging"),
    [
        ([0, LOCAL, VISIBLE | COHERENT, VISIBLE | COHERENT | CACHED, LOCAL | VISIBLE | COHERENT], 1, 3),
        ([LOCAL | VISIBLE | COHERENT | CACHED], 0, 0),
        ([LOCAL | VISIBLE | CACHED, LOCAL | VISIBLE | COHERENT], 0, 1),
    ],
    ids=["discrete", "unified", "cached-but-not-coherent"],
)
def test_staging_is_always_coherent(offered, for_arrays, for_staging):
    chosen = [memory_types.choose(offered, 0xFF, on_host) for on_host in (False, True)]
    assert chosen == [for_arrays, for_staging]


@pytest.mark.device
@pytest.mark.parametrize(
    ("kind", "memory", "segment", "batch"),
    [
        ("discrete", 79 * GIB, 2 * GIB, 8 * GIB),
        ("discrete", 8 * GIB, 512 * MIB, GIB),
        ("discrete", GIB, 128 * MIB, 128 * MIB),
        ("integrated", 64 * GIB, 128 * MIB, 64 * MIB),
    ],
)
def test_a_slower_gpu_gets_shorter_submits(kind, memory, segment, batch):
    adapter = choice.choose_adapter(None)
    info = dataclasses.replace(adapter.info, kind=kind, memory_bytes=memory)
    limits = capabilities.Limits(binding_bytes=4 * GIB - 1, allocation_bytes=4 * GIB)
    engine = Engine(direct.DirectDriver(adapter, capabilities.Features()), info, limits, 0)
    assert (engine.pool.segment_bytes, engine.stream.max_bytes) == (segment, batch)
    engine.close()

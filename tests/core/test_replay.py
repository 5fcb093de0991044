"""Capturing calls and replaying them."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import krnl
from krnl._runtime import recording, stream
from tests.support import assert_same, random_bits
from tests.support.devices import TINY_LIMITS

MIB = 1 << 20
I32 = np.dtype("i4")


def step(x):
    return krnl.affine(x, 1, 1)


def scribble(device):
    """Overwrite whatever small blocks are free, and return them for a check that nothing else does."""
    return [krnl.full(size, -7, "i32", device) for size in (1, 64, 256, 1000, 4096) for _ in range(8)]


def assert_untouched(scribbled):
    assert all((x.numpy() == -7).all() for x in scribbled)


def test_the_calls_run_once_and_again_on_new_contents(fresh_device):
    x = krnl.arange(1000, dtype="i32")
    with krnl.capture() as graph:
        y = krnl.neg(step(x))
    assert_same(y, -np.arange(1, 1001, dtype=I32))
    for seed in range(3):
        x[...] = values = random_bits(I32, 1000, seed)
        graph.replay()
        assert_same(y, -(values + 1))


def test_replays_queue_up_in_order_with_other_work(fresh_device):
    x = krnl.zeros(100_000, "i32")
    with krnl.capture() as graph:
        krnl.affine(x, 3, 1, out=x)
    wanted = np.ones(100_000, I32)
    for iteration in range(3 * stream.MAX_IN_FLIGHT):
        graph.replay()
        wanted = 3 * wanted + 1
        if iteration % 7 == 0:
            krnl.neg(x, out=x)
            wanted = -wanted
    assert_same(x, wanted)


def test_a_replay_is_one_submit_and_records_nothing(fresh_device, monkeypatch):
    x = krnl.zeros(10, "i32")
    with krnl.capture() as graph:
        for _ in range(300):
            krnl.affine(x, 1, 1, out=x)
    fresh_device.synchronize()
    for name in ("bind", "create_recording"):
        monkeypatch.setattr(fresh_device._engine.driver, name, None)
    dispatches, submits = fresh_device.stats.dispatches, fresh_device.stats.submits
    graph.replay()
    assert (fresh_device.stats.dispatches - dispatches, fresh_device.stats.submits - submits) == (300, 1)
    assert_same(x, np.full(10, 600, I32))


@pytest.mark.parametrize(("limit", "value"), [("commands", 4), ("bytes", 4 * 8000)])
def test_a_long_graph_is_several_submits(fresh_device, monkeypatch, limit, value):
    if limit == "commands":
        monkeypatch.setattr(recording, "COMMANDS_PER_RECORDING", value)
    else:
        monkeypatch.setattr(fresh_device._engine.stream, "max_bytes", value)
    x = krnl.zeros(1000, "i32")
    with krnl.capture() as graph:
        for _ in range(10):
            krnl.affine(x, 1, 1, out=x)
    fresh_device.synchronize()
    submits = fresh_device.stats.submits
    graph.replay()
    assert fresh_device.stats.submits - submits == 3
    assert_same(x, np.full(1000, 20, I32))


def test_an_empty_graph_does_nothing(fresh_device):
    with krnl.capture() as graph:
        krnl.neg(krnl.empty(0, "i32"))
    graph.replay()
    assert fresh_device.stats.submits == 0


def test_a_graph_keeps_its_memory_until_it_is_dropped(fresh_device):
    x, unrelated = krnl.full(1000, 5, "i32"), krnl.zeros(1000, "i32")
    with krnl.capture() as graph:
        x = step(step(step(x)))  # Drops the input, whose memory no temporary may take.
    used = fresh_device.memory.used
    del unrelated
    assert fresh_device.memory.used == used - 4096
    scribbled = scribble(fresh_device)
    x[...] = 0
    graph.replay()
    del graph  # While it runs.
    scribbled += scribble(fresh_device)
    assert_same(x, np.full(1000, 8, I32))
    assert_untouched(scribbled)
    del scribbled
    assert fresh_device.memory.used == 4096


def test_temporaries_share_memory(fresh_device):
    x = krnl.zeros(MIB // 4, "i32")
    with krnl.capture() as graph:
        y = x
        for _ in range(100):
            y = step(y)
    assert fresh_device.memory.used == 3 * MIB
    x[...] = 1
    graph.replay()
    assert_same(y, np.full(MIB // 4, 101, I32))


def test_a_graph_outlives_the_streams_bindings_and_idle_buffers(fresh_device):
    x = krnl.zeros(2 * MIB, "i32")
    with krnl.capture() as graph:
        x += step(x)
    fresh_device._engine.stream.unbind()
    fresh_device.memory.limit = 0
    fresh_device.memory.limit = None
    graph.replay()
    assert_same(x, np.full(2 * MIB, 3, I32))
    del graph, x
    fresh_device.memory.limit = 0
    assert fresh_device.memory.reserved == 0


def test_dropped_graphs_free_their_recordings(fresh_device, monkeypatch):
    driver, freed = fresh_device._engine.driver, []
    free = driver.free_recording
    monkeypatch.setattr(driver, "free_recording", lambda recording: freed.append(free(recording)))
    x = krnl.zeros(10, "i32")
    for _ in range(20):
        with krnl.capture() as graph:
            krnl.affine(x, 1, 1, out=x)
        graph.replay()
    del graph
    assert_same(x, np.full(10, 40, I32))
    assert len(freed) == 20


@pytest.mark.parametrize("count", [3, 3 * TINY_LIMITS.binding_bytes + 1])
def test_host_data_is_frozen(tiny_device, count):
    values = random_bits(I32, count)
    source, x = values.copy(), krnl.zeros(count, "i32")
    with krnl.capture() as graph:
        step(x)  # Leaves a temporary that a constant must not take.
        y = krnl.asarray(source)
        y += x
    source[:] = 0
    krnl.asarray(np.zeros(20 * TINY_LIMITS.binding_bytes, I32))  # Goes round the staging ring.
    x[...] = 2
    graph.replay()
    graph.replay()
    assert_same(y, values + 2)


def test_each_command_keeps_its_uniform_buffer(fresh_device):
    values = random_bits(np.dtype("u2"), (2,) * 8)
    x, order = krnl.zeros(values.shape, "u16"), (1, 3, 5, 7, 0, 2, 4, 6)
    with krnl.capture() as graph:
        first, second = x.T - x, x.transpose(order) - x.T
    assert "uniform_buffer" in vars(fresh_device._engine)
    x[...] = values
    assert_same(x[::-1].T + x, values[::-1].T + values)
    graph.replay()
    assert_same(first, values.T - values)
    assert_same(second, values.transpose(order) - values.T)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 3), st.integers(0, 3)), max_size=25))
def test_any_program_replays_as_it_would_run(tiny_device, lines):
    def run(slots, upload):
        for kind, target, a, b in lines:
            if kind == 0:
                slots[target] = slots[a] - slots[b][::-1]
            elif kind == 1:
                slots[target] += slots[a]
            elif kind == 2:
                slots[target] = upload(random_bits(I32, 5000, a))
            else:
                slots[target] = slots[a] * 3 + slots[b]
        return slots

    inputs = [krnl.zeros(5000, "i32") for _ in range(4)]
    with krnl.capture() as graph:
        results = run(list(inputs), krnl.asarray)
    values = [random_bits(I32, 5000, 10 + seed) for seed in range(4)]
    for x, contents in zip(inputs, values, strict=True):
        x[...] = contents
    for _ in range(2):
        graph.replay()
        wanted = run(list(values), np.asarray)
    for got, expected in zip(results + inputs, wanted + values, strict=True):
        assert_same(got, expected)


def test_reductions_scans_gathers_and_sparse_rows_replay(tiny_device):
    rows = np.int64([2, 0, -1])
    pattern = scipy.sparse.csr_array(np.tril(np.ones((40, 40), I32)))
    x, places, matrix = krnl.zeros((3, 9000), "i32"), krnl.zeros(3, "i64"), krnl.sparse.asarray(pattern)
    with krnl.capture() as graph:
        results = [krnl.sum(x), krnl.cumsum(x, axis=1), x[rows], krnl.take(x, places, axis=0, mode="wrap")]
        row_sums = krnl.sum(matrix, axis=1)
    scribbled = scribble(tiny_device)
    x[...] = values = random_bits(I32, x.shape)
    places[...], row_sums[...] = rows, 0
    graph.replay()
    for got, wanted in zip(results, [values.sum(), values.cumsum(axis=1), values[rows], values[rows]], strict=True):
        assert_same(got, wanted)
    assert_same(row_sums, np.arange(1, 41))
    assert_untouched(scribbled)


def test_waiting_raises_inside(fresh_device):
    x = krnl.ones(1, "i32")
    with krnl.capture() as graph:
        for call in (x.numpy, x.item, lambda: bool(x), lambda: np.asarray(x), krnl.synchronize):
            with pytest.raises(krnl.KrnlError, match=r"waits for the device.*move it out"):
                call()
        x += 1
    graph.replay()
    assert x.item() == 3


def test_another_device_is_refused_or_named(shared_devices, full_device):
    x = krnl.ones(1, "i32", shared_devices["minimal"])
    with krnl.capture():
        for call in (lambda: step(x), lambda: krnl.neg(x, out=x), lambda: krnl.asarray([1], device=x.device)):
            with pytest.raises(krnl.KrnlError, match="another device"):
                call()
    with krnl.capture(x.device) as graph:
        x += 1
    graph.replay()
    assert x.item() == 3


def test_captures_do_not_nest_but_replays_are_captured(fresh_device):
    x = krnl.zeros(1000, "i32")
    with krnl.capture() as inner:
        x += step(x)
    with krnl.capture() as outer:
        with pytest.raises(RuntimeError, match="do not nest"), krnl.capture():
            pass
        with pytest.raises(RuntimeError, match="after its `with` block"):
            outer.replay()
        inner.replay()
        x += 10
    with pytest.raises(RuntimeError, match="captured once"), outer:
        pass
    del inner
    scribbled = scribble(fresh_device)
    outer.replay()
    assert_same(x, np.full(1000, 2 * 13 + 1 + 10, I32))
    assert_untouched(scribbled)


def test_other_threads_are_not_captured_and_may_capture_too(fresh_device):
    mine, theirs = krnl.zeros(1, "i32"), krnl.zeros(1, "i32")

    def other_thread():
        assert krnl.affine(theirs, 1, 100, out=theirs).item() == 100
        with krnl.capture(fresh_device) as graph:
            krnl.affine(theirs, 1, 1, out=theirs)
        return graph

    with ThreadPoolExecutor(1) as thread:
        with krnl.capture() as graph:
            mine += 1
            their_graph = thread.submit(other_thread).result()
            mine += 1
        thread.submit(graph.replay).result()
    assert (mine.item(), theirs.item()) == (4, 101)
    their_graph.replay()
    assert (mine.item(), theirs.item()) == (4, 102)


def test_an_exception_ends_the_capture_and_leaves_no_graph(fresh_device):
    x, graph = krnl.zeros(1000, "i32"), krnl.capture()

    def fail():
        with graph:
            krnl.neg(step(x), out=x)
            krnl.neg("text")

    with pytest.raises(TypeError):
        fail()
    with pytest.raises(krnl.KrnlError, match="without an exception"):
        graph.replay()
    assert_same(x, np.full(1000, -1, I32))
    gc.collect()
    assert fresh_device.memory.used == 4096


def test_lack_of_memory_inside_takes_nothing_from_the_graph(fresh_device):
    fresh_device.memory.limit = 10 * MIB
    x = krnl.zeros(MIB, "i32")
    with krnl.capture() as graph:
        x += step(x)
        with pytest.raises(krnl.OutOfMemoryError):
            krnl.ones(3 * MIB, "u8")
    graph.replay()
    assert_same(x, np.full(MIB, 3, I32))
    del graph
    assert krnl.ones(3 * MIB, "u8").numpy().all()


def test_replay_after_close(fresh_device):
    with krnl.capture() as graph:
        step(krnl.ones(3, "i32"))
    graph.replay()
    fresh_device.close()
    with pytest.raises(krnl.DeviceError, match="is closed"):
        graph.replay()
    with pytest.raises(krnl.DeviceError, match="is closed"), krnl.capture():
        pass

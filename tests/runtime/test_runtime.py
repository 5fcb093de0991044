"""The pool, the stream and staging, through both drivers."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import krnl
from krnl._runtime import pool, repeats, staging, stream
from krnl._runtime.drivers import interface as driver
from tests.support import DTYPES, assert_same, cast_reference, random_bits
from tests.support.devices import TINY_LIMITS

MIB = 1 << 20


def test_chained_ops_do_not_race_and_share_submits(fresh_device):
    x = krnl.zeros(100_003, "i32")
    for _ in range(300):
        x = krnl.affine(x, 1, 1)
    assert fresh_device.stats.dispatches == 301
    assert fresh_device.stats.submits <= 10
    assert_same(x, np.full(100_003, 300, np.int32))


def test_small_calls_wait_for_nothing(fresh_device):
    arrays = [krnl.neg(np.float32([i])) for i in range(20)]
    assert fresh_device.stats.submits == 0
    assert [x.item() for x in arrays] == [-i for i in range(20)]


def test_the_source_may_change_once_it_is_passed(fresh_device):
    source = np.ones(1000, np.float32)
    x = krnl.asarray(source)
    source[:] = 2
    assert_same(x, np.ones(1000, np.float32))


def test_a_long_queue_is_bounded(fresh_device, monkeypatch):
    monkeypatch.setattr(stream, "SUBMIT_BYTES", 1)
    monkeypatch.setattr(stream, "MAX_IN_FLIGHT", 3)
    monkeypatch.setattr(stream, "MAX_BINDINGS", 2)
    x = krnl.ones(1 << 18, "i32")
    for _ in range(50):
        x = krnl.abs(krnl.neg(krnl.affine(x, 1, 2)))
        assert len(fresh_device._engine.stream._in_flight) <= 3
    assert_same(x, np.full(1 << 18, 101, np.int32))


@pytest.mark.parametrize("source", DTYPES[::3], ids=str)
def test_arrays_span_buffers(tiny_device, source):
    values = random_bits(source, 3 * TINY_LIMITS.binding_bytes + 5)
    x = krnl.asarray(values)
    assert len(x._view.storage.blocks) > 3
    for target in map(np.dtype, ("u1", "f4", "i8")):
        assert_same(x.astype(target), cast_reference(values, target))


@pytest.mark.slow
def test_an_array_longer_than_a_binding_needs_more_than_65535_groups(fresh_device):
    count = fresh_device.limits.binding_bytes // 4 + 12_345
    assert fresh_device.limits.binding_bytes // 16 // fresh_device.limits.workgroup_invocations > 65_535
    assert np.array_equal(krnl.neg(krnl.arange(count, dtype="i32")).numpy(), -np.arange(count, dtype=np.int32))


@pytest.mark.slow
def test_more_than_2_to_the_32_elements(full_device):
    count = 2**32 + 1001
    x = krnl.arange(count, dtype="u8")
    values = krnl.bitwise_not(x, out=x).numpy()
    pattern = ~np.arange(1 << 24).astype(np.uint8)
    assert all(np.array_equal(values[i : i + 2**24], pattern[: count - i]) for i in range(0, count, 2**24))


def test_staging_is_bounded(fresh_device):
    values = random_bits(np.dtype("u4"), 3 * staging.CHUNKS * staging.CHUNK_BYTES // 4 + 1)
    assert np.array_equal(krnl.asarray(values).numpy(), values)
    assert len(fresh_device._engine.staging._ring) == staging.CHUNKS


def test_small_arrays_share_a_slab_and_give_it_back(fresh_device):
    arrays = [krnl.empty(1000, "u8") for _ in range(5000)]
    assert (fresh_device.memory.used, fresh_device.memory.reserved) == (5000 * 1024, pool.SLAB_BYTES)
    del arrays[::2]
    arrays.clear()
    assert fresh_device.memory.used == 0
    whole = krnl.empty(pool.SLAB_BYTES, "u8")  # Fits only if the blocks were merged.
    assert fresh_device.memory.reserved == whole.nbytes


def test_growing_arrays_do_not_pile_up_buffers(fresh_device):
    for mib in range(10, 120, 3):
        krnl.empty(mib * MIB, "u8")
    assert fresh_device.memory.reserved <= 1.1 * 120 * MIB + pool.SLAB_BYTES


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 40_000)), max_size=60))
def test_live_blocks_never_overlap(tiny_device, steps):
    slots = {}
    for slot, size in steps:
        slots[slot] = krnl.empty(size, "u8")
        blocks = [block for x in slots.values() for block in x._view.storage.blocks]
        spans = sorted((id(block.buffer), block.offset, block.offset + block.size) for block in blocks)
        assert all(a[0] != b[0] or a[2] <= b[1] for a, b in itertools.pairwise(spans))
        assert all(block.offset + block.size <= block.buffer.size for block in blocks)
        assert sum(block.size for block in slots[slot]._view.storage.blocks) >= size


def test_the_limit_holds_and_the_device_survives_it(fresh_device):
    fresh_device.memory.limit = 10 * MIB
    kept = krnl.ones(6 * MIB, "u8")
    for shape in (6 * MIB, (10**9, 10**9, 10**9)):
        with pytest.raises(krnl.OutOfMemoryError, match="limit") as failure:
            krnl.zeros(shape, "u8")
        assert isinstance(failure.value, MemoryError)
    assert fresh_device.memory.reserved <= 10 * MIB
    assert kept.numpy().all()
    del kept, failure
    assert not krnl.zeros(9 * MIB, "u8").numpy().any()


def test_a_failed_allocation_frees_idle_buffers_and_retries(fresh_device, monkeypatch):
    real = fresh_device._engine.driver.allocate

    def scarce(size, on_host):
        if not on_host and fresh_device.memory.reserved + size > 50 * MIB:
            raise driver.failure("vkAllocateMemory", -2)
        return real(size, on_host)

    monkeypatch.setattr(fresh_device._engine.driver, "allocate", scarce)
    krnl.ones(20 * MIB, "u8")
    assert krnl.ones(40 * MIB, "u8").numpy().all()


def test_threads_get_serial_results(fresh_device):
    def count_up(start):
        x = krnl.asarray(np.full(5000, start, np.int32), device=fresh_device)
        for _ in range(100):
            x = krnl.affine(x, 1, 1)
        return set(x.numpy().tolist())

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(count_up, range(8))) == [{100 + start} for start in range(8)]


def test_a_batch_that_a_loop_waits_for_is_recorded_once_and_runs_each_time(fresh_device, monkeypatch):
    recorded, encode = [], stream.encode
    monkeypatch.setattr(repeats, "_SIGHTINGS", 3)
    monkeypatch.setattr(stream, "encode", lambda *arguments: recorded.append(1) or encode(*arguments))
    x, large = krnl.zeros(100, "i32"), krnl.zeros(1 << 22, "i32")

    def turns(steps):
        return [x.__iadd__(step).sum().item() // 100 for step in steps]

    assert turns([1] * 40) == list(range(1, 41))
    assert len(recorded) < 20
    assert turns(range(2 * repeats.MAX_BATCHES))[-1] == (total := 40 + sum(range(2 * repeats.MAX_BATCHES)))
    for _ in range(10):
        large[-1].item()
    del large
    fresh_device.memory.limit = fresh_device.memory.reserved - 1  # Frees a buffer that a recording has used.
    assert turns([1] * 10) == list(range(total + 1, total + 11))

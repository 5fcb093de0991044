"""The kernels of sorting, on both tiers: the full device ranks by ballots, and the minimal one without subgroups."""

import numpy as np
import pytest

import krnl
from krnl._base.dtypes import U32
from krnl._launch.planners import sorting
from krnl._launch.planners.order import Order
from krnl._launch.probes import ballot as ballot_probe
from krnl._primitives.sort import SortParams, sort_rows
from krnl._runtime.pool import Pool
from tests.support import DTYPES, FLOATS, assert_same, bits, hard_values, random_bits

F32 = np.dtype("f4")
# Dtypes of 32 bits share their pipelines, as do the narrower and the wider ones.
BY_COST = [pytest.param(x, marks=[pytest.mark.slow] * (x.itemsize != 4), id=x.name) for x in DTYPES]
LONG = 9001  # More than a workgroup's tile on any device.


def stable_order(x, descending):
    with np.errstate(invalid="ignore"):
        keys = x.astype("f8") if x.dtype in FLOATS else x
    return np.argsort((-keys if x.dtype in FLOATS else ~keys) if descending else keys, kind="stable")


def check(x, counts=(), directions=(False, True)):
    """Even the sign of a zero and the payload of a NaN must arrive."""
    array = krnl.asarray(x)
    for descending in directions:
        indices = stable_order(x, descending)
        values = bits(np.take_along_axis(x, indices, -1))
        assert_same(bits(krnl.sort(array, descending=descending).numpy()), values)
        assert_same(krnl.argsort(array, descending=descending), indices)
        for k in counts:
            got = krnl.topk(array, k, largest=descending)
            assert_same(bits(got[0].numpy()), values[..., :k])
            assert_same(got[1], indices[..., :k])


def with_ties(dtype, shape):
    return np.random.default_rng(0).choice(hard_values(dtype), shape)


@pytest.mark.parametrize("dtype", BY_COST)
def test_each_method(device, dtype):
    for shape in ((700, 3), (30, 100), (2, LONG)):
        check(with_ties(dtype, shape), (1, min(40, shape[1]), shape[1] // 2))


def test_lengths_around_the_tiles(device):
    for length in (1, 2, 5, 7, 8, 9, 31, 33, 511, 1023, 1024, 1025, 2048, 2049, 4097, 8191, 8192):
        check(with_ties(F32, (3, length)), (length // 33,), [True])


@pytest.mark.parametrize("kind", ["ascending", "descending", "constant", "nan", "few"])
def test_regular_data(device, kind):
    at = np.arange(LONG, dtype=F32)
    check({"ascending": at, "descending": -at, "constant": 0 * at, "nan": at + np.nan, "few": at % 3}[kind], (1, 200))


def test_the_last_elements_beat_a_short_sections_padding(device):
    for dtype, last in ((np.int32, 2**31 - 1), (np.int32, -(2**31)), (np.uint32, 0), (F32, np.nan)):
        x = np.full(LONG, last, dtype)
        x[-1] = 5
        check(x, (3,))


@pytest.mark.slow
def test_many_tiles_and_repeated_selection(device):
    check(random_bits(F32, 700_001), (1, 40, 3000), [True])


def test_stretches_of_several_tiles(device, monkeypatch):
    monkeypatch.setattr(sorting, "STRETCHES", 5)
    check(random_bits(F32, (2, 13_001)), (), [False])


def test_searching_for_values_in_any_order(device):
    vector = np.arange(3001, dtype=F32) // 3
    for values in (np.linspace(-9, 1009, LONG, dtype=F32).round(), np.full(LONG, 500, F32), with_ties(F32, LONG)):
        for side in ("left", "right"):
            assert_same(krnl.searchsorted(vector, values, side), np.searchsorted(vector, values, side))


def test_only_the_low_bits(device):
    for length, count in ((50, 3), (LONG, 1), (LONG, 11), (LONG, 20)):
        x = random_bits(np.dtype("u4"), length)
        values, indices = sort_rows(krnl.asarray(x), SortParams(Order(U32, low_bits=count), length, True, U32))
        assert_same(indices, np.argsort(x % 2**count, kind="stable").astype("u4"))
        assert_same(values, x[indices.numpy()])


@pytest.mark.slow
def test_across_segments(tiny_device):
    for shape in ((300, 30), (2, 4500)):
        check(with_ties(F32, shape), (7,), [True])
    vector, values = with_ties(F32, 5000), with_ties(F32, (2, 1500))
    vector = vector[stable_order(vector, False)]
    with np.errstate(invalid="ignore"):
        assert_same(krnl.searchsorted(vector, values), np.searchsorted(vector.astype("f8"), values.astype("f8")))


def test_inputs_that_broke_other_libraries(full_device):
    assert_same(krnl.sort(np.float32([2, -np.nan, -np.inf, np.nan])), np.float32([-np.inf, 2, np.nan, np.nan]))
    assert krnl.argsort(np.float32([0.0, -0.0, -1, 0.0, -0.0])).tolist() == [2, 0, 1, 3, 4]
    lowest = np.full(5, np.finfo(F32).min)
    lowest[3] = 1
    assert krnl.topk(lowest, 3)[1].tolist() == [3, 0, 1]
    assert krnl.topk((np.arange(5003) * 7 % 5003).astype(F32), 1500)[1][-1].item() == 4074


@pytest.mark.slow
def test_very_many_short_columns(full_device):
    x = np.float32([[2], [0], [1]]).repeat(2**22 + 3, 1)
    assert (krnl.argsort(x, 0).numpy() == [[1], [2], [0]]).all()


def scratch(monkeypatch, function, x):
    """The most memory that a call holds besides its input and its result, as a multiple of the input."""
    seen, allocate = [], Pool.allocate

    def watched(pool, *arguments, **keywords):
        storage = allocate(pool, *arguments, **keywords)
        seen.append(x.device.memory.used)
        return storage

    function(x)  # A device's first radix sort also runs the trial of its ballots.
    with monkeypatch.context() as patch:
        patch.setattr(Pool, "allocate", watched)
        result = function(x)
    assert result is not None
    return (max(seen) - x.device.memory.used) / x.nbytes


@pytest.mark.parametrize("dtype", BY_COST)
def test_scratch_memory(device, monkeypatch, dtype):
    x = krnl.asarray(random_bits(dtype, 16384))
    for function in (krnl.sort, krnl.argsort, lambda x: krnl.topk(x, x.size)):
        assert 0 < scratch(monkeypatch, function, x) <= 3
    assert scratch(monkeypatch, lambda x: krnl.topk(x, 10), x) < 0.5


@pytest.mark.slow
def test_scratch_memory_across_segments(tiny_device, monkeypatch):
    for shape in ((2304,), (9216,), (96, 96)):
        x = krnl.asarray(random_bits(F32, shape))
        assert all(scratch(monkeypatch, function, x) <= 3 for function in (krnl.sort, krnl.argsort))


def test_ballots_are_used_where_the_device_has_them(shared_devices):
    assert shared_devices["full"]._executor.caps.ranks_by_ballot()
    assert not shared_devices["minimal"]._executor.caps.ranks_by_ballot()


@pytest.mark.slow
def test_a_wrong_result_fails_the_trial(full_device, monkeypatch):
    radix = sorting.SortPlanner.radix
    monkeypatch.setattr(
        sorting.SortPlanner, "radix", lambda self, x, order, to: radix(self, x, order._replace(low_bits=7), to)
    )
    assert not ballot_probe.ranks_by_ballot(full_device._engine, full_device.features)

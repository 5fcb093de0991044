"""The ways in which row kernels take large arrays, tried on small ones."""

import dataclasses

import numpy as np
import pytest
import scipy.special

import krnl
from krnl._launch.pipelines import Pipelines
from krnl._launch.planners import reduce_config, rows
from krnl._runtime.capabilities import NVIDIA, TURNIP, Limits
from krnl._runtime.steps import Pipeline
from tests.support import BF16, assert_same
from tests.support.reductions import assert_reduced, reference, sample

F32, U8 = np.dtype("f4"), np.dtype("u1")
slow = pytest.mark.slow


@pytest.fixture
def dispatches(monkeypatch):
    """Takes all rows for large, and lists the dispatches that are planned. No other test may have these shapes."""
    planned, plan = [], rows.row_dispatch
    monkeypatch.setattr(reduce_config, "_LARGE", 0)
    monkeypatch.setattr(rows, "row_dispatch", lambda *arguments: planned.append(plan(*arguments)) or planned[-1])
    return planned


def at_odd_offset(values):
    padded = np.concatenate([values.ravel()[:3], values.ravel()])
    return krnl.asarray(padded)[3:].reshape(values.shape)


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "way"),
    [
        ("sum", BF16, (19, 1003), "SHIFTED"),
        ("argmax", U8, (3, 41_003), "SHIFTED"),
        ("sum", F32, (5, 307, 7), "INTERLEAVED"),
        ("cumsum", BF16, (23, 83), "SURE_ELEMENTS"),
        pytest.param("var", F32, (19, 1003), "SHIFTED", marks=slow),
        pytest.param("max", U8, (2, 1003, 131), "INTERLEAVED", marks=slow),
        pytest.param("cummax", U8, (2, 1003, 11), "INTERLEAVED", marks=slow),
        pytest.param("cumsum", F32, (2, 13, 71), "SURE_ELEMENTS", marks=slow),
    ],
    ids=str,
)
def test_reductions_and_scans(full_device, dispatches, name, dtype, shape, way):
    values = sample(name, dtype, shape)
    assert_reduced(name, getattr(krnl, name)(at_odd_offset(values), 1), reference(name, values, 1))
    assert dispatches[0].specialization[way]


@pytest.mark.parametrize(
    ("dtype", "shape", "way"),
    [
        (BF16, (37, 83), "SPREAD"),
        (BF16, (33, 16_411), "SHIFTED"),
        pytest.param(F32, (3, 1283), "SPREAD", marks=slow),
        pytest.param(F32, (33, 2063, 5), "HAS_LEFT_OVER", marks=slow),
    ],
    ids=str,
)
def test_softmax(device, dispatches, dtype, shape, way):
    values = np.random.default_rng(0).normal(size=shape).astype(dtype)
    values[1, -1], values[2, :9] = np.nan, -np.inf
    got = krnl.softmax(at_odd_offset(values), 1).numpy().astype(float)
    np.testing.assert_allclose(got, scipy.special.softmax(values.astype(float), 1), 3e-6 if dtype == F32 else 2**-8)
    if device.features.subgroup_size:  # A minimal device's workgroups take shorter rows.
        assert dispatches[-1].specialization[way]


@pytest.mark.parametrize("shape", [(3, 20_011), pytest.param((2, 3001, 5), marks=slow)], ids=str)
def test_many_long_rows_are_scanned_in_one_pass(full_device, dispatches, monkeypatch, shape):
    monkeypatch.setattr(reduce_config, "_BUSY_THREADS", 1)
    values = sample("cumsum", F32, shape)
    assert_reduced("cumsum", krnl.cumsum(at_odd_offset(values), 1), reference("cumsum", values, 1))
    assert len(dispatches) == 1
    assert dispatches[0].specialization["STEPS"] > 1


def test_carries_that_one_thread_scans_in_place(full_device, dispatches):
    values = sample("cummax", U8, (3, 9223))
    assert_reduced("cummax", krnl.cummax(values, 1), reference("cummax", values, 1))
    assert dispatches[1].specialization["GROUP_SIZE"] == 1


def test_equal_rows_give_equal_bits_wherever_they_start(full_device, dispatches):
    row = np.random.default_rng(0).normal(size=1003).astype(BF16)
    sums = krnl.sum(np.tile(row, (17, 1)), 1, dtype="f32").numpy()
    assert_same(sums, np.full(17, sums[0]))


def test_only_large_rows_that_are_reduced_again_use_subgroups(full_device, dispatches):
    x = krnl.ones((7, 211), "f32")
    assert krnl.rms_norm(x, eps=0).numpy().sum() == x.sum(1).numpy().sum() == x.size
    shuffles = ["shuffle" in dispatch.kernel.needs.subgroup_operations for dispatch in dispatches[-2:]]
    assert shuffles == [full_device._executor.caps.shuffle_size > 0, False]


@pytest.mark.parametrize(
    ("driver_id", "dtype", "largest", "elements"),
    [(NVIDIA, "f16", 1024, 32), (TURNIP, "f16", 512, 32), (TURNIP, "f64", 256, 8)],
)
def test_columns_leave_other_gpus_enough_registers(
    open_device, dispatches, monkeypatch, driver_id, dtype, largest, elements
):
    """With more, `make vendors` finds spills on Adreno. Nothing is compiled or run."""
    with open_device("direct", "minimal") as device:
        executor, limits = device._executor, Limits(workgroup_invocations=1024, shared_memory_bytes=32 << 10)
        executor.caps = dataclasses.replace(executor.caps, limits=limits, is_cpu=False, driver_id=driver_id)
        monkeypatch.setattr(Pipelines, "get", lambda _, spec, *rest: Pipeline(None, spec.name))
        monkeypatch.setattr(device._engine.stream, "dispatch", lambda launches: None)
        for function in (krnl.softmax, krnl.cumsum):
            for length in (60, 255, 3001):
                function(krnl.empty((length, 1100), dtype), axis=0)
        device.synchronize()
    device.close()
    assert max(x.block_size for x in dispatches) == largest
    assert max(x.specialization.get("ELEMENTS", 0) for x in dispatches) <= elements

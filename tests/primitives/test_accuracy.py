"""Every float op against its reference, to the bound in its row."""

import math

import numpy as np
import pytest

from krnl import _table
from krnl._base.dtypes import F32, F64
from krnl._cli.selftest import ulp
from tools.accuracy import measure
from tools.accuracy.reference import NUMPY, all_references

OPS = _table.builtin()
REFERENCES = all_references()
CASES = [(name, dtype) for name, op in OPS.items() if name in REFERENCES for dtype in op.ulp]


def check(name, dtype, f32_points, f64_points):
    points = f64_points if dtype is F64 else f32_points
    operands = measure.operands_for(OPS[name], REFERENCES[name], dtype, points, seed=0)
    worst = measure.measure(OPS[name], REFERENCES[name], dtype, operands)
    assert worst.share <= 1, f"{name} in {dtype}: {worst}"


@pytest.mark.parametrize(("name", "dtype"), CASES, ids=str)
def test_within_bound(full_device, name, dtype):
    check(name, dtype, 1 << 16, 1 << 10)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [pytest.param(name, dtype, marks=[pytest.mark.slow] * dtype.is_half) for name, dtype in CASES if dtype is not F64],
    ids=str,
)
def test_within_bound_on_a_minimal_device(shared_devices, name, dtype):
    with shared_devices["minimal"]:
        check(name, dtype, 1 << 14, 0)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "dtype"), [case for case in CASES if not case[1].is_half], ids=str)
def test_within_bound_over_a_sweep(full_device, name, dtype):
    check(name, dtype, 1 << 21, 1 << 14)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in ("exp", "log", "fmod", "floor", "affine") else pytest.mark.slow)
        for name, dtype in CASES
        if dtype is F64
    ],
)
def test_f64_within_bound_in_software(shared_devices, name):
    with shared_devices["minimal"]:
        check(name, F64, 0, 1 << 11)


@pytest.mark.parametrize(
    ("got", "wanted", "error"),
    [
        (1 + 2**-22, 1, 2),
        (1, 1 - 2**-26, 0.25),
        (2**-149, 0, 1),
        (0.0, 2**-140, 512),
        (math.inf, 1e39, 0),
        (math.inf, 2.0**128 - 2.0**104, 1),
        (2.0**128 - 2.0**104, math.inf, math.inf),
        (0.0, -0.0, math.inf),
        (math.nan, 1, math.inf),
        (1, math.nan, math.inf),
        (math.nan, math.nan, 0),
    ],
)
def test_the_measure_itself(got, wanted, error):
    with np.errstate(all="ignore"):
        errors = ulp.ulp_errors(NUMPY, F32, np.float64([got]), np.float64([wanted]), may_flush=False)
    assert errors.tolist() == [error]

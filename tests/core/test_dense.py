"""Elementwise calls on shapes that were never seen, which borrow the plan of another shape."""

import numpy as np
import pytest

import krnl
from krnl._primitives.map import Map
from tests.support import assert_same, random_bits


@pytest.mark.slow
@pytest.mark.parametrize(("profile", "dtype"), [("full", "i1"), ("full", "i2"), ("full", "i8"), ("tiny", "i4")])
def test_any_length_and_start(shared_devices, profile, dtype):
    host, rng = random_bits(np.dtype(dtype), 5000), np.random.default_rng(0)
    x = krnl.asarray(host, device=shared_devices[profile])
    for length in [1, 0, *rng.integers(1, 4900, 15).tolist()]:
        part = slice(start := int(rng.choice([0, 3, 16, 48])), start + length)
        assert_same(x[part] * 3 + x[:length], host[part] * 3 + host[:length])
        assert_same(x[part] / 2, host[part] / 2)
        assert_same(x[part][None] < 5, host[part][None] < 5)


def test_a_shape_is_planned_only_when_it_repeats(fresh_device, monkeypatch):
    x, planned, plan = krnl.asarray(np.arange(100, dtype="f4")), [], Map.plan
    monkeypatch.setattr(Map, "plan", lambda *given: planned.append(given[3][0].shape) or plan(*given))
    for length in (10, 20, 30, 20, 20, 40):
        assert (x[:length] * 2).tolist() == list(range(0, 2 * length, 2))
    assert planned == [(10,), (20,)]

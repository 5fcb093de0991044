"""A call that takes a slower way gives the right result, and says so once."""

import contextlib
import dataclasses
import re
import warnings

import numpy as np
import pytest

import krnl
from krnl._base.dtypes import F16
from krnl._codegen import cache
from krnl._core import notices
from krnl._runtime import choice
from krnl._runtime.drivers.interface import failure
from tests.support import assert_same, fft


@pytest.fixture(autouse=True)
def said(monkeypatch):
    monkeypatch.setattr(notices, "_given", set())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


@pytest.fixture
def without_float64(open_device, monkeypatch):
    adapter = choice.choose_adapter(None)
    enabled = adapter.features.enabled - {"shaderFloat64"}
    lacking = dataclasses.replace(
        adapter, features=dataclasses.replace(adapter.features, float64=False, enabled=enabled)
    )
    monkeypatch.setattr(choice, "choose_adapter", lambda wanted: lacking)
    with contextlib.closing(open_device("direct", "full")) as device, device:
        yield device


def test_a_large_array_in_software_f64_is_named_once(without_float64, said):
    small, large = krnl.ones(1000), krnl.ones(notices.LARGE)
    assert (small + small)[0].item() == 2
    narrow = large.astype("f32")  # The remedy itself needs no arithmetic.
    assert (narrow + narrow)[0].item() == 2
    assert (large > large)[0].item() is False
    assert not said
    assert (large + large)[-1].item() == 2
    assert (large[1:] + large[1:] + large[0])[-1].item() == 3
    assert (large + large)[-1].item() == 2
    (notice,) = said
    assert (notice.category, notice.filename) == (RuntimeWarning, __file__)
    assert "in software" in str(notice.message)
    assert 'x.astype("f32")' in str(notice.message)


def test_a_large_complex_array_is_named_too(without_float64, said):
    large = krnl.ones(notices.LARGE, "c128")
    assert (large + large)[-1].item() == 2
    assert ["in software" in str(notice.message) for notice in said] == [True]


def test_native_f64_and_the_minimal_profile_get_no_notice(device, said):
    large = krnl.ones(notices.LARGE)
    assert (large + large)[-1].item() == 2
    assert bool(said) == (device.profile == "full" and not device.features.float64)


@pytest.fixture
def refused(open_device, monkeypatch):
    """The kernels of faster tiers that a new device's driver has refused. Their trials have passed."""
    with contextlib.closing(open_device("direct", "full")) as device, device:
        caps, driver, kernels, names = device._executor.caps, device._engine.driver, [], []
        assert caps.ranks_by_ballot()
        caps.matrix_units(F16)

        def load(kernel, real=cache.load):
            kernels.append(kernel)
            return real(kernel)

        def create(*arguments, real=driver.create_pipeline):
            if kernels[-1].needs.features or re.match(r"fft_\d", kernels[-1].name):
                names.append(kernels[-1].name)
                raise failure("vkCreateComputePipelines", -3)
            return real(*arguments)

        monkeypatch.setattr(cache, "load", load)
        monkeypatch.setattr(driver, "create_pipeline", create)
        yield names


def gave_way(refused, said):
    """Whether a kernel was refused, which was tried once and is named once."""
    assert len(refused) == len(set(refused))
    assert [refused[0] in str(notice.message) for notice in said] == [True] * bool(refused)
    return bool(refused)


def whole_numbers(dtype, *shape):
    return np.random.default_rng(0).integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["f8", "f2"])
def test_a_product_gives_way_to_the_plain_tier(refused, said, dtype):
    device, (a, b) = krnl.default_device(), whole_numbers(dtype, 2, 40, 40)
    assert_same(krnl.matmul(a, b), a @ b)
    assert_same(krnl.matmul(a[1:], b), a[1:] @ b)
    has_tier = device.features.float64 if dtype == "f8" else device._executor.caps.matrix_units(F16) is not None
    assert gave_way(refused, said) == has_tier


@pytest.mark.slow
def test_a_fused_product_gives_way_to_the_plain_tier(refused, said):
    a, b = whole_numbers("f8", 2, 40, 40)
    assert_same(krnl.fuse(lambda a, b: a @ b + a)(krnl.asarray(a), krnl.asarray(b)), a @ b + a)
    assert gave_way(refused, said) == krnl.default_device().features.float64


@pytest.mark.slow
def test_an_fft_gives_way_to_the_looped_kernel(refused, said):
    values = fft.signal("f4", 1100, 60)
    fft.assert_close(krnl.fft.rfft(krnl.asarray(values)), "rfft", values)
    assert gave_way(refused, said)


@pytest.mark.slow
def test_a_sort_gives_way_to_the_plain_tier(refused, said):
    values = whole_numbers("i1", 100_003)
    assert_same(krnl.sort(krnl.asarray(values)), np.sort(values))
    assert gave_way(refused, said)

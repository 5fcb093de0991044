"""Products use the matrix units only where the device, the allow-list, the switch and a trial all agree."""

import contextlib
import dataclasses

import numpy as np
import pytest

import krnl
from krnl._base.dtypes import BF16, F16, F32
from krnl._cli.selftest.system import product_tiers
from krnl._codegen import cache
from krnl._launch.matrix_units import NEEDS, offered
from krnl._launch.probes import matrix as matrix_probe
from krnl._launch.probes.matrix import MatrixTier
from krnl._runtime.capabilities import Features, MatrixShape
from tests.support import assert_same
from tests.support.devices import DRIVERS

NVIDIA = (0x10DE, 4)


def features(*shapes):
    return Features(
        enabled=NEEDS[F16].features | NEEDS[BF16].features,
        subgroup_size=32,
        subgroup_operations=frozenset({"basic"}),
        matrix_shapes=tuple(MatrixShape(*shape) for shape in shapes),
    )


CAPABLE = features((16, 16, 16, "f16", "f32"))


@pytest.mark.parametrize(
    ("shapes", "side"),
    [
        ([(16, 8, 16), (32, 32, 32), (16, 16, 16), (8, 8, 8)], 16),
        ([(8, 8, 8), (32, 32, 32), (64, 64, 16)], 32),
        ([(8, 16, 16), (4, 4, 4)], None),
        ([], None),
    ],
)
def test_the_shape(shapes, side):
    units = offered(features(*((*shape, "f16", "f32") for shape in shapes)), F16)
    assert units == (side and (side, side, side, 32, NEEDS[F16], "float16_t"))


def test_sums_must_be_f32_and_every_need_met():
    device = features((16, 16, 16, "f16", "f16"), (16, 16, 16, "bf16", "f32"), (16, 16, 16, "f32", "f32"))
    assert [offered(device, dtype) is not None for dtype in (F16, BF16, F32)] == [False, True, False]
    assert offered(dataclasses.replace(device, enabled=device.enabled - {"computeFullSubgroups"}), BF16) is None


@pytest.mark.parametrize(
    ("changed", "objection"),
    [
        ({}, None),
        ({"is_wanted": False}, "KRNL_MATRIX_UNITS is off"),
        ({"features": Features()}, "offers no cooperative matrices"),
        ({"maker": (0x8086, 6)}, "trusted only under"),
        ({"maker": (0x1002, 1)}, "trusted only under"),
        ({"is_available": False}, "install glslang"),
        ({"is_right": False}, "wrong results"),
    ],
)
def test_any_objection_keeps_the_plain_tier(monkeypatch, changed, objection):
    given = {"features": CAPABLE, "maker": NVIDIA, "is_wanted": True, "is_available": True, "is_right": True} | changed
    is_available, answers = given.pop("is_available"), [given.pop("is_right")]
    monkeypatch.setattr(cache, "is_available", lambda kernel: is_available)
    monkeypatch.setattr(matrix_probe, "gives_right_results", lambda *arguments: answers.pop())  # Only once.
    tier = MatrixTier(None, **given)
    assert (tier.units(F16) is None) == (objection is not None)
    assert objection in tier.objection(F16) if objection else tier.objection(F16) is None


def test_a_bad_switch_is_a_clear_error(monkeypatch):
    monkeypatch.setenv("KRNL_MATRIX_UNITS", "0")
    with pytest.raises(ValueError, match="KRNL_MATRIX_UNITS must be 'on' or 'off', not '0'"):
        krnl.Device()


@pytest.fixture(params=DRIVERS)
def new_device(request, open_device):
    """Opens devices that have not yet been asked about their units."""
    with contextlib.ExitStack() as stack:
        yield lambda profile="full": stack.enter_context(
            stack.enter_context(contextlib.closing(open_device(request.param, profile)))
        )


@pytest.fixture
def has_units(full_device, request):
    """With --matrix-units the device must have them. Otherwise the tests hold it to whichever it says."""
    return request.config.getoption("--matrix-units") or full_device._executor.caps.matrix_units(F16) is not None


@pytest.fixture
def loaded(monkeypatch):
    """The names of the kernels with cooperative matrices that get a pipeline."""
    names, load = [], cache.load

    def noted(kernel):
        if "cooperativeMatrix" in kernel.needs.features:
            names.append(kernel.name)
        return load(kernel)

    monkeypatch.setattr(cache, "load", noted)
    return names


def halves():
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 128, 128))
    return krnl.asarray(a, "f16"), krnl.asarray(b, "f16"), (a @ b).astype(np.float16)


@pytest.mark.parametrize("call", [krnl.matmul, krnl.fuse(lambda a, b: a @ b)], ids=["eager", "fused"])
def test_products_use_the_units(has_units, new_device, loaded, call):
    device = new_device()
    a, b, wanted = halves()
    assert not loaded  # Most programs never need the trial.
    assert_same(call(a, b), wanted)
    assert bool(set(loaded) - {"probe_matrix_f16"}) == has_units
    assert ("on the matrix units" in product_tiers(device)[0]) == has_units


@pytest.mark.parametrize(("switch", "profile", "why"), [("off", "full", "is off"), ("on", "minimal", "is minimal")])
def test_they_can_be_turned_off(new_device, loaded, monkeypatch, switch, profile, why):
    monkeypatch.setenv("KRNL_MATRIX_UNITS", switch)
    device = new_device(profile)
    a, b, wanted = halves()
    assert_same(a @ b, wanted)
    (line,) = product_tiers(device)
    assert line.startswith("f16 and bf16 on the plain tier")
    assert line.endswith(why)
    assert not loaded


def test_the_trial_leaves_no_trace_in_a_capture(has_units, new_device):
    device = new_device()
    x = krnl.zeros(3, "i32")
    with krnl.capture() as graph:
        x += 1
        before = device.stats.dispatches
        assert (device._executor.caps.matrix_units(F16) is not None) == has_units
        assert device.stats.dispatches == before
    graph.replay()
    assert device.stats.dispatches == before + 1
    assert x.tolist() == [2] * 3


def test_the_trial_finds_sums_that_were_rounded_to_f16(new_device, monkeypatch):
    staging = (device := new_device())._engine.staging

    def rounding(storage, start, target, download=staging.download):
        download(storage, start, target)
        sums = target.view(np.float32)
        sums[:] = (sums / 16).astype(np.float16).astype(np.float32) * 16

    monkeypatch.setattr(staging, "download", rounding)
    assert device._executor.caps.matrix_units(F16) is None

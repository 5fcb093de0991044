"""The FFT's kernels on lengths of each kind, beside a transform in extended precision."""

import math

import pytest

import krnl
from krnl._base.dtypes import F32, F64
from krnl._base.layout import contiguous
from krnl._launch.plan import Operand
from krnl._launch.planners import fft as planning
from krnl._launch.planners.fft_tiles import factors, radices
from krnl._primitives.fft import transformed
from krnl._primitives.fft_long import long_transform
from tests.support import assert_same
from tests.support.fft import assert_accurate, assert_close, signal

slow = pytest.mark.slow


def check(name, dtype, shape, points=None, axis=-1):
    host = signal(dtype, *shape)
    assert_accurate(getattr(krnl.fft, name)(host, points, axis), name, host, points, axis)


@pytest.fixture
def unrolling(monkeypatch):
    """Small calls take the kernels of large ones. Plans are kept, so no other test may have the same shapes."""
    monkeypatch.setattr(planning, "MIN_UNROLLED_POINTS", 0)
    kernels, unrolled = [], planning.kernels.unrolled
    monkeypatch.setattr(planning.kernels, "unrolled", lambda *x: kernels.append(x) or unrolled(*x))
    yield
    assert kernels


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_every_short_length(device, dtype):
    for points in range(1, 70):
        host = signal(dtype, 3, points)
        assert_close(krnl.fft.fft(host), "fft", host)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("points", [341, 343, 682, 686, 1000, 1009, 1024, 1029, 2048, 2 * 1009, 15015])
def test_lengths_around_every_tile(device, dtype, points):
    check("fft", dtype, (2, points))


@pytest.mark.parametrize("name", ["ifft", "rfft", "irfft", "hfft", "ihfft"])
@pytest.mark.parametrize("points", [1500, 1375, 2 * 331, 661])
def test_real_and_inverse_transforms_in_several_passes(full_device, name, points):
    for length in (points // 3, points + 5):
        check(name, "f4" if name in ("rfft", "ihfft") else "c8", (2, length, 3), points, 1)


@slow
@pytest.mark.parametrize("points", [3**10, 50_021])
def test_three_passes(shared_devices, points):
    with shared_devices["minimal"]:
        check("fft", "c16", (points,))


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "points", "axis"),
    [
        ("fft", "c8", (11, 1000), None, 1),
        ("irfft", "c8", (23, 11), 37, 1),
        ("rfft", "f4", (23, 20), 24, 1),
        ("irfft", "c8", (23, 9), 18, 1),
        pytest.param("ihfft", "f4", (3, 512), None, 1, marks=slow),
        pytest.param("hfft", "c8", (3, 501), None, 1, marks=slow),
        pytest.param("ihfft", "f4", (7, 70), 74, 1, marks=slow),
        pytest.param("irfft", "c8", (7, 37), 74, 1, marks=slow),
        pytest.param("rfft", "f4", (7, 23), 24, 1, marks=slow),
        pytest.param("ifft", "c8", (7, 2048), None, 1, marks=slow),
        pytest.param("fft", "c8", (3, 5**5), None, 1, marks=slow),
        pytest.param("fft", "c8", (7, 1009), None, 1, marks=slow),
        pytest.param("rfft", "f4", (7, 130, 5), 143, 1, marks=slow),
        pytest.param("fft", "c8", (7, 37, 3), None, 1, marks=slow),
        pytest.param("fft", "c8", (301, 34), None, 1, marks=slow),
        pytest.param("hfft", "c8", (7, 3000), 6075, 1, marks=slow),
        pytest.param("ifft", "c16", (7, 360), None, 1, marks=slow),
    ],
)
def test_unrolled_kernels(full_device, unrolling, name, dtype, shape, points, axis):
    check(name, dtype, shape, points, axis)


@slow
@pytest.mark.parametrize("points", [3**8, 2053])
def test_unrolled_kernels_within_the_least_limits(shared_devices, unrolling, points):
    with shared_devices["minimal"]:
        check("fft", "c8", (7, points))


def test_a_fold_keeps_the_ends_of_a_spectrum_real(full_device, unrolling):
    spectrum = signal("c8", 22, 10)
    spectrum.imag[:, ::9] = math.nan
    assert_close(krnl.fft.irfft(spectrum), "irfft", spectrum)
    values = signal("f4", 22, 24)
    values[5, 1] = math.inf
    result = krnl.fft.rfft(values)
    assert not result.imag[:, ::12].any()
    assert krnl.isfinite(result).all(1).tolist() == [row != 5 for row in range(22)]


@slow
def test_a_long_row(full_device):
    check("fft", "c8", (1 << 21,))


@pytest.mark.parametrize("real", [F32, F64], ids=str)
def test_every_unrolled_plan_fits_its_device(device, real):
    caps, dtype = device._executor.caps, real.complex_dtype
    for points in (*range(2, 300), *range(300, 24_000, 125), 1 << 23, 10**7, 10**7 + 19):
        for inner in (1, 5):
            planner, layout = planning.FftPlanner(caps, real, True), contiguous((2, points, inner))
            planner.transform(Operand(0, layout, dtype), Operand(1, layout, dtype), planning.Transform(points))
            for dispatch in planner.plan.dispatches:
                tile = dispatch.kernel.values["tile"]
                assert 0 < tile.shared_bytes <= caps.limits.shared_memory_bytes
                assert dispatch.block_size <= caps.limits.workgroup_invocations


def test_factors_are_few_and_alike():
    assert [factors(n, 16) for n in (1000, 2048, 13, 34)] == [(10, 10, 10), (16, 16, 8), (13,), None]
    assert factors(1 << 23, 1343) == (256, 256, 128)
    assert all(math.prod(factors(n, 300)) == n for n in range(1, 600) if n < 300 or n % 2 == 0)


def test_a_large_prime_is_a_stage_of_its_own():
    assert [radices(n, F32) for n in (17, 31 * 31, 19 * 200)] == [(17,), (31, 31), (19, 8, 5, 5)]


def test_a_new_length_of_a_small_call_compiles_nothing(full_device):
    krnl.fft.fft(krnl.ones(8, "c64"))
    x, made = krnl.ones(997, "c64"), len(full_device._executor.pipelines)
    krnl.fft.ifft(krnl.fft.fft(x, 998), 999)
    assert len(full_device._executor.pipelines) == made


def test_the_same_call_gives_the_same_bits(full_device):
    x = krnl.asarray(signal("c8", 9, 1009))
    assert_same(krnl.fft.fft(x).real, krnl.fft.fft(x).real.numpy())


@slow
def test_a_large_call_needs_no_compiler(no_compiler):
    check("rfft", "f4", (70, 1000))


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "points", "axis"),
    [
        ("fft", "c8", (9, 500), None, 1),
        ("rfft", "f4", (2, 300, 11), None, 1),
        ("irfft", "c8", (3001,), 6000, 0),
        pytest.param("hfft", "c8", (900,), 2625, 0, marks=slow),
        pytest.param("rfft", "f4", (2, 2 * 1031), None, 1, marks=slow),
        pytest.param("ifft", "c8", (2053,), None, 0, marks=slow),
    ],
)
def test_arrays_of_several_segments(tiny_device, name, dtype, shape, points, axis):
    check(name, dtype, shape, points, axis)


@slow
@pytest.mark.parametrize("points", [3000, 2053])
def test_a_line_in_steps_keeps_the_digits_of_f64(full_device, points):
    host = signal("c16", points)
    assert_accurate(long_transform(krnl.asarray(host), planning.Transform(points), transformed), "fft", host)

"""f64 arithmetic on a device without Float64, bit for bit against NumPy and exact fractions."""

import dataclasses
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import krnl
from krnl._runtime import choice
from tests.support import assert_same, bits, cast_reference, hard_values, run_python

F64 = np.dtype("f8")
LEAST, TINY, HUGE = 5e-324, 2.0**-1022, 1.7976931348623157e308
MAGNITUDES = [0, LEAST, 3 * LEAST, TINY - LEAST, TINY, 2.0**-53, 0.5, 1 - 2.0**-53, 1, 1 + 2.0**-52, 2.0**970, HUGE]
# One NaN has its payload in the low word alone.
SPECIAL = np.array([*MAGNITUDES, math.inf, math.nan, np.uint64(0x7FF0_0000_0000_0001).view(F64)])
SPECIAL = np.concatenate([SPECIAL, -SPECIAL])
COUNTS = [1, pytest.param(20, marks=pytest.mark.slow)]


@pytest.fixture(autouse=True)
def minimal_device(shared_devices):
    with shared_devices["minimal"] as entered, np.errstate(all="ignore"):
        yield entered


def floats(random, exponents):
    """With these exponent fields. Runs of ones and zeros in the significands make for ties and long carries."""
    count, one = len(exponents), np.uint64(1)
    first, last = random.integers(0, 53, (2, count), np.uint64)
    run, noise = (one << first) - one ^ (one << last) - one, random.integers(0, 1 << 52, count, np.uint64)
    kinds = [noise, run, ~run, noise & run, noise | run, one << first, one << first | one << last]
    fraction = np.choose(random.integers(len(kinds), size=count), kinds) & np.uint64(2**52 - 1)
    sign = random.integers(0, 2, count, np.uint64) << np.uint64(63)
    return (sign | np.clip(exponents, 0, 2046).astype(np.uint64) << np.uint64(52) | fraction).view(F64)


def exponents(random, count):
    """In equal shares: anywhere, near 1, around the subnormals, and next to overflow."""
    return random.integers(*random.choice([(0, 2047), (1000, 1050), (-60, 60), (2040, 2050)], count).T)


def nudged(random, values):
    """Moved by a few places, or by many, so that a difference cancels any number of bits."""
    steps = random.integers(-3, 4, len(values)) << random.choice([0, 0, 10, 20, 31, 40], len(values))
    return (bits(values) + steps.astype(np.uint64)).view(F64)


def factors(random, count):
    """Two arrays, and about the exponent fields of their products."""
    of_x, of_product = exponents(random, count), exponents(random, count)
    return floats(random, of_x), floats(random, of_product - of_x + 1023), of_product


def exact_fma(x, y, z):
    if not (math.isfinite(x) and math.isfinite(y)) or x == 0 or y == 0:
        return x * y + z
    if not math.isfinite(z):
        return z
    exact = Fraction(x) * Fraction(y) + Fraction(z)
    size = math.inf if abs(exact) >= 2**1024 - 2**970 else float(abs(exact))
    return -size if exact < 0 else size


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "less", "less_equal", "equal"])
def test_every_pair_of_special_values(name):
    x, y = (np.ascontiguousarray(grid) for grid in np.meshgrid(SPECIAL, SPECIAL))
    assert_same(getattr(krnl, name)(x, y), getattr(np, name)(x, y))


def test_every_triple_of_special_values():
    triples = list(itertools.product(SPECIAL.tolist(), repeat=3))
    assert_same(krnl.fma(*np.array(triples).T.copy()), [exact_fma(*triple) for triple in triples])


@pytest.mark.parametrize("scale", COUNTS)
@pytest.mark.parametrize("name", ["add", "subtract"])
def test_sums(name, scale):
    random, count = np.random.default_rng(scale), scale << 18
    of_x = exponents(random, count)
    x, y = floats(random, of_x), floats(random, of_x + random.integers(-70, 71, count))
    y = np.choose(random.integers(4, size=count), [y, y, nudged(random, x), nudged(random, -x)])
    assert_same(getattr(krnl, name)(x, y), getattr(np, name)(x, y))


@pytest.mark.parametrize("scale", COUNTS)
def test_products_quotients_and_roots(scale):
    x, y, _ = factors(np.random.default_rng(scale), scale << 18)
    assert_same(krnl.multiply(x, y), x * y)
    assert_same(krnl.divide(x * y, y), x * y / y)
    assert_same(krnl.divide(x, y), x / y)
    assert_same(krnl.sqrt(x), np.sqrt(x))


def test_quotients_and_roots_that_are_exact_or_nearly_tie():
    x, y = np.random.default_rng(0).uniform(1, 4, (2, 4000))
    x[::2] = x[::2].astype("f2")
    for offset in (0, Fraction(1, 2)):
        wanted = [Fraction(each) + offset * Fraction(math.ulp(each)) for each in x.tolist()]
        products = np.array([float(each * Fraction(by)) for each, by in zip(wanted, y.tolist(), strict=True)])
        squares = np.concatenate([[float(each**2) for each in wanted], SPECIAL])
        assert_same(krnl.divide(products, y), products / y)
        assert_same(krnl.sqrt(squares), np.sqrt(squares))


def test_hypot():
    x, y = (np.ascontiguousarray(grid) for grid in np.meshgrid(SPECIAL, SPECIAL))
    special = ~(np.isfinite(x) & np.isfinite(y)) | (x == 0) | (y == 0)
    assert_same(krnl.hypot(x, y).numpy()[special], np.array(list(map(math.hypot, x[special], y[special]))))
    random = np.random.default_rng(0)
    of_x = np.minimum(exponents(random, 4000), 2045)
    x, y = (
        floats(random, of_x),
        floats(random, of_x - random.integers(0, 40, 4000) // 10 ** random.integers(0, 2, 4000)),
    )
    for a, b, got in zip(x.tolist(), y.tolist(), krnl.hypot(x, y).tolist(), strict=True):
        slack = Fraction(55, 100) * Fraction(math.ulp(got))
        assert max(Fraction(got) - slack, 0) ** 2 <= Fraction(a) ** 2 + Fraction(b) ** 2 <= (Fraction(got) + slack) ** 2
    assert krnl.hypot([3.0, 5 * LEAST, HUGE], [-4.0, 12 * LEAST, HUGE]).tolist() == [5, 13 * LEAST, math.inf]


@pytest.mark.parametrize("scale", COUNTS)
def test_fma(scale):
    """Addends that overlap the product, that only break its ties, that cancel it, and that are zero."""
    random, count = np.random.default_rng(scale), scale << 15
    x, y, of_product = factors(random, count)
    apart = floats(random, of_product + random.integers(-140, 140, count))
    z = np.choose(random.integers(5, size=count), [apart, apart, nudged(random, -x * y), -x * y, 0 * apart])
    assert_same(krnl.fma(x, y, z), list(map(exact_fma, x.tolist(), y.tolist(), z.tolist())))


@pytest.mark.parametrize("other", [np.dtype(name) for name in ("f2", "f4", "i8", "u8")], ids=str)
def test_conversions(other):
    for values, target in ((hard_values(F64), other), (hard_values(other), F64)):
        assert_same(krnl.asarray(values).astype(target), cast_reference(values, target))


def test_a_custom_kernel_on_strided_views():
    x, y = np.random.default_rng(0).normal(size=(2, 6, 6))
    kernel = krnl.ElementwiseKernel(krnl.Problem({"x": "f64", "y": "f64"}, operation="(x * y - c) / x", params=["c"]))
    assert_same(kernel(krnl.asarray(x).T, krnl.asarray(y)[::-1], c=0.1), (x.T * y[::-1] - 0.1) / x.T)


def test_features_say_what_is_emulated(minimal_device, shared_devices):
    assert minimal_device.features.emulated == ("i64", "u64", "f64")
    full = shared_devices["full"].features
    assert ("f64" in full.emulated) is not full.float64


def test_the_full_profile_of_a_device_without_float64(open_device, monkeypatch):
    """Unlike the minimal profile, it is probed, and keeps its other features."""
    adapter = choice.choose_adapter(None)
    features = dataclasses.replace(
        adapter.features, float64=False, enabled=adapter.features.enabled - {"shaderFloat64"}
    )
    lacking = dataclasses.replace(adapter, features=features)
    monkeypatch.setattr(choice, "choose_adapter", lambda wanted: lacking)
    x, y, _ = factors(np.random.default_rng(0), 1 << 12)
    with open_device("direct", "full") as device:
        assert "f64" in device.features.emulated
        assert_same(krnl.multiply(x, y), x * y)
    device.close()


def test_it_needs_no_compiler():
    code = "import krnl; print(krnl.sqrt(krnl.asarray(2.0)).item(), krnl.default_device().stats.compiles)"
    assert run_python(code, environment={"PATH": "", "KRNL_PROFILE": "minimal"}).split() == [str(math.sqrt(2)), "0"]

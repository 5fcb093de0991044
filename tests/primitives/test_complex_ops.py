"""Each op that takes complex numbers: its bound, its special values and its branch cuts."""

import itertools

import numpy as np
import pytest

import krnl
from krnl import _table

OPS = {name: op for name, op in _table.builtin().items() if any(dtype.is_complex for dtype in op.dtypes)}
BOUNDED = [name for name, op in OPS.items() if op.complex_ulp is not None and name != "where"]
SLOW = pytest.mark.slow
QUICK_IN_C128 = ("multiply", "divide", "abs", "sqrt")
inf, nan = np.inf, np.nan


def log1p(x):
    """NumPy's own loses a small x."""
    real = np.where(abs(x) < 0.5, np.log1p(x.real * (2 + x.real) + x.imag**2) / 2, np.log(x + 1).real)
    return joined(real, np.arctan2(x.imag, 1 + x.real), x.dtype)


REFERENCES = {"neg": np.negative, "mult2": lambda x: x + x, "cube": lambda x: x * x * x, "log1p": log1p}


def reference(name):
    return REFERENCES.get(name) or getattr(np, name)


def joined(real, imag, dtype):
    result = np.empty(np.broadcast(real, imag).shape, dtype)
    result.real, result.imag = real, imag
    return result


def points(dtype, count, seed):
    """Parts of every size, and near the zeros, poles and branch points, and where exponentials overflow."""
    random, info = np.random.default_rng(seed), np.finfo(dtype)

    def part():
        sizes = [
            random.uniform(0, 4, count),
            2 ** random.uniform(-30, 8, count),
            2 ** random.uniform(info.minexp, info.maxexp - 0.001, count),
            random.uniform(0.25, 1, count) * info.max,
            1 + random.normal(size=count) * 2 ** random.uniform(-info.nmant, 0, count),
            random.integers(0, 9, count) * np.pi / 2,
            np.log(info.max) + random.uniform(-2, 2, count),
        ]
        return np.choose(random.choice(7, count, p=[0.3, 0.2, 0.15, 0.05, 0.15, 0.1, 0.05]), sizes)

    return joined(part() * random.choice([-1, 1], count), part() * random.choice([-1, 1], count), dtype)


def errors(got, exact, dtype):
    """In the last place of the modulus, where that is finite. Subnormal parts may be flushed on the way."""
    info = np.finfo(dtype)
    is_judged = abs(exact) < info.max * (1 - 8 * np.longdouble(info.eps))
    unit = np.ldexp(np.longdouble(1), np.frexp(abs(exact))[1] - info.nmant - 1)
    distance = np.maximum(abs(got.real - exact.real), abs(got.imag - exact.imag))
    shares = np.where(distance <= 4 * info.smallest_normal, 0, distance / unit)
    return np.where(is_judged, np.nan_to_num(shares, nan=inf), 0)


def check_bound(name, dtype, count):
    operands = [points(dtype, count, seed) for seed in range(len(OPS[name].inputs))]
    with np.errstate(all="ignore"):
        exact = reference(name)(*(x.astype(np.clongdouble) for x in operands))
        found = errors(getattr(krnl, name)(*operands).numpy(), exact, dtype)
    worst = found.argmax()
    assert found[worst] <= OPS[name].complex_ulp * 1.001, [x[worst] for x in operands]


def cases(names):
    wide = [pytest.param(name, "complex128", marks=[SLOW] * (name not in QUICK_IN_C128)) for name in names]
    return [(name, "complex64") for name in names] + wide


def test_every_op_with_an_inexact_result_states_a_bound():
    assert {name for name, op in OPS.items() if op.ulp and op.complex_ulp is None} == {"pow"}


@pytest.mark.parametrize(("name", "dtype"), cases(BOUNDED))
def test_within_bound(full_device, name, dtype):
    check_bound(name, dtype, 1 << 15)


@pytest.mark.parametrize("name", ["multiply", pytest.param("sqrt", marks=SLOW)])
def test_within_bound_with_f64_in_software(shared_devices, name):
    with shared_devices["minimal"]:
        check_bound(name, "complex128", 1 << 10)


def assert_alike(got, wanted, inputs, any_sign=False):
    """Each part is NaN, infinite or zero where the wanted one is, with its sign, and is otherwise close."""
    for ours, theirs in ((got.real, wanted.real), (got.imag, wanted.imag)):
        is_close = np.isclose(ours, theirs, 1e-5, 0, equal_nan=True)
        is_right = is_close & ((np.signbit(ours) == np.signbit(theirs)) | np.isnan(theirs))
        is_right |= any_sign & np.isclose(abs(ours), abs(theirs), 1e-5, 0)
        assert is_right.all(), list(zip(inputs[~is_right], got[~is_right], wanted[~is_right], strict=True))


WITH_SPECIAL_CASES = "abs acos acosh asin asinh atan atanh cos cosh exp log log2 log10 sin sinh sqrt tan tanh".split()  # noqa: SIM905


@pytest.mark.parametrize(("name", "dtype"), cases([*WITH_SPECIAL_CASES, "log1p", "conj", "round"]))
def test_special_values_and_both_sides_of_the_cuts(full_device, name, dtype):
    """NumPy takes these from the C library, whose special cases are the standard's."""
    parts = [sign * size for size in (0.0, 0.5, 1.0, 1.5, 2.5, inf) for sign in (1, -1)] + [nan]
    x = joined(*np.array(list(itertools.product(parts, parts))).T, dtype)
    with np.errstate(all="ignore"):
        wanted = reference(name)(x)
    # C leaves a sign open beside a NaN, and where an infinity turns a result about an infinite angle.
    any_sign = np.isnan(x) | np.isnan(wanted) | (np.isinf(x.real) & np.isinf(x.imag) & (name == "exp"))
    if name == "tanh":  # The standard's zero has the sign of the input's part, and C's that of its sine.
        wanted.imag = np.where(np.isinf(x.real), np.copysign(0, x.imag), wanted.imag)
    if name == "tan":
        wanted.real = np.where(np.isinf(x.imag), np.copysign(0, x.real), wanted.real)
    assert_alike(getattr(krnl, name)(x).numpy(), wanted, x, any_sign)


@pytest.mark.parametrize(
    ("name", "x", "wanted"),
    [
        ("expm1", (-0.0, 0), (0, 0)),
        ("expm1", (1, inf), (nan, nan)),
        ("expm1", (inf, 0), (inf, 0)),
        ("expm1", (-inf, 1), (-1, 0)),
        ("expm1", (inf, 2), (-inf, inf)),
        ("expm1", (-inf, inf), (-1, 0)),
        ("expm1", (inf, nan), (inf, nan)),
        ("expm1", (nan, 0), (nan, 0)),
        ("sign", (-0.0, 0), (0, 0)),
        ("sign", (nan, 0), (nan, nan)),
        ("sign", (-inf, 2), (-1, 0)),
        ("sign", (3e38, -3e38), (0.5**0.5, -(0.5**0.5))),
        ("sign", (3 * 2.0**-149, 4 * 2.0**-149), (0.6, 0.8)),
        ("sqrt", (0, 2.0**-147), (2.0**-74, 2.0**-74)),
        ("atanh", (1, 2.0**-140), (141 * np.log(2) / 2, np.pi / 4)),
        ("abs", (3e25, 4e25), (5e25, 0)),
        ("abs", (3e-25, -4e-25), (5e-25, 0)),
        ("reciprocal", (0, 0), (inf, nan)),
    ],
)
def test_single_values(full_device, name, x, wanted):
    x = joined([x[0]], x[1], "complex64")
    assert_alike(getattr(krnl, name)(x).numpy(), joined([wanted[0]], wanted[1], "complex64"), x)


def test_division_squares_nothing_and_rounds_once_by_a_real_divisor(full_device):
    assert (np.float32(2e25) / krnl.asarray(1e25 + 1e25j, "c64")).item() == 1 - 1j
    assert krnl.reciprocal(np.complex64(complex(inf, 1))).item() == 0
    x, y = points("complex64", 999, 0), np.linspace(1, 3, 999, dtype=np.float32)
    x = x[np.minimum(abs(x.real), abs(x.imag)) > 1e-30][:500]
    assert (krnl.divide(x, y[:500]).numpy() == joined(x.real / y[:500], x.imag / y[:500], x.dtype)).all()


@pytest.mark.parametrize("dtype", ["complex64", pytest.param("complex128", marks=SLOW)])
def test_pow(full_device, dtype):
    random = np.random.default_rng(0)
    x, y = (joined(*random.normal(0, 3, (2, 4000)), dtype) for _ in range(2))
    y[::2] = random.integers(-30, 30, 2000)
    with np.errstate(all="ignore"):
        exact = x.astype(np.clongdouble) ** y.astype(np.clongdouble)
        bound = 4 + 4 * abs(y) * (1 + abs(np.log(x)))
        assert (errors(krnl.pow(x, y).numpy(), exact, dtype) <= bound).all()
    x = np.array([1j, 1 + 1j, 2j, 0, 0, 0, 0, nan, inf], dtype)
    y = np.array([2, 8, -2, 0, 2 + 1j, -1, 1j, 0, 1], dtype)
    wanted = np.array([-1, 16, -0.25, 1, 0, complex(nan, nan), complex(nan, nan), 1, inf], dtype)
    np.testing.assert_array_equal(krnl.pow(x, y).numpy(), wanted)


@pytest.mark.parametrize("dtype", ["complex64", pytest.param("complex128", marks=SLOW)])
def test_classes_and_comparisons(full_device, dtype):
    parts = [0.0, -0.0, 1, 1 + 1e-6, inf, -inf, nan]
    x = joined(*np.array(list(itertools.product(parts, parts))).T, dtype)
    for name in ("isnan", "isinf", "isfinite", "logical_not"):
        assert getattr(krnl, name)(x).tolist() == getattr(np, name)(x).tolist(), name
    with np.errstate(all="ignore"):
        for name in ("equal", "not_equal", "isclose"):
            assert getattr(krnl, name)(x[:, None], x).tolist() == getattr(np, name)(x[:, None], x).tolist(), name
    np.testing.assert_array_equal(krnl.nan_to_num(x, 7, neginf=-9).numpy(), np.nan_to_num(x, nan=7, neginf=-9))

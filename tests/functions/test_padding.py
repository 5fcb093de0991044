"""pad beside NumPy's."""

import numpy as np
import pytest

import krnl
from tests.support import BF16, assert_same, random_bits

X = np.float32([[0.5, -1.25, 2, 7], [3.75, 0.125, -6, 1], [4, 9, -3, 0.25]])
COPYING = ["constant", "edge", "reflect", "symmetric", "wrap"]


@pytest.mark.parametrize("mode", COPYING)
def test_borders_of_any_width(full_device, mode):
    random = np.random.default_rng(0)
    for shape in [(1,), (2,), (5,), (3, 1), (2, 3), (2, 3, 2)]:
        x = random_bits(np.dtype(np.float32), shape)
        for most in (3, 14):
            widths = random.integers(0, most, (len(shape), 2)).tolist()
            assert_same(krnl.pad(x, widths, mode), np.pad(x, widths, mode))


@pytest.mark.parametrize("dtype", [np.dtype(bool), BF16, np.dtype(np.int64)], ids=str)
def test_views_of_other_dtypes_across_segments(tiny_device, dtype):
    x = random_bits(dtype, (90, 200))
    for mode in ("constant", "reflect"):
        assert_same(krnl.pad(krnl.asarray(x).T[::-1], (3, 2), mode), np.pad(x.T[::-1], (3, 2), mode))


@pytest.mark.parametrize(
    ("x", "widths", "mode", "options"),
    [
        (X, ((1, 2), (3, 1)), "constant", {"constant_values": ((1, 2), (3, np.nan))}),
        (X, [[1], [2]], "constant", {"constant_values": (5, -5)}),
        (X.astype(np.int32), 1, "constant", {"constant_values": 2.75}),
        (X[:0], 2, "constant", {}),
        (X[:0], ((0, 0), (1, 1)), "reflect", {}),
        (X[0, 0], 2, "edge", {}),
        (X, (9, 2), "reflect", {"reflect_type": "odd"}),
        (X, (2, 9), "symmetric", {"reflect_type": "odd"}),
        (X[:1], 2, "reflect", {"reflect_type": "odd"}),
        (X, (1, 2), "maximum", {"stat_length": ((1, 2), (3, 9))}),
        (X, 2, "minimum", {}),
        (X, (0, 2), "mean", {"stat_length": 2}),
        (X, (4, 2), "linear_ramp", {"end_values": (1, -1)}),
    ],
)
def test_options(full_device, x, widths, mode, options):
    wanted = np.pad(x, widths, mode, **options)
    np.testing.assert_allclose(krnl.pad(x, widths, mode, **options).numpy(), wanted, rtol=1e-6, strict=True)


def test_a_mean_of_integers_is_rounded(full_device):
    assert_same(krnl.pad(np.int32([1, 2, 2]), 1, "mean"), np.int32([2, 1, 2, 2, 2]))


def test_a_dict_names_axes(full_device):
    assert_same(krnl.pad(X, {-1: (1, 2)}, "wrap"), np.pad(X, ((0, 0), (1, 2)), "wrap"))
    assert krnl.pad(X, {0: 1}, "empty").shape == (5, 4)


def test_the_result_is_always_a_copy(full_device):
    x = krnl.asarray(X)
    for mode in ("constant", "edge"):
        krnl.pad(x, 0, mode)[...] = 0
    assert_same(x, X)


def test_the_constant_may_be_traced_or_on_the_device(full_device):
    fused = krnl.fuse(lambda x, value: krnl.pad(x, 1, constant_values=value))
    for value in (2.0, 5.0, krnl.asarray([3, 4], "f32")):
        assert_same(fused(krnl.asarray(X), value), np.pad(X, 1, constant_values=np.asarray(value)))


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((X, -1), {}, ValueError, "negative"),
        ((X, 1.5), {}, TypeError, "integers"),
        ((X, (1, 2, 3)), {}, ValueError, "2 pairs"),
        ((X, 1, "mirror"), {}, ValueError, "one of constant"),
        ((X, 1, "edge"), {"constant_values": 1}, ValueError, "does not take constant_values"),
        ((X[:0], 1, "wrap"), {}, ValueError, "axis 0 is empty"),
        ((X, 1, "maximum"), {"stat_length": 0}, ValueError, "no elements"),
        ((X, 1, print), {}, TypeError, "only on the host"),
    ],
)
def test_a_mistake_is_named(full_device, arguments, options, error, message):
    with pytest.raises(error, match=message):
        krnl.pad(*arguments, **options)

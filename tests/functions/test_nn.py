"""Softmax, the norms and the gated activations against SciPy and NumPy in f64."""

import numpy as np
import pytest
import scipy.special

import krnl
from tests.support import BF16, FLOATS
from tests.support.calls import counted, normal

LAYERS = {
    "softmax": scipy.special.softmax,
    "log_softmax": scipy.special.log_softmax,
    "layer_norm": lambda x, axis: (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 1e-5),
    "rms_norm": lambda x, axis: x / np.sqrt((x * x).mean(axis, keepdims=True) + 1e-5),
}
GATES = {
    "glu": scipy.special.expit,
    "reglu": lambda x: np.maximum(x, 0),
    "swiglu": lambda x: x * scipy.special.expit(x),
    "geglu": lambda x: x * scipy.special.ndtr(x),
}


def wide(x):
    return x.numpy().astype(np.float64)


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize(
    ("shape", "axis", "dispatches"), [((5, 33), -1, 1), ((3, 4096), 1, 1), ((2, 100_000), -1, 3), ((9, 40), 0, 1)]
)
def test_layers(device, name, shape, axis, dispatches):
    x = normal(*shape)
    got, count = counted(lambda: getattr(krnl, name)(x, axis=axis))
    np.testing.assert_allclose(got.numpy(), LAYERS[name](wide(x), axis), 3e-6, 0 if name == "softmax" else 1e-6)
    assert count == dispatches


@pytest.mark.parametrize("length", [8, 100_000])
def test_softmax_of_large_masked_and_missing_values(full_device, length):
    values = np.random.default_rng(0).normal(size=(4, length)).astype(np.float32)
    values[0] += 1e4
    values[1, : length - 2], values[2], values[3, 5] = -np.inf, -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(krnl.softmax(values).numpy(), scipy.special.softmax(values.astype(float), 1), 2e-6)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.dtype("f2"), BF16, np.dtype("f8")], ids=str)
def test_weights_and_other_dtypes(full_device, dtype):
    x, weight, bias = (normal(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate([(3, 64), (64,), (64,)]))
    tolerance = {"f2": 2**-10, "f8": 1e-13}.get(dtype.str[1:], 2**-7)
    got = krnl.layer_norm(x, weight, bias)
    assert got.dtype == dtype
    np.testing.assert_allclose(
        wide(got), LAYERS["layer_norm"](wide(x), 1) * wide(weight) + wide(bias), tolerance, tolerance / 64
    )
    np.testing.assert_allclose(wide(krnl.softmax(x / 4)), scipy.special.softmax(wide(x) / 4, 1), tolerance)


def test_integers_lists_and_no_elements(full_device):
    np.testing.assert_allclose(krnl.softmax([1, 2]).numpy(), scipy.special.softmax([1, 2]), 1e-15)
    assert krnl.softmax(np.uint8([0, 255])).numpy().tolist() == [0, 1]
    assert krnl.softmax(np.zeros((2, 0), "f4")).shape == (2, 0)


@pytest.mark.parametrize("name", GATES)
def test_gates(device, name):
    x = normal(4, 16)
    first, second = np.split(wide(x), 2, 1)
    for got, dispatches in (counted(getattr(krnl, name), x), counted(getattr(krnl, name), x[:, :8], x[:, 8:])):
        np.testing.assert_allclose(got.numpy(), first * GATES[name](second), 1e-6)
        assert dispatches == 1
    with pytest.raises(ValueError, match="is odd"):
        getattr(krnl, name)(x[:3], axis=0)


def check_constant_rows(dtype, shape, axis):
    """Of a small, a large and the largest value, along the first axis."""
    largest = {"float16": 65504, "float64": 1.7e308}.get(dtype.name, 3.38e38)
    values = np.array([100.1, -min(1e10, largest / 3), largest]).astype(dtype)
    x = np.broadcast_to(values.reshape(3, *[1] * len(shape)), (3, *shape)).copy()
    got = krnl.layer_norm(x, axis=axis)
    assert (got.dtype, got.shape) == (dtype, x.shape)
    assert not wide(got).any()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("length", [7, 50_257])
def test_a_constant_row_is_normed_to_zero(full_device, dtype, length):
    check_constant_rows(dtype, (length,), -1)


@pytest.mark.parametrize(("shape", "axis"), [((7, 5), 1), ((5003, 5), 1), ((7, 2, 3), (1, 3)), ((1,), 1)])
def test_constant_rows_along_any_axes(device, shape, axis):
    check_constant_rows(np.dtype("f4"), shape, axis)


def check_nearly_constant_rows(repeats):
    x = np.tile(np.float32(8192 + np.array([0, 1, 1]) / 1024), repeats)
    np.testing.assert_allclose(krnl.layer_norm(x).numpy(), np.tile([-0.2037, 0.1019, 0.1019], repeats), 0, 5e-5)
    np.testing.assert_allclose(krnl.layer_norm(x).numpy(), LAYERS["layer_norm"](x.astype(float), 0), 3e-6)


@pytest.mark.parametrize("repeats", [1, 1000, 3000, 33_333])
def test_a_nearly_constant_row_keeps_its_digits(device, repeats):
    check_nearly_constant_rows(repeats)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.dtype("f4"), 1e-6), (np.dtype("f2"), 2**-10), (BF16, 2**-7)])
@pytest.mark.parametrize("length", [500, 4000, 100_000])
def test_a_first_element_that_is_an_outlier_costs_no_digits(full_device, dtype, tolerance, length):
    values = np.random.default_rng(0).normal(0, 0.01, (2, length))
    values[:, 0] = 60_000, -12_345.678
    x = values.astype(dtype)
    np.testing.assert_allclose(wide(krnl.layer_norm(x)), LAYERS["layer_norm"](x.astype(float), 1), tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("length", [6, 60_000])
def test_the_gradient_of_layer_norm_on_hard_rows(full_device, length):
    random = np.random.default_rng(0)
    rows = [np.full(length, 1e10), 8192 + np.resize([0, 1, 1], length) / 1024, np.r_[1e4, random.random(length - 1)]]
    x, cotangent = np.float32(rows), random.normal(size=(3, length)).astype("f4")
    (got,) = krnl.vjp(krnl.layer_norm, x)[1](cotangent)
    g, y = cotangent.astype(float), LAYERS["layer_norm"](x.astype(float), 1)
    wanted = g - g.mean(1, keepdims=True) - y * (g * y).mean(1, keepdims=True)
    np.testing.assert_allclose(wide(got) * np.sqrt(x.var(1, float, keepdims=True) + 1e-5), wanted, 3e-6, 3e-6)


def test_a_layer_norm_that_is_written_plainly_takes_two_passes(full_device):
    @krnl.fuse
    def plain(x):
        centred = x - (mean := x.mean(1, keepdims=True))
        return centred / krnl.sqrt((centred**2).mean(1, keepdims=True) + 1e-5), mean

    values = np.random.default_rng(0).normal(size=(3, 50_257)).astype("f4")
    values[1], values[2, 9] = 1e10, np.inf
    (got, mean), dispatches = counted(plain, krnl.asarray(values))
    np.testing.assert_allclose(got.numpy()[:2], LAYERS["layer_norm"](values[:2].astype(float), 1), 3e-6, 1e-6)
    assert mean.numpy()[1:, 0].tolist() == [1e10, np.inf]
    assert dispatches == 3  # Two passes, and the step between them.


@pytest.mark.slow
def test_layer_norm_without_a_compiler(no_compiler):
    for dtype in FLOATS:
        check_constant_rows(dtype, (5003,), -1)
    check_nearly_constant_rows(1)


@pytest.mark.parametrize("name", LAYERS)
def test_halves_do_not_overflow_without_a_compiler(no_compiler, name):
    x = np.resize(np.float16([1000, 1000, 1000, -1000]), 100_000)
    got = getattr(krnl, name)(x)
    assert got.dtype == x.dtype
    np.testing.assert_allclose(wide(got), LAYERS[name](x.astype(float), 0), 2**-10, 2**-24)


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_norms_are_right_until_the_sum_of_squares_overflows(full_device, name):
    x = np.float32([1e19, -1e19, 0, 5e18])
    np.testing.assert_allclose(wide(getattr(krnl, name)(x)), LAYERS[name](x.astype(float), 0), 1e-6)


@pytest.mark.parametrize("layer", [krnl.softmax, krnl.log_softmax, krnl.layer_norm, krnl.rms_norm])
def test_a_normalization_refuses_complex_numbers(full_device, layer):
    with pytest.raises(TypeError, match="a normalization does not take complex64"):
        layer(krnl.empty(2, "c64"))

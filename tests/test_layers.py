"""Softmax, the norms and the gated activations against SciPy and NumPy in f64."""

import numpy as np
import pytest
import scipy.special

import krnl

from .support import BF16
from .test_fusion import counted, normal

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

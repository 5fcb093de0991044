"""Gradients of reading and assigning by arrays and masks, against NumPy's differences."""

import numpy as np
import pytest

import krnl

X = np.random.default_rng(0).uniform(-1, 1, (3, 4))
KEYS = {"i": np.array([2, 0, -1, 2]), "rows": np.array([True, False, True])}
READS = [
    "y = x[i]",
    "y = x.T[1:, None, i]",
    "y = x[i, i[::-1]]",
    "y = x.take(i * 5, 1, mode='clip')",
    "y = np.take_along_axis(x, i.reshape(1, 4), 0)",
    "y = x[x > 0]",
    "y = x.T[:, rows]",
    "y = x[[True, False, True], 1:]",
]
WRITES = [
    "y[i] = x[0] * x[[0, 1, 2, 1]]",
    "y[:, i] += x",
    "y[i, 1] = x[0, 0]",
    "y[x > 0] = x[x > 0] ** 2",
    "y[rows] = x[1]",
    "np.put_along_axis(y, i.reshape(1, 4), x[:1] * 3, 1)",
]
QUICK = ["y = x[i]", "y = x[x > 0]", "y[:, i] += x", "y[rows] = x[1]"]


def loss(x, keys, statement):
    names = {"np": np, "x": x, "y": x * 2, **keys}
    exec(statement, names)
    y = names["y"].ravel()
    return (y * y * y * np.linspace(1, 2, y.size).astype(x.dtype)).sum()


def differences(function, x, step):
    steps = step * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(function(x + each) - function(x - each)) / (2 * step) for each in steps], x.shape)


def on_device():
    return krnl.asarray(X, "f32"), {name: krnl.asarray(key) for name, key in KEYS.items()}


@pytest.mark.parametrize(
    "statement", [pytest.param(x, marks=[pytest.mark.slow] * (x not in QUICK)) for x in READS + WRITES]
)
def test_first_order(full_device, statement):
    wanted = differences(lambda x: loss(x, KEYS, statement), X, 1e-5)
    np.testing.assert_allclose(krnl.grad(loss)(*on_device(), statement).numpy(), wanted, 1e-4, 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("statement", READS + WRITES)
def test_second_order(full_device, statement):
    """The gradient of the slope in one direction."""
    direction = np.cos(np.arange(12.0)).reshape(3, 4)

    def slope(x):
        return (loss(x + 1e-4 * direction, KEYS, statement) - loss(x - 1e-4 * direction, KEYS, statement)) / 2e-4

    got = krnl.grad(lambda x, keys: (krnl.grad(loss)(x, keys, statement) * np.float32(direction)).sum())(*on_device())
    np.testing.assert_allclose(got.numpy(), differences(slope, X, 1e-4), 1e-3, 1e-4)


def test_a_mask_is_found_anew_at_each_call(full_device):
    gradient = krnl.grad(lambda x: x[x > 0].mean())
    assert gradient(np.float32([1, -1, 2])).tolist() == [0.5, 0, 0.5]
    assert gradient(np.float32([-1, 3, -2])).tolist() == [0, 1, 0]
    assert gradient(np.float32([-1, -3, -2])).tolist() == [0, 0, 0]
    with pytest.raises(TypeError, match="size="):
        krnl.fuse(gradient)(np.float32([1, -1, 2]))


def test_a_pullback_keeps_its_mask(full_device):
    x = krnl.asarray([1, -1, 2], "f32")
    y, pullback = krnl.vjp(lambda x: x[x > 0], x)
    x[...] = -1
    assert (y.tolist(), pullback(np.float32([5, 6]))[0].tolist()) == ([1, 2], [5, 0, 6])

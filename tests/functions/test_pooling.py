"""Pooling and its gradients, against loops in NumPy, and against PyTorch in the slow tier."""

import numpy as np
import pytest

import krnl
from tests.support import FLOATS, NUMERIC, assert_same
from tests.support.primitives import strided

OVERLAPPING = {"kernel_size": (3, 2), "stride": (2, 1), "padding": (1, 1), "dilation": (1, 2), "ceil_mode": True}


def tied(shape, dtype="f4"):
    """Few values, so that most windows have several maxima."""
    return np.random.default_rng(shape).integers(0, 4, shape).astype(dtype)


def max_by_loops(x, g, kernel_size, stride, padding, dilation, ceil_mode):
    """The maxima, their places, and the gradient for the cotangent g."""
    y, places, dx = np.zeros(g.shape, x.dtype), np.zeros(g.shape, np.int64), np.zeros(x.shape)
    for *plane, i, j in np.ndindex(g.shape):
        sides = zip((i, j), kernel_size, stride, padding, dilation, x.shape[-2:], strict=True)
        rows, columns = (
            [t for t in range(o * s - p, o * s - p + k * d, d) if 0 <= t < n] for o, k, s, p, d, n in sides
        )
        taps = [(*plane, row, column) for row in rows for column in columns]
        best = taps[np.argmax([float(x[tap]) for tap in taps])]
        y[(*plane, i, j)], places[(*plane, i, j)] = x[best], best[-2] * x.shape[-1] + best[-1]
        dx[best] += float(g[(*plane, i, j)])
    return y, places, dx.astype(x.dtype)


def check_max(x, size, options=OVERLAPPING, upload=krnl.asarray):
    g, given = tied((*x.shape[:-2], *size), x.dtype), upload(krnl.asarray(x))
    y, places, dx = max_by_loops(x, g, **options)
    for got, wanted in zip(krnl.max_pool2d(given, **options, return_indices=True), (y, places), strict=True):
        assert_same(got, wanted)
    if x.dtype in FLOATS:
        assert_same(krnl.vjp(lambda x: krnl.max_pool2d(x, **options), given)[1](g)[0], dx)


def with_special_values(x):
    x[..., 0, :3, :4], x[..., 1, 2, 2:5], x[..., 1, 5, 0] = -np.inf, np.nan, np.inf
    return x


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_the_first_maximum_wins_and_nan_is_the_greatest(device, dtype):
    check_max(with_special_values(tied((2, 2, 8, 6), dtype)), (5, 6))


@pytest.mark.slow
def test_unbatched_integers_tie_with_no_padding(full_device):
    check_max(tied((2, 8, 6), "i1") // 3 + np.int8(-128), (5, 6))


def test_with_no_compiler(no_compiler):
    x = tied((1, 2, 8, 6), "f2")
    assert_same(krnl.max_pool2d(x, 2, return_indices=True)[0], x.reshape(1, 2, 4, 2, 3, 2).max((3, 5)))
    assert_same(krnl.avg_pool2d(x, 2), x.reshape(1, 2, 4, 2, 3, 2).mean((3, 5)))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", NUMERIC, ids=str)
def test_in_every_dtype(device, dtype):
    check_max(x := tied((1, 2, 8, 6), dtype), (5, 6), upload=strided)
    means = x.astype("f8").reshape(1, 2, 4, 2, 3, 2).mean((3, 5))
    assert_same(krnl.avg_pool2d(x, 2), means.astype(dtype if dtype in FLOATS else "f8"))


@pytest.mark.slow
def test_in_several_segments(tiny_device):
    check_max(x := with_special_values(tied((2, 2, 40, 30))), (21, 30))
    assert_same(krnl.avg_pool2d(x, 2), x.reshape(2, 2, 20, 2, 15, 2).mean((3, 5)))


@pytest.mark.slow
def test_windows_too_large_for_a_loop(full_device):
    x, window = tied((1, 2, 256, 512)), (256, 512)
    check_max(x, (1, 1), OVERLAPPING | {"kernel_size": window, "stride": window, "padding": (0, 0), "dilation": (1, 1)})
    y, pullback = krnl.vjp(lambda x: krnl.avg_pool2d(x, window), krnl.asarray(x))
    assert_same(y, x.mean((2, 3), keepdims=True))
    assert_same(pullback(np.ones(y.shape, "f4"))[0], np.full_like(x, 2.0**-17))


def test_gradients_nest_and_fuse(full_device):
    x, g, v = tied((1, 2, 8, 6)), tied((1, 2, 5, 6)), np.arange(96, dtype="f4").reshape(1, 2, 8, 6)

    def slope(g):
        return (krnl.grad(lambda x: (krnl.max_pool2d(x, **OVERLAPPING) * g).sum())(krnl.asarray(x)) * v).sum()

    places = max_by_loops(x, g, **OVERLAPPING)[1]
    assert_same(krnl.fuse(krnl.grad(slope))(krnl.asarray(g)), (places + 48 * np.arange(2)[:, None, None]).astype("f4"))


@pytest.mark.parametrize("options", [{}, {"count_include_pad": False}, {"divisor_override": -5}])
def test_means_and_their_gradient(full_device, options):
    x, g = tied((2, 6, 5)), tied((2, 4, 3))
    y, dx = np.zeros(g.shape), np.zeros(x.shape)
    for i, j in np.ndindex(4, 3):
        at = np.s_[:, max(2 * i - 1, 0) : 2 * i + 2, max(2 * j - 1, 0) : 2 * j + 2]
        count = (2 if i == 3 else 3) * 3 if options.get("count_include_pad", True) else x[at][0].size
        count = options.get("divisor_override", count)
        y[:, i, j] = x[at].sum((1, 2)) / count
        dx[at] += g[:, i, j, None, None] / count
    got, pullback = krnl.vjp(lambda x: krnl.avg_pool2d(x, 3, 2, 1, True, **options), krnl.asarray(x))
    np.testing.assert_allclose(got.numpy(), y, 1e-6)
    np.testing.assert_allclose(pullback(g)[0].numpy(), dx, 1e-6)


def test_a_mean_of_halves_does_not_overflow(full_device):
    assert krnl.avg_pool2d(np.full((1, 2, 2), 60_000, "f2"), 2).item() == 60_000


@pytest.mark.parametrize("function", [krnl.max_pool2d, krnl.avg_pool2d])
def test_an_empty_batch(full_device, function):
    assert function(krnl.ones((0, 3, 4, 6)), 2).shape == (0, 3, 2, 3)


@pytest.mark.parametrize(
    ("function", "shape", "arguments", "message"),
    [
        (krnl.max_pool2d, (1, 2, 2), (3,), r"\(1, 2, 2\) and the window \(3, 3\).*larger"),
        (krnl.max_pool2d, (2, 2), (2,), "3 or 4 axes"),
        (krnl.max_pool2d, (1, 2, 2), (2, 1, 1, 3), "all of its taps in the padding"),
        (krnl.avg_pool2d, (1, 4, 4), (3, 1, 2), "more than half"),
        (krnl.avg_pool2d, (1, 4, 4), (0,), "kernel_size is an integer from 1"),
        (krnl.avg_pool2d, (1, 4, 4), (2, 2, 0, False, True, 0), "cannot be 0"),
    ],
)
def test_bad_arguments(full_device, function, shape, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(np.ones(shape, "f4"), *arguments)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["max_pool2d", "avg_pool2d"])
@pytest.mark.parametrize("seed", range(16))
def test_against_pytorch(full_device, name, seed):
    import torch

    random = np.random.default_rng(seed)
    taps, stride, dilation = (random.integers(1, high, 2) for high in (5, 5, 3))
    options = {"kernel_size": taps.tolist(), "stride": stride.tolist(), "ceil_mode": seed % 2 == 0}
    options["padding"] = random.integers(0, taps // 2 + 1).tolist()
    options |= {"dilation": dilation.tolist()} if name == "max_pool2d" else {"count_include_pad": seed % 4 < 2}
    x = tied((2, 3, *((taps - 1) * dilation + random.integers(2, 9, 2))))
    wanted = getattr(torch.nn.functional, name)(tensor := torch.tensor(x, requires_grad=True), **options)
    wanted.backward(torch.tensor(g := tied(tuple(wanted.shape))))
    y, pullback = krnl.vjp(lambda x: getattr(krnl, name)(x, **options), krnl.asarray(x))
    np.testing.assert_allclose(y.numpy(), wanted.detach().numpy(), 1e-6, strict=True)
    np.testing.assert_allclose(pullback(g)[0].numpy(), tensor.grad.numpy(), 1e-6)

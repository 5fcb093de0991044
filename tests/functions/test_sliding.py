"""Sliding windows, diagonals and the convolution of vectors, beside NumPy's."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view as windows

import krnl
from tests.support import BF16, assert_same

X = np.arange(42, dtype=np.float32).reshape(6, 7)
# NumPy's functions take Arrays too, so each of these runs on both kinds.
VIEWS = [
    "windows(x, (2, 3))",
    "windows(x.ravel(), 8)[::3]",
    "windows(x.ravel(), 40)",
    "windows(x.ravel(), 9)[::-3, ::2]",
    "windows(x.ravel()[:12], 6)",  # It has as many elements as x.
    "windows(x[::-1, 1:5].T, (2, 2), (1, -1))",
    "windows(x, 0, 1)",
    "np.broadcast_to(windows(x[0], 3), (2, 5, 3))",
    "np.diagonal(windows(x, (3, 2)), 1)",
    "np.diagonal(x.reshape(2, 3, 7), -1, 2, 0)",
    "np.diagonal(x, 9)",
]


def viewed(expression, x):
    return eval(expression, {"np": np, "windows": windows, "x": x})


@pytest.mark.parametrize("expression", VIEWS)
def test_it_is_a_read_only_view(full_device, expression):
    x = krnl.zeros(X.shape, "f32")
    view = viewed(expression, x)
    x[...] = X
    assert_same(view, viewed(expression, X))
    with pytest.raises(ValueError, match="cannot be written"):
        view[...] = 0


@pytest.mark.parametrize("expression", VIEWS)
def test_the_gradient_adds_up_the_overlaps(full_device, expression):
    places = viewed(expression, X).astype(int)
    cotangent = np.random.default_rng(0).integers(-9, 9, places.shape).astype(np.float32)
    (got,) = krnl.vjp(lambda x: viewed(expression, x), krnl.asarray(X))[1](cotangent)
    assert got.ravel().tolist() == np.bincount(places.ravel(), cotangent.ravel(), X.size).tolist()


def test_the_gradient_has_a_gradient(full_device):
    slopes = krnl.grad(lambda x: (windows(x, 3) ** 2).sum())
    assert krnl.grad(lambda x: slopes(x).sum())(krnl.ones(6, "f32")).tolist() == [2, 4, 6, 6, 4, 2]


def test_the_gradient_of_frames_takes_no_line_for_each_tap(fresh_device):
    x = krnl.ones(1 << 16, "f32")
    fresh_device.memory.limit = 64 * x.nbytes
    got = krnl.grad(lambda x: windows(x, 1024)[::256].sum())(x)
    assert got[::256][:5].tolist() == [1, 2, 3, 4, 4]


def test_windows_pass_into_and_out_of_a_fused_function(full_device):
    doubled = krnl.fuse(lambda w: 2 * w[1:, ::-1])
    assert_same(doubled(windows(krnl.asarray(X), 3, 0)), 2 * windows(X, 3, 0)[1:, ::-1])
    assert_same(krnl.fuse(lambda x: windows(x + 1, 3, 0))(krnl.asarray(X.T).T), windows(X + 1, 3, 0))


def test_windows_across_segments(tiny_device):
    x = np.random.default_rng(0).integers(-9, 9, 9000).astype(np.float32)
    view = windows(krnl.asarray(x), 5)
    assert_same(view, windows(x, 5))
    assert_same(view.sum(1), windows(x, 5).sum(1))
    assert_same(krnl.convolve(x, x[:5], "same"), np.convolve(x, x[:5], "same"))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_each_mode_in_either_order(full_device, name, mode):
    random = np.random.default_rng(0)
    for lengths in [(9, 4), (4, 9), (4, 4), (3, 8), (8, 3)]:
        a, v = (random.integers(-9, 9, length, np.int32) for length in lengths)
        assert_same(getattr(krnl, name)(a, v, mode), getattr(np, name)(a, v, mode))


@pytest.mark.parametrize("dtypes", [(bool, bool), (np.int8, np.int8), (np.uint8, np.float32), (BF16, BF16)], ids=str)
def test_the_dtype_is_numpys(full_device, dtypes):
    a, v = np.array([100, 0, 0, 0, 3, 1], dtypes[0]), np.array([2, 0, 1], dtypes[1])
    assert_same(krnl.convolve(a, v), np.convolve(a.astype(int), v.astype(int)).astype(np.result_type(a, v)))


def test_a_long_kernel_takes_no_quadratic_memory(fresh_device):
    a, v = np.random.default_rng(0).integers(-3, 4, (2, 5000)).astype(np.float32)
    fresh_device.memory.limit = 4 << 20  # The matrix of windows would take 200 MB.
    assert krnl.correlate(a, v, "full").tolist() == np.correlate(a, v, "full").tolist()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("sliding_window_view(x, 2)", "one length for each"),
        ("sliding_window_view(x, 7, 0)", "larger than the array"),
        ("sliding_window_view(x, -1, 0)", "negative"),
        ("convolve(x, [1])", "two vectors"),
        ("correlate([1], [])", "not empty"),
        ("convolve([1], [1], 'all')", "mode must be"),
        ("diagonal(x[0])", "two axes"),
        ("trace(x, 0, 1, -1)", "must differ"),
        ("diag(x[None])", "vector or a matrix"),
    ],
)
def test_a_mistake_is_named(full_device, statement, message):
    with pytest.raises(ValueError, match=message):
        eval(f"krnl.{statement}", {"krnl": krnl, "x": X})

"""bincount, histogram and digitize, against NumPy."""

import numpy as np
import pytest

import krnl
from krnl._core import guesses
from tests.support import assert_same

RANDOM = np.random.default_rng(0)
FLOATS = np.float32([*RANDOM.normal(size=700), *np.linspace(-1, 1, 21), -0.0])
WEIGHTS = RANDOM.integers(-3, 9, FLOATS.size).astype(np.float32)


@pytest.mark.parametrize(
    "x",
    [
        RANDOM.integers(0, 7, 9001),
        RANDOM.integers(0, 9000, 9001) * 4,
        np.full(9001, 5000),
        RANDOM.integers(0, 256, 999).astype(np.uint8),
        np.array([True, False, True]),
        np.zeros(0, np.int64),
    ],
)
def test_bincount(full_device, x):
    assert_same(np.bincount(krnl.asarray(x)[1:]), np.bincount(x[1:]))
    assert_same(krnl.bincount(x, minlength=10), np.bincount(x, minlength=10))


@pytest.mark.slow
@pytest.mark.parametrize("length", [5, 3000])
def test_bincount_with_weights(full_device, length):
    x = RANDOM.integers(0, length, WEIGHTS.size)
    assert_same(np.bincount(krnl.asarray(x), WEIGHTS), np.bincount(x, WEIGHTS))


@pytest.mark.slow
def test_bincount_of_several_segments(tiny_device):
    x = np.random.default_rng(1).integers(0, 5000, 7000)
    assert_same(krnl.bincount(krnl.asarray(x)), np.bincount(x))


@pytest.mark.slow
def test_a_length_leaves_out_other_integers(full_device):
    x = np.tile(np.array([-1, 0, 2, 2, 3, 2**32 + 1]), 100)
    assert krnl.bincount(x, length=3).tolist() == [100, 0, 200]
    assert krnl.bincount(x[:6], length=3).tolist() == [1, 0, 2]
    assert krnl.bincount(x, np.ones(600), length=1024).sum().item() == 400
    assert krnl.bincount(x, length=0).tolist() == krnl.bincount([]).tolist() == []


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (FLOATS, {}),
        (FLOATS, {"bins": 20, "range": (-1, 1)}),
        (FLOATS, {"bins": 7, "range": (-0.3, 0.7), "weights": WEIGHTS}),
        (FLOATS, {"bins": np.float32([-np.inf, -1, 0, 0, 0.5, 0.5]), "weights": WEIGHTS}),
        (FLOATS, {"bins": np.float32([1])}),
        (np.float32([np.nan, np.inf, -np.inf, 1, 2]), {"bins": 2, "range": (1, 2)}),
        (np.full((2, 3), 7, np.float32), {"bins": 3}),
        (np.zeros(0, np.float32), {"bins": 2}),
        (np.arange(50) ** 2, {"bins": 7}),
    ],
)
def test_histogram(full_device, x, options):
    for got, wanted in zip(np.histogram(krnl.asarray(x), **options), np.histogram(x, **options), strict=True):
        assert_same(got, wanted)
    assert_same(np.histogram_bin_edges(krnl.asarray(x), **options), np.histogram_bin_edges(x, **options))


def test_numbers_may_be_on_the_device(full_device):
    x = krnl.asarray([1, 2, 3], "f32")
    assert [each.tolist() for each in np.histogram(x, krnl.asarray(2), (x[0], x[2]))] == [[1, 2], [1, 2, 3]]


@pytest.mark.slow
def test_density(full_device):
    edges = np.float32([-2, 0, 0.5, 3])
    density, _ = krnl.histogram(FLOATS, krnl.asarray(edges), density=True)
    np.testing.assert_allclose(density.numpy(), np.histogram(FLOATS, edges, density=True)[0], 1e-14)


@pytest.mark.parametrize("right", [False, True])
@pytest.mark.parametrize("bins", [[-1, 0, 0, 0.5], [1, 0, -0.5], [0, 0], []])
def test_digitize(full_device, bins, right):
    x, bins = np.float32([[-2, -1, -0.5, 0], [0.5, 1, np.inf, np.nan]]), np.float32(bins)
    assert_same(np.digitize(krnl.asarray(x), bins, right), np.digitize(x, bins, right))


def test_known_sizes_need_no_wait(full_device, no_downloads):
    def counts(x, edges):
        by_edges = krnl.bincount(krnl.digitize(x, edges), length=3)
        return by_edges, krnl.histogram(x, 2, (0, 4))[0], krnl.histogram(x, edges)[0]

    x, edges = krnl.zeros(3, "f32"), krnl.asarray([1, 3], "f32")
    with no_downloads(), krnl.capture() as graph:
        results = [*counts(x, edges), *krnl.fuse(counts)(x, edges)]
    x[...] = np.float32([0, 3, 4])
    graph.replay()
    assert [each.tolist() for each in results] == [[1, 0, 2], [1, 2], [1]] * 2


@pytest.mark.parametrize(("function", "remedy"), [(krnl.bincount, "length="), (krnl.histogram, "range=")])
def test_other_sizes_are_refused_under_fuse_and_capture(full_device, function, remedy):
    x = krnl.arange(3)
    with pytest.raises(TypeError, match=remedy):
        krnl.fuse(lambda x: function(x))(x)
    with pytest.raises(krnl.CaptureError, match=remedy), krnl.capture():
        function(x)


@pytest.mark.slow
def test_the_gradient_of_weights(full_device):
    def loss(weights, x):
        return (krnl.histogram(x, 2, (0, 4), weights=weights)[0] * np.float32([3, 5])).sum()

    assert krnl.grad(loss)(krnl.ones(5, "f32"), krnl.asarray([-1, 0, 2, 4, 5], "f32")).tolist() == [0, 3, 5, 5, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.bincount(x - 1),
        lambda x: np.bincount(x[None]),
        lambda x: np.bincount(x, [1, 2]),
        lambda x: np.bincount(x, minlength=-1),
        lambda x: np.bincount(x.astype(np.float32)),
        lambda x: np.histogram(x, 0),
        lambda x: np.histogram(x, 2.5),
        lambda x: np.histogram(x, x[::-1]),
        lambda x: np.histogram(x, x[None]),
        lambda x: np.histogram(x, 2, (1, 0)),
        lambda x: np.histogram(x, 2, (0, np.inf)),
        lambda x: np.histogram(x, weights=[1]),
        lambda x: np.histogram(x.astype(np.float32) * np.nan),
        lambda x: np.digitize(x, [0, 2, 1]),
        lambda x: np.digitize(x, x[None]),
    ],
)
def test_mistakes_raise_what_numpy_does(full_device, call):
    with pytest.raises((TypeError, ValueError)) as wanted:
        call(np.arange(3))
    with pytest.raises(wanted.type):
        call(krnl.arange(3))


def test_a_rule_for_bins_is_refused(full_device):
    with pytest.raises(TypeError, match="give their number"):
        krnl.histogram([1.0], "auto")


def test_a_guess_of_bincounts_length_may_be_wrong(full_device, monkeypatch):
    monkeypatch.setattr(guesses, "MIN_ELEMENTS", 0)
    for largest in (5, 5, 5, 9, 9, 9, 2, 2):
        assert krnl.bincount(krnl.asarray([1, largest, 1])).tolist() == np.bincount([1, largest, 1]).tolist()
    with pytest.raises(ValueError, match="negative"):
        krnl.bincount(krnl.asarray([1, 2, -1]))

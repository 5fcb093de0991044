"""Convolutions and their gradients, against loops in NumPy, and against PyTorch in the slow tier."""

import numpy as np
import pytest

import krnl
from tests.support import BF16, FLOATS, NUMERIC, assert_same
from tests.support.primitives import strided

# The input's shape, the weight's, and the other arguments. Groups of more than 8 channels are contractions.
DIRECT = [
    ((2, 3, 9, 8), (6, 1, 3, 3), {"padding": (1, 1), "groups": 3}),
    ((1, 4, 11, 9), (4, 2, 2, 3), {"stride": (2, 3), "padding": (3, 0), "dilation": (3, 1), "groups": 2}),
]
PRODUCTS = [
    ((2, 9, 6, 5), (10, 9, 3, 3), {"stride": (2, 1), "padding": (1, 1)}),
    ((1, 18, 5, 9), (18, 9, 1, 3), {"stride": (2, 4), "dilation": (1, 2), "groups": 2}),
]


def whole_numbers(shape, dtype="f4", seed=0):
    """Their sums of products are exact, in any order."""
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(dtype)


def by_loops(x, w, g=None, stride=(1, 1), padding=(0, 0), dilation=(1, 1), groups=1):
    """The convolution, and for its cotangent g, the gradients by x and w."""
    wide = np.int64 if x.dtype.kind in "iu" else np.float64
    padded, w = np.pad(x.astype(wide), [(0, 0), (0, 0), *((p, p) for p in padding)]), w.astype(wide)
    sides = list(zip(padded.shape[2:], w.shape[2:], stride, dilation, strict=True))
    y = np.zeros((len(x), len(w), *((n - (k - 1) * d - 1) // s + 1 for n, k, s, d in sides)), wide)
    dx, dw = np.zeros_like(padded), np.zeros_like(w)
    for k, c, i, j in np.ndindex(w.shape):
        lines = (
            slice(t * d, t * d + n * s, s) for t, n, s, d in zip((i, j), y.shape[2:], stride, dilation, strict=True)
        )
        at = (slice(None), k // (len(w) // groups) * w.shape[1] + c, *lines)
        y[:, k] += padded[at] * w[k, c, i, j]
        if g is not None:
            dx[at] += g[:, k].astype(wide) * w[k, c, i, j]
            dw[k, c, i, j] = (g[:, k].astype(wide) * padded[at]).sum()
    dx = dx[:, :, padding[0] : padding[0] + x.shape[2], padding[1] : padding[1] + x.shape[3]]
    return [part.astype(x.dtype) for part in (y, dx, dw)]


def assert_equal(got, wanted):
    assert_same(got.numpy() + np.zeros((), got.dtype), wanted + np.zeros((), wanted.dtype))  # Either zero will do.


def check(case, dtype="f4", upload=krnl.asarray, transform=lambda f: f):
    x, w, options = whole_numbers(case[0], dtype), whole_numbers(case[1], dtype), case[2]
    g = whole_numbers(by_loops(x, w, **options)[0].shape, dtype, seed=1)

    def all_three(x, w, g):
        y, pullback = krnl.vjp(lambda x, w: krnl.conv2d(x, w, **options), x, w)
        return y, *pullback(g)

    results = transform(all_three)(*(upload(krnl.asarray(part)) for part in (x, w, g)))
    for got, wanted in zip(results, by_loops(x, w, g, **options), strict=True):
        assert_equal(got, wanted)


@pytest.mark.slow
@pytest.mark.parametrize("case", DIRECT + PRODUCTS)
def test_values_and_gradients(full_device, case):
    check(case)


def test_halves_in_pairs_and_singly(device):
    check(DIRECT[0], "f2")
    check(((1, 2, 3, 5), (2, 1, 3, 3), {"padding": (1, 1), "groups": 2}), "f2")


@pytest.mark.parametrize("taps", [pytest.param((3, 3), marks=pytest.mark.slow), (1, 1)])
def test_halves_with_rows_that_are_no_whole_vectors(full_device, taps):
    check(((2, 24, 6, 7), (24, 12, *taps), {"stride": (2, 2), "padding": (1, 0), "groups": 2}), "f2")


@pytest.mark.slow
def test_a_wide_stride_of_halves(full_device):
    check(((1, 16, 9, 14), (16, 16, 4, 5), {"stride": (3, 3), "padding": (1, 1)}), "f2")


def test_fused_on_views(full_device):
    check(DIRECT[0], upload=strided, transform=krnl.fuse)


def test_with_no_compiler(no_compiler):
    for shape, weight, options in (DIRECT[0], PRODUCTS[0]):
        x, w = whole_numbers(shape), whole_numbers(weight)
        y, bias = by_loops(x, w, **options)[0], np.ones(len(w), "f4")
        assert_equal(krnl.conv2d(x, w, bias, **options), y + 1)


@pytest.mark.slow
@pytest.mark.parametrize("case", [DIRECT[1], PRODUCTS[0]])
@pytest.mark.parametrize("dtype", NUMERIC, ids=str)
def test_in_every_dtype(device, dtype, case):
    if dtype in FLOATS:
        check(case, dtype, strided)
    else:
        x, w = whole_numbers(case[0], dtype), whole_numbers(case[1], dtype)
        assert_same(krnl.conv2d(x, w, **case[2]), by_loops(x, w, **case[2])[0])


@pytest.mark.slow
@pytest.mark.parametrize("weight", [(9, 1, 3, 2), (9, 9, 3, 2)])
def test_in_several_segments(tiny_device, weight):
    check(((2, 9, 17, 16), weight, {"stride": (2, 1), "padding": (1, 1), "groups": 9 // weight[1]}))


@pytest.mark.slow
def test_long_sums(full_device):
    check(((3, 2, 150, 170), (2, 1, 3, 3), {"groups": 2}))
    check(((1, 450, 4, 4), (2, 450, 3, 3), {}))
    check(((1, 500, 4, 4), (2, 500, 3, 3), {}))


def test_halves_add_up_in_f32(full_device):
    x = np.array([[[256, 1, 1, -256]]], BF16)
    assert krnl.conv1d(x, np.ones_like(x)).item() == 2


def test_one_axis_unbatched_with_a_bias_and_promotion(full_device):
    x, w, bias = whole_numbers((2, 9), "i1"), whole_numbers((3, 2, 4)), whole_numbers((3,))
    wanted = by_loops(np.pad(x, [(0, 0), (1, 2)])[None, :, None].astype("f4"), w[:, :, None])[0][0, :, 0]
    y, pullback = krnl.vjp(lambda bias: krnl.conv1d(x, w, bias, padding="same"), krnl.asarray(bias))
    assert_equal(y, wanted + bias[:, None])
    assert_equal(pullback(wanted)[0], wanted.sum(1))


def test_the_transpose_is_the_gradient_by_the_input(full_device):
    shape, weight, options = DIRECT[1]
    g, w = whole_numbers((1, 4, 7, 3)), whole_numbers(weight)
    got = krnl.conv_transpose2d(g[0], w, np.ones(4, "f4"), output_padding=(1, 0), **options)
    assert_equal(got, by_loops(np.zeros(shape, "f4"), w, g, **options)[1][0] + 1)


def test_gradients_nest(full_device):
    shape, weight, options = DIRECT[0]
    x, w, g, v = whole_numbers(shape), whole_numbers(weight), whole_numbers((2, 6, 9, 8)), whole_numbers(shape, seed=2)

    def slope(w, g):
        return (krnl.grad(lambda x: (krnl.conv2d(x, w, **options) * g).sum())(krnl.asarray(x)) * v).sum()

    dw, dg = krnl.grad(slope, (0, 1))(krnl.asarray(w), krnl.asarray(g))
    assert_equal(dg, by_loops(v, w, g, **options)[0])
    assert_equal(dw, by_loops(v, w, g, **options)[2])


@pytest.mark.parametrize(("shape", "weight"), [((0, 2, 4, 4), (3, 2, 2, 2)), ((1, 0, 4, 4), (3, 0, 2, 2))])
def test_empty(full_device, shape, weight):
    check((shape, weight, {}))


@pytest.mark.parametrize(
    ("function", "weight", "options", "message"),
    [
        (krnl.conv2d, (2, 3, 3, 3), {}, r"\(1, 4, 5, 5\) and the weight \(2, 3, 3, 3\).* for 3 channels"),
        (krnl.conv2d, (2, 4, 3), {}, "need 4 axes"),
        (krnl.conv1d, (2, 4, 3), {}, "need 3 axes"),
        (krnl.conv2d, (3, 2, 3, 3), {"groups": 2}, "divisor"),
        (krnl.conv2d, (2, 4, 3, 3), {"groups": 0}, "divisor"),
        (krnl.conv2d, (2, 4, 0, 3), {}, "may be empty"),
        (krnl.conv2d, (2, 4, 3, 3), {"dilation": 3}, "larger than the padded input"),
        (krnl.conv2d, (2, 4, 3, 3), {"stride": 0}, "stride is an integer from 1"),
        (krnl.conv2d, (2, 4, 3, 3), {"padding": (1, 1, 1)}, "or 2 of them"),
        (krnl.conv2d, (2, 4, 3, 3), {"padding": "same", "stride": 2}, "stride of 1"),
        (krnl.conv2d, (2, 4, 3, 3), {"padding": "full"}, "'full'"),
        (krnl.conv2d, (2, 4, 3, 3), {"bias": np.ones(1, "f4")}, r"bias of \(2,\), not \(1,\)"),
        (krnl.conv_transpose2d, (2, 4, 3, 3), {}, "for 2 channels"),
        (krnl.conv_transpose2d, (4, 2, 3, 3), {"output_padding": 1}, "less than the stride"),
        (krnl.conv_transpose2d, (4, 2, 3, 3), {"padding": 4}, "leaves nothing"),
    ],
)
def test_bad_arguments(full_device, function, weight, options, message):
    with pytest.raises(ValueError, match=message):
        function(np.ones((1, 4, 5, 5), "f4"), np.ones(weight, "f4"), **options)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["conv1d", "conv2d", "conv_transpose2d"])
@pytest.mark.parametrize("seed", range(16))
def test_against_pytorch(full_device, name, seed):
    import torch

    random, rank = np.random.default_rng(seed), 1 if name == "conv1d" else 2
    taps, stride, dilation, padding = (random.integers(low, 5, rank) for low in (1, 1, 1, 0))
    groups, sources, results = int(random.integers(1, 3)), *random.choice([1, 3, 9, 16], 2).tolist()
    options = {"stride": stride.tolist(), "dilation": dilation.tolist(), "padding": padding.tolist(), "groups": groups}
    if name == "conv_transpose2d":
        options["output_padding"] = random.integers(0, np.maximum(stride, dilation)).tolist()
        size, weight = padding * 2 + random.integers(1, 4, rank), (groups * sources, results, *taps)
    else:
        size, weight = (taps - 1) * dilation + random.integers(1, 9, rank), (groups * results, sources, *taps)
    arrays = [whole_numbers(shape) for shape in ((2, groups * sources, *size), weight, (groups * results,))]
    tensors = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in arrays]
    wanted = getattr(torch.nn.functional, name)(*tensors, **options)
    wanted.backward(torch.tensor(g := whole_numbers(wanted.shape, seed=1)))
    y, pullback = krnl.vjp(lambda *x: getattr(krnl, name)(*x, **options), *map(krnl.asarray, arrays))
    for got, expected in zip((y, *pullback(g)), (wanted.detach(), *(x.grad for x in tensors)), strict=True):
        assert_equal(got, expected.float().numpy())

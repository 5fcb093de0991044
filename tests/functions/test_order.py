"""Sorting, searching, sets, quantiles and interpolation, beside NumPy's."""

import pickle

import numpy as np
import pytest

import krnl
from krnl._functions.quantile_methods import METHODS
from tests.support import BF16, assert_same

RANDOM = np.random.default_rng(0)
DATA = {
    "x": RANDOM.integers(-4, 5, (3, 4, 5)).astype("f4") / 2,
    "v": np.float32([3, np.nan, -0.0, 1e-42, np.inf, 0.0, 3, -np.nan, -7]),
    "n": np.float32([[4, np.nan, 1, 8], [np.nan] * 4, [3, 2, 9, 5]]),
    "i": RANDOM.integers(0, 2, (40, 5), np.int32),
    "t": np.float32([-1, 0, 0, 1.5, 4]),
    "u": np.uint64([2**63, 2**53 + 1, 7]),
    "s": np.array(2.5, "f4"),
    "e": np.zeros((0, 3), "f4"),
}
QUICK = """
    sort(x, 0); sort(x.T[::-1], -2, "stable"); sort(x, None); sort(s, None); sort(e); sort(e, 0); argsort(s)
    argsort(x, 1, stable=True); argsort(v[::-1], kind="mergesort"); argsort(e, None); x.argsort(0, kind="stable")
    (x[1:, ::2].sort(1), x); partition(x, 2, 1)[:, 2]; partition(v, [0, -3])[-3]; (x.partition(0), x[..., 0])
    argpartition(t, 3)[3]; lexsort(i.T); lexsort((x, -abs(x)), 0); lexsort([s]); lexsort([e, e])
    searchsorted(t, x); searchsorted(t, v, "right"); searchsorted(sort(v), v); t.searchsorted(s); searchsorted(t, e)
    searchsorted(t[:0], x); searchsorted(v, t, sorter=argsort(v)); searchsorted(t[::2], x.T)
    unique(x); unique(x, True, True, True); unique(v, True, True, True); unique(v, False, True, equal_nan=False)
    unique(s, True, True, True); unique(e, True, True, True); unique_counts(x); unique_inverse(x); unique_all(x)
    isin(x, t); isin(v, v[:3], invert=True); isin(s, x); isin(x, e); isin(e, x); isin(t, v[3])
    union1d(x, t); intersect1d(x, t); intersect1d(x, t, return_indices=True); setdiff1d(x, t)
    setdiff1d(v[2:5], t, True); intersect1d(e, t, return_indices=True); intersect1d(t, e, return_indices=True)
    median(x, 1)
"""
SLOW = """
    median(x); median(x, (0, -1), keepdims=True); median(n, 1); median(s); median(e, 0); median(e, 1); median(x, ())
    median(x, 0, out=x[0]); median(v[3:5]); quantile(x, 0.3, 1); quantile(x, 1); percentile(x, 30, keepdims=True)
    quantile(n, [[0.2], [0.9]], 0, method="nearest"); nanmedian(n, 1); nanquantile(n, 0.4, 0); nanpercentile(n, 80)
    sort([[3, 1], [0, 2]], 0); argsort([True, False, True], stable=True); searchsorted(t, [0, 2])
    searchsorted(t, 1e-60); searchsorted(u[::-1], u); searchsorted([1, 2, 3], 2.5)
    searchsorted(i[0].astype("int8") * 0, 300)
    unique(i, True, True, True, 0); unique(i, True, True, True, -1); unique(x, True, True, True, 1); unique(i > 0)
    unique(n[[0, 2, 0, 2]], return_counts=True, axis=0); unique(v, axis=0); unique(e, axis=0); unique(e, axis=1)
    unique(i[:, :1], True, axis=0); unique(u); isin(u, u.astype("int64") - 1); isin(u, u.astype("int64"))
    isin(i, [1.0])
    union1d(i, t); intersect1d(i, t); median(i, 0); median(i > 0); median(x.astype("float16"), 1); nanmedian(i)
    quantile(x, [0.1, 0.5], (2, 0)); quantile(x, t[1:3] + 0.25, 1, keepdims=True); quantile(i, [0, 1]); quantile(x, [])
    percentile(i, [10, 55]); quantile(i, 0.5, method="lower"); nanquantile(n, [0.1, 1], 1, keepdims=True)
    quantile(x, [0, 0.3, 1], 2, method="inverted_cdf", weights=abs(t)); quantile(n, 0.5, 1, **weighted(t[:4] + 1))
    percentile(x, [[20, 75]], (2, 0), keepdims=True, **weighted(abs(x[:, 0].T))); quantile(i, 0.4, **weighted(i))
    nanquantile(n, [0.5, 1], 0, **weighted(n[2] + 0 * n[2:3].repeat(3, 0))); quantile(s, 0, **weighted(s))
    interp(x, t, t * t); interp(v, t, t + 1, -9, 9); interp(s, [1], [4]); interp(e, t, t); interp(t, t, v[:5])
    interp(x, [0.3, 5.5, -1], [1, 2, 4], period=-2); interp([0.5, 1, 1.5], [0, 1, 2], [v[4], v[4], v[4]])
"""
WRONG = """
    sort(s); sort(x, 3); sort(x, (0, 1)); sort(x, kind="fast"); sort(x, kind="stable", stable=True); x.sort(None)
    partition(x, 5); partition(x, -6); partition(x, 1.0); partition(x, [[1]]); partition(x, 0, kind="quick")
    lexsort([]); lexsort([t, v]); searchsorted(x, 1); searchsorted(t, 1, "middle"); searchsorted(t, 1, sorter=t)
    searchsorted(t, 1, sorter=[0]); searchsorted(t, 1, sorter=[9] * 5); unique(x, axis=3); isin(x, t, kind="hash")
    quantile(x, 1.5); quantile(x, v[1]); percentile(x, [-1]); quantile(x, 0.5, method="best"); median(x, (0, 0))
    quantile(t, 0.5, weights=abs(t)); quantile(t, 0.5, **weighted(t)); quantile(t, 0.5, **weighted(0 * t))
    quantile(x, 0.5, **weighted(abs(t))); quantile(x, 0.5, 0, **weighted(abs(t)))
    interp(x, t, v); interp(x, t[:0], t[:0]); interp(x, t, t, period=0); interp(x, x, x)
"""


def split(calls):
    return [call.strip() for line in calls.strip().splitlines() for call in line.split(";")]


def evaluated(expression, module):
    arrays = {name: module.asarray(x.copy()) for name, x in DATA.items()}
    arrays["weighted"] = lambda weights: {"method": "inverted_cdf", "weights": weights}
    names = compile(expression, "", "eval").co_names
    return eval(expression, {name: getattr(module, name) for name in names if hasattr(module, name)} | arrays)


def assert_matches(got, wanted):
    if isinstance(wanted, tuple):
        assert getattr(got, "_fields", None) == getattr(wanted, "_fields", None)
        for pair in zip(got, wanted, strict=True):
            assert_matches(*pair)
    elif wanted is None:
        assert got is None
    elif wanted.dtype.kind == "f":
        np.testing.assert_allclose(got.numpy(), wanted, rtol=4 * np.finfo(wanted.dtype).eps, strict=True)
    else:
        assert_same(got, wanted)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("expression", [*split(QUICK), *(pytest.param(x, marks=pytest.mark.slow) for x in split(SLOW))])
def test_as_numpy(full_device, expression):
    assert_matches(evaluated(expression, krnl), evaluated(expression, np))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("expression", split(WRONG))
def test_numpys_errors(full_device, expression):
    with pytest.raises((TypeError, ValueError)) as raised:
        evaluated(expression, np)
    with pytest.raises(raised.type):
        evaluated(expression, krnl)


def test_topk(full_device):
    x = DATA["x"]
    values, indices = krnl.topk(x, 2, 1)
    assert_same(indices, np.argsort(-x, 1, stable=True)[:, :2])
    assert_same(values, np.take_along_axis(x, indices.numpy(), 1))
    assert [part.shape for part in krnl.topk(x, 0, 0)] == [(0, 4, 5)] * 2
    assert krnl.topk(DATA["v"], 8)[1].tolist() == [4, 0, 6, 3, 2, 5, 8, 1]
    for k in (-1, 6):
        with pytest.raises(ValueError, match="k must be from 0 to 5"):
            krnl.topk(x, k)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_each_method_of_quantiles(full_device, name, method):
    q = np.concatenate([np.arange(17) / 16, [0.1, 0.3, 0.7, 1 / 3]])
    for length in (1, 2, 5, 8):
        x = np.random.default_rng(length).uniform(1, 2, (2, length)).astype("f4")
        x[0, 2:3] = np.nan
        got, wanted = (getattr(module, name)(x, q, 1, method=method) for module in (krnl, np))
        np.testing.assert_allclose(got.numpy(), wanted, rtol=2e-7, strict=True)


@pytest.mark.slow
def test_quantiles_of_extreme_values(full_device):
    assert krnl.quantile(np.float32([1, np.inf]), 0.75).item() == np.inf
    assert krnl.median(np.float32([3e38, 3e38])).item() == np.float32(3e38)
    assert krnl.quantile(np.int8([-128, 127]), 0.5).item() == -0.5
    assert_same(krnl.median(np.float32([1, 4, 2, 9]).astype(BF16)), np.array(3, BF16))


def test_unique_with_a_size(full_device, no_downloads):
    x = krnl.asarray([5, 1, 5, 3], "f32")
    with no_downloads():
        padded, cut = krnl.unique_all(x, size=5, fill_value=-1), krnl.unique_counts(x[:3], size=1)
        of_nothing = krnl.unique(x[:0], True, size=2, fill_value=7)
    assert [part.tolist() for part in padded] == [[1, 3, 5, -1, -1], [1, 3, 0, 0, 0], [2, 0, 2, 1], [1, 1, 2, 0, 0]]
    assert [part.tolist() for part in (*cut, *of_nothing)] == [[1], [1], [7, 7], [0, 0]]
    assert pickle.loads(pickle.dumps(cut)).counts.tolist() == [1]
    with pytest.raises(ValueError, match="negative"):
        krnl.unique(x, size=-1)
    with pytest.raises(TypeError, match="unique with size="):
        krnl.fuse(krnl.unique)(x)
    with pytest.raises(krnl.CaptureError, match="unique with size="), krnl.capture():
        krnl.unique(x)


def summary(x, q):
    return (
        *krnl.topk(x, 2, 0),
        *krnl.unique(x, True, True, True, size=12),
        *(krnl.isin(x, x[0, 0]), krnl.median(x, 1), krnl.nanquantile(x, q), krnl.interp(x, [0, 1], [2, 5])),
    )


@pytest.mark.slow
def test_fused_and_replayed(full_device):
    x, fused = krnl.asarray(DATA["x"]), krnl.fuse(summary)
    fused(x, 0.9)
    with krnl.capture() as graph:
        replayed = summary(x, 0.25)
    x[...] = x[::-1] * x
    graph.replay()
    wanted = tuple(part.numpy() for part in summary(x, 0.25))
    assert_matches(fused(x, 0.25), wanted)
    assert_matches(replayed, wanted)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("fresh_device", ["direct"], indirect=True)
def test_with_no_compiler(no_compiler):
    for expression in (
        "unique(x, True, True, True)",
        "isin(x, t)",
        "nanmedian(n, 1)",
        "interp(x, t, t)",
        "lexsort(i.T)",
    ):
        assert_matches(evaluated(expression, krnl), evaluated(expression, np))


def test_gradients(full_device):
    x, weights = np.float32([[3, 1], [2, 1], [5, 0]]), np.float32([[1], [10], [100]])
    assert krnl.grad(lambda x: (krnl.sort(x, 0) * weights).sum())(x).tolist() == [[10, 10], [1, 100], [100, 1]]
    assert krnl.grad(lambda x: (krnl.topk(x, 2, 0)[0] * weights[:2]).sum())(x).tolist() == [[10, 1], [0, 10], [1, 0]]
    assert krnl.grad(lambda x: krnl.topk(x, 0)[0].sum())(x).tolist() == [[0, 0]] * 3
    assert krnl.grad(krnl.median)(x).tolist() == [[0, 0], [0.5, 0.5], [0, 0]]


@pytest.mark.slow
def test_further_gradients(full_device):
    slope = krnl.grad(lambda x: (krnl.topk(x, 2)[0] ** 3).sum())
    assert krnl.grad(lambda x: slope(x).sum())(np.float32([2, 1, 3])).tolist() == [12, 0, 18]
    of_x, of_values = krnl.grad(lambda x, y: krnl.interp(x, [0, 2], y).sum(), (0, 1))(
        np.array([0.5, 3]), np.array([1.0, 7])
    )
    assert (of_x.tolist(), of_values.tolist()) == ([3, 0], [0.75, 1.25])

"""average, cov, corrcoef and gradient, and the places of extremes among NaN, beside NumPy's."""

import re

import numpy as np
import pytest

import krnl

RANDOM = np.random.default_rng(0)
DATA = {
    "x": RANDOM.normal(100, 1, (3, 5)).astype(np.float32),
    "t": RANDOM.normal(size=(2, 3, 5)).astype(np.float32),
    "w": np.float32([1, 0.5, 2, 0, 3]),
    "f": np.int32([1, 2, 0, 4, 1]),
    "n": np.float32([[np.nan, 2, 2], [np.nan] * 3]),
}


def evaluated(library, call):
    return eval(f"library.{call}", {"library": library, "f32": np.float32, **DATA})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "call",
    re.split(
        "[;\n]",
        """average(x, 1, returned=True); average(x, None, x, True); average(x, -1, w, True, keepdims=True)
    average(t, (2, 1), x.T); average(f, weights=f)
    cov(w); cov(x, dtype=f32); cov(x.T, w, False, True, dtype=f32); cov(x, x[::-1], ddof=2, dtype=f32)
    cov(x, fweights=f, dtype=f32); cov(x, aweights=w, dtype=f32); cov(x, None, True, False, 2, f, w, dtype=f32)
    cov(x[:, :1], dtype=f32); cov(x[:0], dtype=f32); corrcoef(x.T, rowvar=False, dtype=f32); corrcoef(w, dtype=f32)
    nanargmax(n); nanargmax(f); nanargmin(n[:, 1:], 0, keepdims=True)
    gradient(x, 2, [0, 1, 3, 4, 9], edge_order=2); gradient(w + n[0, [1, 1, 0, 1, 1]], [0, 2, 4, 6, 8])""",
    ),
)
def test_the_result_is_numpys(full_device, call):
    got, wanted = (evaluated(library, call.strip()) for library in (krnl, np))
    for ours, theirs in zip(*(each if isinstance(each, tuple) else [each] for each in (got, wanted)), strict=True):
        theirs = theirs.astype(np.float32) if "f32" in call else theirs  # With weights, NumPy ignores `dtype`.
        np.testing.assert_allclose(ours.numpy(), theirs, rtol=1e-4, strict=True)


def test_halves_are_summed_in_f32(full_device):
    x, weights = np.float16([1, 3]), np.float16([6e4, 6e4])
    assert krnl.average(x, weights=weights).numpy() == np.float16(2)


@pytest.mark.parametrize(
    "call",
    """average(x, weights=w); average(x, 0, w); average(w, 0, w * 0); average(x, 1, x * [[1], [0], [1]]); cov(t)
    cov(x, ddof=0.5); cov(x, fweights=w); cov(x, fweights=-f); cov(x, aweights=-w); cov(x, aweights=w[1:])
    cov(x, aweights=x); cov(x, w[1:]); nanargmax(n, 1); nanargmin(n[1]); nanargmax(n[:0])
    gradient(x, 1, 2, 3); gradient(x[:1]); gradient(x, w, axis=0)""".replace("\n", ";").split(";"),
)
def test_the_error_is_numpys(full_device, call):
    with pytest.raises((ArithmeticError, RuntimeError, TypeError, ValueError)) as theirs:
        evaluated(np, call.strip())
    with pytest.raises(theirs.type):
        evaluated(krnl, call.strip())


def test_weights_on_the_device_are_not_waited_for(full_device, no_downloads):
    x, w = krnl.asarray(DATA["x"]), krnl.zeros(5, "f32")
    with no_downloads():
        results = krnl.average(x, 1, w), krnl.cov(x, fweights=w, aweights=w, dtype="f32")
    assert all(np.isnan(each.numpy()).all() for each in results)


def test_a_slice_of_nan_gives_minus_one_where_nothing_can_wait(full_device):
    n = krnl.asarray(DATA["n"])
    with krnl.capture():
        captured = krnl.nanargmax(n, 1)
    assert captured.tolist() == krnl.fuse(lambda n: krnl.nanargmax(n, 1))(n).tolist() == [1, -1]

"""NumPy's results for the reductions and scans, and data on which a lost or repeated element shows."""

import warnings

import numpy as np
import scipy.special

from tests.support import BF16, FLOATS, assert_same, random_bits


def _logsumexp(x, **keywords):
    """With NumPy's shapes and promotion; SciPy gives a 0-d array an axis."""
    result = scipy.special.logsumexp(x.astype(float), **keywords)
    return np.reshape(result, np.sum(x, **keywords).shape).astype(np.exp(x[None][:0]).dtype)


REDUCTIONS = {
    **{name: getattr(np, name) for name in ("sum", "prod", "mean", "var", "std", "min", "max", "any", "all")},
    "logsumexp": _logsumexp,
    "argmin": np.argmin,
    "argmax": np.argmax,
    "count_nonzero": np.count_nonzero,
    "sum_squares": lambda x, axis, keepdims: np.sum(
        np.square(x.astype(np.sum(x[None], 0).dtype)), axis, keepdims=keepdims
    ),
}
SCANS = {"cumsum": np.cumsum, "cumprod": np.cumprod, "cummin": np.minimum.accumulate, "cummax": np.maximum.accumulate}
REDUCTIONS_AND_SCANS = REDUCTIONS | SCANS
ROUNDING = ("sum", "sum_squares", "prod", "mean", "var", "std", "logsumexp", "cumsum", "cumprod")
TOLERANCES = {np.dtype("f2"): 2**-10, BF16: 2**-7, np.dtype("f4"): 1e-5, np.dtype("f8"): 1e-13}


def sample(name, dtype, shape, seed=0):
    random = np.random.default_rng(seed)
    if name in ("any", "all"):  # So that rows differ.
        return ((random.random(shape) < 0.05) ^ (name == "all")).astype(dtype)
    if name == "logsumexp":
        return np.asarray(random.integers(0, 20, shape)).astype(dtype)
    if dtype in FLOATS and "prod" in name:
        return np.asarray(random.choice([-1, 1], shape) * random.uniform(0.9, 1.1, shape)).astype(dtype)
    if dtype in FLOATS or name in ("mean", "var", "std"):
        # Whole numbers and halves: sums are exact, and there are ties and zeros.
        return np.asarray(random.integers(-9 * (dtype.kind not in "ub"), 10, shape) / 2).astype(dtype)
    return random_bits(dtype, shape, seed) | dtype.type("prod" in name and dtype.kind != "b")


def reference(name, values, axis=None, keepdims=False):
    """Floats are reduced in f64, and rounded once."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        wide = values.astype(np.float64) if values.dtype in FLOATS else values
        if name in SCANS:
            result = SCANS[name](wide.ravel(), 0) if axis is None else SCANS[name](wide, axis)
        elif name.startswith("arg") and isinstance(axis, tuple):
            axes = sorted(a % values.ndim for a in axis)
            moved = np.moveaxis(wide, axes, range(-len(axes), 0))
            result = REDUCTIONS[name](moved.reshape(*moved.shape[: values.ndim - len(axes)], -1), -1)
            result = np.expand_dims(result, axes) if keepdims else result
        else:
            result = REDUCTIONS[name](wide, axis=axis, keepdims=keepdims)
        result = np.asarray(result)
        return result.astype(values.dtype) if result.dtype == np.float64 and values.dtype in FLOATS else result


def assert_reduced(name, got, wanted):
    if name not in ROUNDING or wanted.dtype not in FLOATS:
        return assert_same(got, wanted)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    np.testing.assert_allclose(got.numpy().astype(float), wanted.astype(float), TOLERANCES[wanted.dtype], 0)

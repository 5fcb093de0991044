"""NumPy's and SciPy's own functions, called on Arrays. The same call on ndarrays is the reference."""

import operator
import re

import numpy as np
import pytest
import scipy.sparse
import scipy.special

import krnl
from krnl._interop.numpy import functions
from tests.support import BF16, assert_same

RANDOM = np.random.default_rng(0)
DATA = {
    "x": RANDOM.uniform(0.1, 0.9, (3, 4)).astype(np.float32),
    "v": np.float32([2.5, -1.25, 30, 0]),
    "s": np.float32([[4, 2, 1], [2, 10, 2], [1, 2, 16]]),
    "n": np.float32([[1, np.nan, np.inf, -2], [np.nan] * 4, [0, 5, np.nan, -np.inf]]),
    "i": RANDOM.integers(1, 4, (3, 4), np.int32),
    "m": RANDOM.random((3, 4)) < 0.5,
}
CALLS = """
    np.exp(x); np.arctan2(x, v); np.power(x, 2); np.maximum(x, 0.5); np.left_shift(i, i); np.invert(m); np.add(1, i)
    host + x; host * v; np.float32(2) - x; host < x; host == x; divmod(host, x); np.divmod(x, 0.25)
    np.rint(i); np.fabs(v); np.positive(v); np.conj(v); np.reciprocal(i); np.reciprocal(x); np.bitwise_count(-i)
    np.float_power(x, 2); np.deg2rad(v); np.degrees(v); np.add(i, i, dtype="f4"); np.add(i, 1, dtype="i8")
    np.divide(x, 2, dtype=np.float64); np.less(x, v, dtype=bool); np.add(x, v, out=x); np.exp(x, x, order="K")
    np.add(x, v, out=x, where=m); np.rint(v, out=x); np.add.outer(v, x); np.multiply.outer([1, 2], i)
    np.add.reduce(x); np.add.reduce(x, None, keepdims=True); np.multiply.reduce(i, 1); np.maximum.reduce(x, (0, 1))
    np.minimum.reduce(x, 1, initial=0.3); np.logical_and.reduce(m); np.logical_or.reduce(x, 1); np.add.reduce(x, out=v)
    np.add.accumulate(x); np.multiply.accumulate(i, 1); np.maximum.accumulate(x, axis=-1); np.minimum.accumulate(v)
    np.logical_or.accumulate(v); np.logical_and.accumulate(m, 1)
    special.erf(x); special.erf(i); special.erfc(x); special.erfinv(x); special.expit(v); special.logit(x)
    special.gammaln(x); special.digamma(x); special.erf(x, out=x)
    np.sum(x, axis=1); np.sum(i, 0, "f4", None, True); np.sum(x, where=m, initial=2); np.prod(x, 1, where=m)
    np.max(x, 0, where=m, initial=0); np.amax(x[:0], 0, initial=7); np.min(x, keepdims=True); np.amin(i, 1)
    np.any(m, 0); np.all(m, where=m); np.argmax(x); np.argmin(x, 1, keepdims=True); np.count_nonzero(m, 1); np.ptp(x, 0)
    np.mean(i); np.var(x, 1, ddof=1); np.std(x, correction=1); np.cumsum(x); np.cumprod(x, 1)
    np.cumulative_sum(v, include_initial=True); np.cumulative_prod(x, axis=0)
    np.nansum(n, 1); np.nanprod(n[:, :2]); np.nancumsum(n, 0); np.nancumprod(n[0]); np.nanmax(n, 1); np.nanmin(n, 0)
    np.nanmean(n, 1); np.nanmean(i); np.nanmax(i)
    np.shape(x); np.ndim(x); np.size(x); np.size(x, 1); np.iscomplexobj(x); np.isrealobj(x); np.result_type(x, "i8", 1)
    np.result_type(x, 1j); np.copy(x); np.astype(x, "i8"); np.zeros_like(x); np.ones_like(i, "f4", shape=2)
    np.full_like(i, 7); np.empty_like(x).shape; np.empty(2, like=x).shape; np.zeros(2, like=x); np.ones(2, "i8", like=x)
    np.asarray([1], like=x); np.asanyarray(x, like=x); np.array(1.5, ndmin=2, like=x); np.full(2, 3, like=x)
    np.arange(2, 5, like=x); np.eye(2, 3, 1, "i8", like=x); np.linspace(v, 9, 3); np.nansum(i, 0, "u8")
    np.reshape(x, (2, -1)); np.ravel(x.T); np.transpose(x); np.matrix_transpose(x); np.moveaxis(x, 0, 1)
    np.swapaxes(x, -1, 0); np.squeeze(x[:1]); np.expand_dims(x, (0, 3)); np.broadcast_to(v, (2, 4))
    np.broadcast_arrays(v, host); np.flip(x); np.flipud(x); np.fliplr(x); np.roll(x, 5); np.tile(v, (2, 2))
    np.repeat(x, 2); np.repeat(x, [1, 0, 2], 0); np.unstack(x); np.meshgrid(v, v[:2]); np.tril(v); np.triu(x, 1)
    np.atleast_1d(v[0]); np.atleast_2d(v, x); np.concatenate([x, host], 1); np.concatenate([i, i], None, dtype="f4")
    np.stack([x, x], -1); np.vstack([v, x]); np.hstack([x, x]); np.hstack([v, np.float32(1)]); np.append(v, v)
    np.split(x, 2, 1); np.array_split(v, 3); np.array_split(x, [1, 9]); np.take(x, [0, 5]); np.take(v, i, mode="clip")
    np.take_along_axis(x, i, 1); np.where(m, x, 0); np.real(x); np.imag(x); np.isposinf(n); np.isneginf(n)
    np.outer(v, x); np.clip(x, 0.3, 0.6); np.clip(x, max=v); np.round(v); np.around(x, 2); np.round(i * 7, -1)
    np.nanvar(x); np.nanstd(x, 1, ddof=1); np.nanargmax(n, 0); np.nanargmin(n[0]); np.average(x, 1, v); np.cov(v)
    np.corrcoef(v, dtype="f4"); np.pad(x, 1, mode="edge"); np.lib.stride_tricks.sliding_window_view(x, 2, axis=1)
    np.diag(v); np.diagonal(x, 1); np.trace(i, dtype="i8"); np.linalg.diagonal(x[None]); np.linalg.trace(x, offset=1)
    np.gradient(x, 2); x.diagonal(); x.trace(); np.convolve(v, x[0]); np.correlate(x[0], v, "full")
    np.nan_to_num(n, nan=1); np.nan_to_num(i, nan=0.5); (np.copyto(x, v, where=m), x); np.isclose(x, host)
    np.allclose(x, host); np.allclose(x, v, 0.1); np.array_equal(n, n); np.array_equal(n, n, equal_nan=True)
    np.array_equal(x, v); np.diff(x); np.diff(m, 2, 0); np.diff(v, prepend=v[0], append=v)
    np.matmul(x, v); host @ x.T; x.T @ host; np.matmul(i, i.T, dtype="i8"); np.matmul(x.T, x[:, 0], out=v); x.dot(v)
    np.vecdot(x, host); np.vecdot(x, i, axis=0, dtype="f8"); np.dot(x, v); np.dot(2, x); np.inner(x, x); np.vdot(x, x.T)
    np.tensordot(x, x); np.tensordot(x, i, (0, 0)); np.einsum("ij,j", x, v); np.einsum(i, [0, 1], [1], dtype="i8")
    np.linalg.matmul(x, v); np.linalg.vecdot(x, x, axis=0); np.linalg.outer(v, v); np.linalg.tensordot(x, v, axes=1)
    np.linalg.cholesky(s); np.linalg.solve(s, x); np.linalg.inv(s); np.linalg.det(s); np.linalg.slogdet(s)[:]
    np.linalg.matrix_power(s, 3); np.linalg.norm(x, axis=0); np.linalg.vector_norm(x); np.linalg.matrix_norm(x, ord=1)
    np.linalg.qr(s)[:]; np.linalg.eigh(np.diag(v))[:]; np.linalg.eigvalsh(s); np.linalg.svd(s, False).S
    np.linalg.svdvals(s); np.linalg.matrix_rank(x); np.linalg.pinv(np.diag(v)); np.linalg.lstsq(s, s[0] + 1)[2:]
    np.linalg.eig(np.diag(v[:2]) * 1j)[:]; np.linalg.eigvals(np.diag(v[:2]) * 1j)
    np.linalg.cross(s, i[0, :3]); np.linalg.matrix_transpose(x); np.may_share_memory(x, x.T[1])
    np.may_share_memory(x[0], x[1]); np.may_share_memory(host, x); np.may_share_memory(x, x[:0])
    np.matvec(x, x); np.vecmat(x.T, x); np.einsum("ij,kj", x, x, order="K", casting="safe", optimize=True)
    np.nonzero(m); np.where(v); np.argwhere(m); np.flatnonzero(n); np.compress(v, x, 1); np.extract(m, x); m.nonzero()
    (np.put(x, i[0], v), x); (np.putmask(x, m, v), x); (np.place(x, m, v), x); (np.put_along_axis(x, i, 9, 1), x)
    np.bincount(i[0], v); np.histogram(x, 3, (0, 1)); np.histogram_bin_edges(x); np.digitize(x, np.float32([0.5]))
    (np.add.at(x, ([0, 0], 1), 2), x); (np.maximum.at(v, [3, 3], x[0, :2]), v); np.ix_(i[0], [2, 1])
    np.sort(x, axis=0); np.argsort(v, kind="stable"); np.partition(v, 1)[1]; np.argpartition(v, 1)[1]; np.lexsort(x)
    np.searchsorted(np.sort(v), x); np.unique(x, return_counts=True); np.sort(np.unique_values(v)); np.isin(x, host[0])
    np.unique_all(v)[:]; np.unique_counts(v)[:]; np.unique_inverse(v)[:]; np.union1d(x, v); np.intersect1d(x, x[0])
    np.setdiff1d(x, x[0]); np.median(x, 1); np.quantile(x, q=0.3); np.percentile(x, 40); np.nanmedian(n[:, :2], 1)
    np.nanquantile(x, 0.3, axis=0); np.nanpercentile(x, 40, method="lower"); np.interp(x, [0, 1], v[:2])
    np.angle(x); np.unravel_index(i, (2, 2)); np.ravel_multi_index((i, 1), (4, 3))
    np.polyval(v, x); np.polyval([2, 1], i)
    np.fft.fft(i); np.fft.ifft(i, 4, 0); np.fft.rfft(i, norm="forward"); np.fft.irfft(i, n=4); np.fft.hfft(i, 4)
    np.fft.ihfft(i, 2); np.fft.fftn(i, (2, 4), (0, 1)); np.fft.ifftn(i, axes=[1]); np.fft.rfftn(i, (4, 2), (0, 1))
    np.fft.irfftn(i, (2, 2), (0, 1)); np.fft.fft2(i, (2, 2)); np.fft.ifft2(i, (4, 2)); np.fft.rfft2(i, (2, 4))
    np.fft.irfft2(i, (2, 4)); np.fft.fftshift(x); np.fft.ifftshift(x, axes=0)
"""
EXPRESSIONS = [call.strip() for line in CALLS.strip().splitlines() for call in line.split(";")]


def evaluated(expression, convert):
    arrays = {name: convert(values.copy()) for name, values in DATA.items()}
    return eval(expression, {"np": np, "special": scipy.special, "host": DATA["x"], **arrays})


def assert_matches(got, wanted):
    if isinstance(wanted, list | tuple):
        assert type(got) is type(wanted)
        for pair in zip(got, wanted, strict=True):
            assert_matches(*pair)
    elif isinstance(wanted, np.ndarray | np.generic):
        assert type(got) is krnl.Array
        np.testing.assert_allclose(got.numpy(), wanted, rtol=2e-6, strict=True)
    else:
        assert (type(got), got) == (type(wanted), wanted)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_it_runs_on_the_device(full_device, no_downloads, expression):
    # A bool, or the two numbers that check indices or counts.
    needs_numbers = any(
        word in expression for word in ("allclose", "array_equal", "nanarg", "along_axis", "_index", "repeat(x, [")
    )
    needs_numbers |= bool(re.search(r"\.((flat)?nonzero|argwhere|compress|extract|put|place)\(|where\(v", expression))
    needs_numbers |= bool(re.search(r"unique|(union|intersect|setdiff)1d", expression))
    needs_numbers |= "bincount" in expression or "bin_edges" in expression
    needs_numbers |= bool(re.search(r"linalg\.(cholesky|solve|p?inv|eig.*|svd.*|matrix_rank|lstsq)\(", expression))
    with no_downloads(allowed_bytes=32 * needs_numbers):
        got = evaluated(expression, krnl.asarray)
    assert_matches(got, evaluated(expression, np.asarray))


def test_every_function_has_a_case():
    called = {operator.attrgetter(name)(np) for name in re.findall(r"np\.([\w.]+)\(", CALLS)}
    assert [function.__name__ for function in functions.IMPLEMENTED if function not in called] == []


@pytest.mark.parametrize(
    "expression",
    """np.sort(x, order="a"); np.linalg.tensorinv(x); np.vecdot(x, v, keepdims=True); np.gcd(i, i)
    special.j0(x); np.matmul(x, x, axes=[(0, 1), (1, 0), (0, 1)]); np.einsum("i", v, order="F")
    np.subtract.reduce(x); np.divide.at(v, [0], 1); np.add.reduceat(v, [0]); np.add(x, x, casting="unsafe")
    np.reshape(x, -1, order="F"); np.mean(x, where=m); np.frompyfunc(abs, 1, 1)(x)""".replace("\n", ";").split(";"),
)
def test_what_krnl_lacks_is_refused(full_device, no_downloads, expression):
    with no_downloads(), pytest.raises(TypeError, match=r"np\.asarray"):
        evaluated(expression.strip(), krnl.asarray)


@pytest.mark.parametrize(
    "expression", ["np.exp(x, out=host)", "host.__iadd__(x)", "np.sum(x, out=host)", "np.copyto(host, x)"]
)
def test_an_ndarray_is_no_output(full_device, no_downloads, expression):
    with no_downloads(), pytest.raises(TypeError, match=r"krnl\.Array"):
        evaluated(expression, krnl.asarray)


def test_a_lossy_dtype_is_refused_as_in_numpy(full_device):
    x = krnl.asarray(DATA["x"])
    for call in (lambda: np.add(x, x, dtype=int), lambda: np.concatenate([x], dtype=int)):
        with pytest.raises(TypeError, match="cast"):
            call()


def test_a_mask_is_never_dropped(full_device):
    with pytest.raises(TypeError, match="filled"):
        np.add(np.ma.array([1.0], mask=[True]), krnl.ones(1))


def test_it_can_be_fused(full_device):
    def rolled_share(x):
        assert np.ndim(x) == 2
        if isinstance(x, krnl.Array):
            assert repr(x) == "Array(shape=(3, 4), dtype=float32)"
        return np.roll(np.tril(np.exp(x) / np.sum(x, axis=1, keepdims=True)), 1, axis=1)

    assert_matches(krnl.fuse(rolled_share)(krnl.asarray(DATA["x"])), rolled_share(DATA["x"]))


def test_bf16_stays_bf16(full_device):
    x = krnl.zeros(2, "bf16")
    assert_same(scipy.special.erfc(x), np.ones(2, BF16))
    assert_same(np.exp(x), np.ones(2, BF16))


def test_sparse_matrices_take_part(full_device):
    matrix = krnl.sparse.asarray(scipy.sparse.csr_array(DATA["x"] * DATA["m"]))
    assert_matches(np.sum(np.negative(matrix), axis=1), -np.sum(DATA["x"] * DATA["m"], axis=1))


def test_results_stay_on_the_arrays_device(shared_devices):
    x = krnl.ones(2, "f32", shared_devices["minimal"])
    with shared_devices["full"]:
        results = np.zeros_like(x), np.ones(2, like=x), np.append(np.float32([1]), x), np.float32([1, 2]) + x
    assert {result.device for result in results} == {x.device}


def test_other_libraries_get_their_turn(full_device):
    class Other:
        def __array_ufunc__(self, *arguments, **keywords):
            return "theirs"

        __array_function__ = __array_ufunc__

    x = krnl.ones(2)
    assert np.add(x, Other()) == np.concatenate([x, Other()]) == "theirs"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("function", [np.nanvar, np.nanstd])
@pytest.mark.parametrize("options", [{}, {"axis": 1, "ddof": 1}, {"axis": 0, "keepdims": True, "dtype": "f8"}])
@pytest.mark.slow
def test_spreads_that_ignore_nan(full_device, function, options):
    gaps = np.float32([[1001, 1002, np.nan, 1006], [np.nan, 7, np.nan, np.nan], [np.nan] * 4])
    for values in (gaps, np.int16([[1, 2, 4], [3, 9, 5]])):
        got = function(krnl.asarray(values), **options).numpy()
        np.testing.assert_allclose(got, function(values, **options), rtol=1e-6, strict=True)

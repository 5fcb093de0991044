"""QR, eigenvalues, singular values and what rests on them, by LAPACK's ratios and against NumPy."""

import pickle

import numpy as np
import pytest

import krnl
from krnl import array_api as xp
from krnl import linalg
from krnl._launch.plan import Capabilities
from krnl._launch.planners import jacobi
from tests.support import assert_same
from tests.support.primitives import strided
from tests.support.spectra import (
    adjoint,
    assert_small,
    gaussian,
    hard_matrices,
    orthogonality_ratios,
    residual_ratios,
    value_ratios,
    widened,
    with_spectrum,
)

F32, F64, C64, C128 = np.float32, np.float64, np.complex64, np.complex128
ITERATIONS = [linalg.eigh, linalg.eigvalsh, linalg.svd, linalg.svdvals, linalg.pinv, linalg.matrix_rank]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def assert_close(got, wanted, epsilons=100):
    """Each array has NumPy's shape and dtype, and its values to within so many epsilons of the largest."""
    for x, y in zip(*(each if isinstance(each, tuple) else [each] for each in (got, wanted)), strict=True):
        y = np.asarray(y)
        assert (type(x), x.shape, x.dtype) == (krnl.Array, y.shape, y.dtype)
        bound = epsilons * np.finfo(y.dtype).eps * abs(y).max(initial=0) if y.dtype.kind in "fc" else 0
        np.testing.assert_allclose(x.numpy(), y, 0, bound, equal_nan=False)


def check_qr(a, names, mode="reduced"):
    q, r = (x.numpy() for x in linalg.qr(a, mode))
    assert [(x.shape, x.dtype) for x in (q, r)] == [(x.shape, x.dtype) for x in np.linalg.qr(a, mode)]
    assert not np.tril(r, -1).any()
    assert not r.diagonal(0, -2, -1).imag.any()
    assert_small(names, residual=residual_ratios(a, widened(q) @ widened(r)), q=orthogonality_ratios(q))
    return q, r


def check_eigh(a, names):
    values, vectors = (x.numpy() for x in linalg.eigh(a))
    assert (values.dtype, vectors.dtype) == (a.real.dtype, a.dtype)
    assert (np.diff(values) >= 0).all()
    restored = widened(vectors) * values[..., None, :] @ adjoint(vectors)
    errors = value_ratios(values, np.linalg.eigvalsh(widened(a)))
    assert_small(names, residual=residual_ratios(a, restored), vectors=orthogonality_ratios(vectors), values=errors)


def check_svd(a, names, **options):
    u, s, vh = (x.numpy() for x in linalg.svd(a, **options))
    wanted = np.linalg.svd(a, **options)
    assert [(x.shape, x.dtype) for x in (u, s, vh)] == [(x.shape, x.dtype) for x in wanted]
    assert (np.diff(s, append=0) <= 0).all()
    restored = widened(u[..., : s.shape[-1]]) * s[..., None, :] @ vh[..., : s.shape[-1], :]
    errors = value_ratios(s, np.linalg.svd(widened(a), compute_uv=False))
    ratios = {"u": orthogonality_ratios(u), "v": orthogonality_ratios(adjoint(vh)), "values": errors}
    assert_small(names, residual=residual_ratios(a, restored), **ratios)


@pytest.mark.parametrize(
    ("profile", "dtype"),
    [("full", F32), ("minimal", F32), slow("full", F64), slow("full", C64), slow("full", C128)],
)
def test_qr_of_hard_matrices(shared_devices, profile, dtype):
    with shared_devices[profile]:
        for shape in [(1, 1), (2, 2), (7, 1), (1, 7), (13, 5), (5, 13), (32, 32), (41, 37)]:
            check_qr(*hard_matrices(dtype, *shape), "complete")
        check_qr(*hard_matrices(dtype, 270, 9))


@pytest.mark.slow
def test_qr_through_trees_of_several_levels(device):
    check_qr(gaussian(F32, 2101, 35), ["tall"])
    check_qr(gaussian(F32, 259, 3), ["complete"], "complete")
    check_qr(gaussian(F32, 35, 301), ["wide"])


def test_qr_has_the_signs_of_lapack_and_small_errors_in_each_column(full_device):
    a = gaussian(F32, 2, 3, 9, 6) * np.geomspace(1e-30, 1e30, 6, dtype=F32)
    (q, r), wanted = linalg.qr(strided(krnl.asarray(a))), np.linalg.qr(a)
    assert_close(q, wanted.Q)
    assert (abs(r.numpy() - wanted.R).max(-2) < 1e-5 * abs(wanted.R).max(-2)).all()
    assert_same(linalg.qr(a, "r"), r.numpy())


# A tile of the Jacobi method has up to 32 rows in the full profile, and 16 in the minimal one.
SQUARES = [
    slow("full", F32, 1),
    slow("full", F32, 2),
    ("full", F32, 13),
    ("minimal", F32, 19),
    slow("full", F32, 33),
    slow("full", F64, 14),
    slow("full", C64, 13),
    slow("full", C128, 13),
    slow("minimal", C64, 17),
]


@pytest.mark.parametrize(("profile", "dtype", "size"), SQUARES)
def test_eigh_of_hard_matrices(shared_devices, profile, dtype, size):
    with shared_devices[profile]:
        check_eigh(*hard_matrices(dtype, size, size, is_hermitian=True))


@pytest.mark.parametrize(("profile", "dtype", "size"), SQUARES)
def test_svd_of_hard_matrices(shared_devices, profile, dtype, size):
    with shared_devices[profile]:
        check_svd(*hard_matrices(dtype, size, size))


@pytest.mark.parametrize("dtype", [F32, slow(C64)])
@pytest.mark.parametrize(("shape", "is_full"), [((40, 13), False), ((13, 29), True)])
def test_svd_of_oblong_hard_matrices(full_device, dtype, shape, is_full):
    check_svd(*hard_matrices(dtype, *shape), full_matrices=is_full)


def test_svd_where_one_part_of_a_determinant_has_a_subnormal_square(full_device):
    """A driver that flushes that square must still get a phase of modulus 1."""
    scales = 2.0 ** np.stack([np.zeros(400), np.full(400, -25), np.linspace(-25, -45, 400)], axis=1)
    check_svd((gaussian(C128, 400, 3, 3) * scales[:, None]).astype(C64), range(400))


@pytest.mark.slow
def test_software_f64(shared_devices):
    a = with_spectrum(F64, 17, 17, np.geomspace(1, 1e-17, 17), is_hermitian=True)
    with shared_devices["minimal"]:
        check_qr(a, ["geometric"])
        check_eigh((a + a.T) / 2, ["geometric"])


@pytest.mark.slow
def test_the_unrolled_kernels_of_a_gpu(open_device, monkeypatch):
    monkeypatch.setattr(Capabilities, "unrolls", lambda caps, dtype: True)
    monkeypatch.setattr(jacobi, "unchecked_sweeps", lambda caps, pairs: 12)
    with open_device("direct", "full") as device:
        check_svd(gaussian(F32, 300, 35), ["tall"], full_matrices=False)
    device.close()


@pytest.mark.slow
def test_a_nearly_unitary_matrix_needs_no_more_sweeps_than_others(full_device, monkeypatch):
    monkeypatch.setattr(jacobi, "MAX_SWEEPS", 23)
    check_svd(with_spectrum(F64, 67, 67, np.minimum(np.arange(67), 1)), ["one zero"])


def test_a_matrix_gets_the_same_bits_whatever_shares_its_stack(shared_devices):
    a, _ = hard_matrices(F32, 19, 19, is_hermitian=True)
    with shared_devices["minimal"]:
        assert_same(linalg.eigh(a[:3]).eigenvectors[0], linalg.eigh(a[[0, 7, 8]]).eigenvectors[0].numpy())


@pytest.mark.slow
def test_eigh_ignores_a_triangle_and_the_imaginary_part_of_the_diagonal(full_device):
    a = gaussian(C64, 2, 1, 13, 13)
    for side, other in (("L", np.triu), ("u", lambda x, k: np.tril(x, -k))):
        spoiled = krnl.asarray(np.where(other(np.ones((13, 13)), 1), np.nan, a))
        values, vectors = linalg.eigh(strided(spoiled), side)
        wanted = np.linalg.eigh(a, side)
        assert_close(values, wanted.eigenvalues)
        np.testing.assert_allclose(abs(adjoint(vectors.numpy()) @ wanted.eigenvectors).diagonal(0, 2, 3), 1, 1e-5)


def test_eigh_reads_the_triangle_that_it_is_told_to(full_device):
    a = gaussian(F32, 13, 13)
    for side in "LU":
        assert_close(linalg.eigvalsh(a, side), np.linalg.eigvalsh(a, side))


def test_hermitian_matrices_may_be_taken_as_such(full_device):
    a = with_spectrum(F32, 13, 13, np.arange(13.0) - 4, is_hermitian=True).astype(F32)
    check_svd(a, ["indefinite"], hermitian=True)
    assert_close(linalg.svd(np.tril(a), compute_uv=False, hermitian=True), np.linalg.svdvals(a))
    assert_close(linalg.pinv(np.tril(a), hermitian=True), np.linalg.pinv(a, 1e-5))
    assert linalg.matrix_rank(np.tril(a), hermitian=True).item() == 12


@pytest.mark.parametrize("dtype", [F32, slow(F64), slow(C64)])
def test_rank_pinv_and_lstsq_of_each_rank(full_device, dtype):
    ranks, scales = np.array([0, 1, 6, 12, 13, 13, 5, 5]), [1, 1, 1, 1, 1, 1e30, 1e30, 1e-30]
    spectra = (np.arange(13) < ranks[:, None]) * np.linspace(3, 1, 13) * np.array(scales)[:, None]
    tall = np.stack([with_spectrum(dtype, 40, 13, x) for x in spectra]).astype(dtype)
    for a in (tall, tall.swapaxes(1, 2)):
        b = gaussian(dtype, a.shape[1], 13)
        assert_same(linalg.matrix_rank(a), ranks)
        inverses, (x, residuals, found, _) = linalg.pinv(a), linalg.lstsq(a, b)
        assert (residuals.shape, found.tolist()) == ((0,), ranks.tolist())
        for at, wanted in enumerate(np.linalg.pinv(a, 1e-5)):
            assert_close((inverses[at], x[at]), (wanted, wanted @ b))


@pytest.mark.slow
def test_lstsq_gives_what_numpy_does(full_device):
    a, b = gaussian(F32, 40, 13), gaussian(F32, 40, 13, seed=1)
    for arguments in [(a, b), (a, b[:, 0]), (a, b, 0.6), (a, b, -1), (a[:13], b[:13]), (a[:, :0], b), (a[:0], b[:0])]:
        assert_close(linalg.lstsq(*arguments), np.linalg.lstsq(*arguments), 1000)
    assert_close(linalg.lstsq(np.stack([b, a]), b[:, 0])[1][1], np.linalg.lstsq(a, b[:, 0])[1])


def test_thresholds(full_device):
    a = np.stack([np.diag(np.array([4, 1e-8], F32)), np.diag(np.array([4, 1], F32))])
    for options in ({"tol": 2}, {"tol": [1e-9, 1]}, {"rtol": 0}, {"rtol": np.array([0.1, 0.3])}, {}):
        assert_same(linalg.matrix_rank(a, **options), np.linalg.matrix_rank(a, **options))
    for options in ({"rcond": 0}, {"rcond": [0.1, 0.3]}, {"rtol": None}):
        assert_close(linalg.pinv(a, **options), np.linalg.pinv(a, **options))
    assert xp.linalg.matrix_rank(xp.asarray(a), rtol=xp.asarray([0, 0.5], dtype=xp.float32)).tolist() == [2, 1]
    assert [linalg.matrix_rank(x).item() for x in (F32([0, 0]), F32([0, 2]))] == [0, 1]


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (0, 3, 3), (2, 0, 0), (2, 3, 0), (0, 2, 3)])
def test_empty_matrices(full_device, shape):
    a = np.zeros(shape, F32)
    calls = [("qr",), ("qr", "complete"), ("qr", "r"), ("svd",), ("svd", False), ("svdvals",), ("pinv",)]
    for name, *arguments in calls + [("eigh",), ("eigvalsh",)] * (shape[-1] == shape[-2]):
        assert_close(getattr(linalg, name)(a, *arguments), getattr(np.linalg, name)(a, *arguments))
    assert_same(linalg.matrix_rank(a), np.zeros(shape[:-2], np.int64))


@pytest.mark.parametrize(
    ("profile", "size", "bad"), [("full", 13, np.nan), ("full", 13, np.inf), ("minimal", 19, np.nan)]
)
def test_a_matrix_that_is_not_finite_is_named_and_spoils_no_other(shared_devices, profile, size, bad):
    good = np.broadcast_to(np.eye(size, dtype=F32), (2, 2, size, size))
    a = good.copy()
    a[1, 0, 5, 2] = bad
    with shared_devices[profile]:
        for function in ITERATIONS:
            with pytest.raises(linalg.LinAlgError, match=rf"{function.__name__}: the matrix at \(1, 0\) .* not finite"):
                function(a)
        x = krnl.asarray(a)
        with krnl.capture():
            results = [*linalg.eigh(x), *linalg.svd(x), linalg.pinv(x)]
        for result in results:
            shares = np.isnan(result.numpy()).reshape(4, -1).mean(1)
            assert shares.tolist() == [0, 0, 1, 0]
        assert np.isfinite(linalg.qr(a).R.numpy()).all((2, 3)).tolist() == [[True, True], [False, True]]


def test_running_out_of_sweeps_raises(shared_devices, monkeypatch):
    monkeypatch.setattr(jacobi, "MAX_SWEEPS", 2)
    a = np.stack([np.eye(19, dtype=F32), gaussian(F32, 19, 19)])
    for function in (linalg.eigh, linalg.svd):
        with shared_devices["minimal"], pytest.raises(linalg.LinAlgError, match="at 1 did not converge"):
            function(a)


def test_a_replay_iterates_as_long_as_its_new_matrix_needs(shared_devices):
    a = gaussian(F32, 19, 19)
    with shared_devices["minimal"]:
        x = krnl.eye(19, dtype=F32)
        with krnl.capture() as graph:
            values = linalg.svdvals(x)
        x[...] = a
        graph.replay()
        assert_same(values, linalg.svdvals(a).numpy())


def test_only_flags_reach_the_host(full_device, no_downloads):
    a = krnl.asarray(gaussian(F32, 40, 13))
    with no_downloads():
        linalg.qr(a)
    with no_downloads(allowed_bytes=8):
        linalg.svd(a, False)
        linalg.eigh(a[:13])


@pytest.mark.slow
def test_arrays_of_several_segments(tiny_device):
    check_eigh(np.tile(np.eye(13, dtype=F32) + 1, (30, 1, 1)), range(30))
    with pytest.raises(krnl.DeviceError, match=r"eigh and svd cannot run here.* 16,384 bytes"):
        linalg.eigh(np.eye(50, dtype=F32))


@pytest.mark.parametrize("dtype", [F32, F64, C64])
def test_eig_is_always_complex(full_device, dtype):
    for a in (gaussian(dtype, 2, 4, 4), np.triu(gaussian(dtype, 3, 3)), np.zeros((0, 0), dtype)):
        values, vectors = (x.numpy() for x in linalg.eig(krnl.asarray(a)))
        assert values.dtype == vectors.dtype == np.result_type(dtype, C64)
        np.testing.assert_allclose(a @ vectors, vectors * values[..., None, :], 0, 100 * np.finfo(dtype).eps)
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=-2), 1, 1e-6)
        assert_close(linalg.eigvals(a), values)


@pytest.mark.parametrize("name", ["eig", "eigh", "eigvals", "eigvalsh", "matrix_rank", "pinv", "qr", "svd", "svdvals"])
def test_numpy_and_the_standard_give_the_same(full_device, name):
    a = krnl.asarray(gaussian(F32, 13, 13))
    wanted = getattr(linalg, name)(a)
    for module in (np.linalg, xp.linalg):
        result = getattr(module, name)(a)
        if isinstance(wanted, tuple):
            assert result._fields == getattr(np.linalg, name)(a.numpy())._fields
            assert pickle.loads(pickle.dumps(type(result))).__module__ == "krnl.linalg"
            assert_close(result, tuple(x.numpy() for x in wanted), 0)
        else:
            assert_close(result, wanted.numpy(), 0)


@pytest.mark.slow
def test_integers_count_as_f64_and_halves_as_f32(full_device):
    assert_close(linalg.qr([[3], [4]], "r"), np.array([[-5.0]]))
    assert_close(linalg.qr(np.array([[3], [4]], np.float16), "r"), F32([[-5]]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: linalg.qr(a, "raw"), ValueError, "mode is 'reduced', 'complete' or 'r'"),
        (lambda a: linalg.qr(a[0]), linalg.LinAlgError, "qr takes a matrix"),
        (lambda a: linalg.svd(a[0]), linalg.LinAlgError, "svd takes a matrix"),
        (linalg.eigh, linalg.LinAlgError, "eigh takes square"),
        (linalg.eigvals, linalg.LinAlgError, "eigvals takes square"),
        (lambda a: linalg.eig(a[:2] * np.nan), linalg.LinAlgError, "NaN"),
        (lambda a: linalg.eigvalsh(a[:2], "X"), ValueError, "UPLO"),
        (lambda a: linalg.lstsq(a, a[0]), linalg.LinAlgError, "needs the 3 rows"),
        (lambda a: linalg.lstsq(a, a[0, 0]), linalg.LinAlgError, "needs the 3 rows"),
        (lambda a: linalg.matrix_rank(a, 1, rtol=1), ValueError, "not both"),
        (lambda a: linalg.pinv(a, 1, rtol=1), ValueError, "not both"),
        (lambda a: krnl.fuse(linalg.lstsq)(a, a), TypeError, "use pinv"),
        (lambda a: krnl.fuse(linalg.eigvals)(a[:2]), TypeError, "eigvals runs on the host"),
        (krnl.grad(lambda a: linalg.qr(a, "complete").Q.sum()), TypeError, "mode='reduced'"),
    ],
)
def test_mistakes(full_device, call, error, message):
    with pytest.raises(error, match=message):
        call(krnl.ones((3, 2), F32))


@pytest.mark.slow
@pytest.mark.parametrize(
    "function",
    [
        lambda module, a: module.qr(a, "r") ** 2,
        lambda module, a: module.eigvalsh(a[:13], "U"),
        lambda module, a: module.svdvals(a.T),
    ],
)
def test_gradients_agree_with_numpys_slopes(full_device, function):
    a, direction = gaussian(F64, 2, 17, 13)
    weights = gaussian(F64, *function(np.linalg, a).shape)
    gradient = krnl.grad(lambda x: (function(linalg, x) * weights).sum())(krnl.asarray(a))
    above, below = ((function(np.linalg, a + step * direction) * weights).sum() for step in (1e-6, -1e-6))
    np.testing.assert_allclose((gradient.numpy() * direction).sum(), (above - below) / 2e-6, 1e-6)

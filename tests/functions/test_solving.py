"""Cholesky, LU and what rests on them. Residuals are held to LAPACK's ratios, worked out in extended precision."""

import dataclasses

import numpy as np
import pytest
import scipy.linalg

import krnl
from krnl import linalg
from krnl._launch.planners.solving import SolvePlanner
from krnl._primitives.lu import lu_factors
from krnl._primitives.triangular import solve_triangular
from tests.support import assert_same

# LAPACK's own tests allow ratios of 30.
THRESHOLD = 3
F32, F64, C64, C128 = map(np.dtype, ("f4", "f8", "c8", "c16"))
# One workgroup eliminates up to 32 rows. Each larger size needs its own variants of the products' kernels.
SIZES = (1, 2, 7, 16, 32, 44)


@pytest.fixture(
    params=[
        ("full", F32),
        ("minimal", F32),
        pytest.param(("full", F64), marks=pytest.mark.slow),
        pytest.param(("full", C64), marks=pytest.mark.slow),
    ],
    ids=lambda param: f"{param[0]}-{param[1]}",
)
def dtype(request, shared_devices):
    with shared_devices[request.param[0]]:
        yield request.param[1]


def normal(dtype, *shape, seed=0):
    real, imag = np.random.default_rng([seed, *shape]).normal(size=(2, *shape))
    return (real + 1j * imag if dtype.kind == "c" else real).astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def conditioned(dtype, size, condition, is_definite=False):
    """Its singular values fall evenly in the logarithm, from 1."""
    u, v = (np.linalg.qr(normal(np.result_type(dtype, F64), size, size, seed=seed))[0] for seed in (1, 2))
    a = u * np.geomspace(1, 1 / condition, size) @ adjoint(u if is_definite else v)
    return ((a + adjoint(a)) / 2 if is_definite else a).astype(dtype)


def hard_matrices(dtype, size, is_definite=False):
    """Well and ill conditioned, near overflow and underflow, and with rows of very different sizes."""
    info, good = np.finfo(dtype), conditioned(dtype, size, 2, is_definite)
    bad = conditioned(dtype, size, (0.01 if is_definite else 0.1) / info.eps, is_definite)
    small, grades = info.smallest_normal / info.eps**2, np.geomspace(1e-5, 1e5, size, dtype=info.dtype)
    graded = grades[:, None] * good * (grades if is_definite else 1)
    return np.stack([good, bad, good * small, good / small, graded]).astype(dtype)


def wide(x):
    return np.asarray(x).astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def size_of(x):
    return np.abs(wide(x)).sum(-2).max(-1)


def assert_small(residual, scale, dtype):
    ratios = size_of(residual) / (scale * residual.shape[-2] * np.finfo(dtype).eps)
    assert (ratios < THRESHOLD).all(), ratios


def assert_solves(a, x, b):
    assert x.dtype == a.dtype
    assert_small(wide(a) @ wide(x) - b, size_of(a) * size_of(x), a.dtype)


def test_cholesky(dtype):
    for size in SIZES:
        a = hard_matrices(dtype, size, is_definite=True)
        factor = linalg.cholesky(np.where(np.tri(size, dtype=bool), a, np.nan)).numpy()
        assert factor.dtype == dtype
        assert not np.triu(factor, 1).any()
        assert (np.linalg.diagonal(factor) == np.abs(np.linalg.diagonal(factor).real)).all()
        assert_small(wide(factor) @ adjoint(wide(factor)) - a, size_of(a), dtype)
        upper = linalg.cholesky(np.triu(a), upper=True).numpy()
        assert not np.tril(upper, -1).any()
        assert_small(adjoint(wide(upper)) @ wide(upper) - a, size_of(a), dtype)


def test_lu(dtype):
    for size in SIZES:
        a = np.concatenate([hard_matrices(dtype, size), normal(dtype, 2, size, size)])
        a[-1, :, size // 2] = 0
        packed, order, status = (x.numpy() for x in lu_factors(krnl.asarray(a)))
        lower = np.tril(packed, -1) + np.eye(size)
        assert (np.sort(order) == np.arange(size)).all()
        assert np.abs(lower).max() <= (1.4143 if dtype.kind == "c" else 1)
        assert_small(
            wide(lower) @ np.triu(packed) - np.take_along_axis(a, order[..., None], 1), size_of(a) + (size == 1), dtype
        )
        assert (status & 1 == (np.linalg.det(np.eye(size)[order]) < 0)).all()
        assert np.flatnonzero(status & 2).tolist() == [len(a) - 1]


def test_solve_and_inv(dtype):
    for size in SIZES:
        a = hard_matrices(dtype, size)
        b = a @ normal(dtype, size, 2)
        assert_solves(a, linalg.solve(a, b), b)
        a = a[[0, 1, 4]]
        assert_solves(a, linalg.inv(a), np.eye(size))


@pytest.mark.slow
@pytest.mark.parametrize(("profile", "kind", "size"), [("full", C128, 44), ("minimal", F64, 7)])
def test_kernels_that_are_slow_to_compile(shared_devices, profile, kind, size):
    a = hard_matrices(kind, size)
    b = a @ normal(kind, size, 2)
    with shared_devices[profile]:
        assert_solves(a, linalg.solve(a, b), b)
        a = hard_matrices(kind, size, is_definite=True)
        factor = wide(linalg.cholesky(a))
    assert_small(factor @ adjoint(factor) - a, size_of(a), kind)


@pytest.mark.parametrize("lower", [False, True])
def test_triangular_systems(dtype, lower):
    for size, unit in ((1, False), (9, True), (44, False), (44, True)):
        a, b = normal(dtype, 2, size, size) / 4, normal(dtype, 2, size, 2)
        is_read = np.tri(size, k=-unit, dtype=bool) if lower else np.tri(size, k=-unit, dtype=bool).T
        a += np.eye(size, dtype=dtype)
        x = solve_triangular(krnl.asarray(np.where(is_read, a, np.nan)), krnl.asarray(b), lower=lower, unit=unit)
        assert_solves(np.where(is_read, a, np.eye(size, dtype=dtype)), x, b)


def test_determinants(dtype):
    for size in (3, 44):
        a = np.stack([conditioned(dtype, size, 3), *normal(dtype, 5, size, size) / size**0.5])
        exact = a.astype(np.result_type(dtype, F64))
        bound = THRESHOLD * size * np.finfo(dtype).eps * np.linalg.cond(exact)
        (sign, log), wanted, det = linalg.slogdet(a), np.linalg.slogdet(exact), linalg.det(a)
        assert (det.dtype, sign.dtype, log.dtype) == (dtype, dtype, np.finfo(dtype).dtype)
        assert (abs(det.numpy() / np.linalg.det(exact) - 1) < bound).all()
        assert (abs(sign.numpy() - wanted.sign) < bound).all()
        assert (abs(log.numpy() - wanted.logabsdet) < bound).all()


@pytest.mark.parametrize("size", [3, 44])
def test_a_failure_names_its_place(dtype, size):
    a = np.tile(conditioned(dtype, size, 2, is_definite=True), (2, 3, 1, 1))
    for column in (0, size - 1):
        spoiled = a.copy()
        spoiled[1, 1:, :, column] = spoiled[1, 1:, column] = 0
        with pytest.raises(np.linalg.LinAlgError, match=r"cholesky: the matrix at \(1, 1\) is not positive definite"):
            linalg.cholesky(spoiled)
        with pytest.raises(np.linalg.LinAlgError, match="inv: the matrix at 1 is singular"):
            linalg.inv(spoiled[1])
        with pytest.raises(np.linalg.LinAlgError, match="solve: the matrix at 1 is singular"):
            linalg.solve(spoiled[1], a)
        sign, log = linalg.slogdet(spoiled[1, 1])
        assert (linalg.det(spoiled[1, 1]).item(), sign.item(), log.item()) == (0, 0, -np.inf)


@pytest.mark.parametrize("size", [3, 44])
def test_nan_stays_in_its_own_matrix(dtype, size):
    a = np.tile(conditioned(dtype, size, 2, is_definite=True), (3, 1, 1))
    a[1, 1, 0] = np.nan
    for function in (linalg.cholesky, linalg.inv, linalg.det):
        result = function(a).numpy()
        assert np.isnan(result[1]).any()
        assert np.isfinite(result[0]).all()
        assert (result[0] == result[2]).all()


def test_known_failures(full_device):
    with pytest.raises(linalg.LinAlgError, match="the matrix is not positive definite"):
        linalg.cholesky(np.float32([[1, 3], [3, 1]]))
    with pytest.raises(linalg.LinAlgError, match="matrix_power: the matrix is singular"):
        linalg.matrix_power([[1, 2], [2, 4]], -2)


def test_a_determinant_whose_partial_products_overflow(full_device):
    a = np.diag(np.float32([1e30, -1e30, 1e-30, 3e-30]))
    assert linalg.det(a).item() == pytest.approx(-3, rel=1e-4)
    assert linalg.det(a[:2, :2]).item() == -np.inf
    assert [x.item() for x in linalg.slogdet(a[:2, :2])] == pytest.approx([-1, 60 * np.log(10)])


def test_many_small_systems(device, no_downloads):
    a, b = normal(F32, 2003, 12, 12), normal(F32, 2003, 12, 1)
    operands = krnl.asarray(a), krnl.asarray(b)
    with no_downloads(allowed_bytes=4):
        x = linalg.solve(*operands)
    assert_solves(a, x, b)
    a[1999, 4] = 0
    with pytest.raises(linalg.LinAlgError, match="at 1999 is"):
        linalg.solve(a, b)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [F32, C64])
def test_large_matrices(full_device, kind):
    """Their LU panels are halved, their Cholesky panels have several teams, and some updates are matrix products."""
    a, b = normal(kind, 2, 299, 299), normal(kind, 2, 299, 2)
    x = linalg.solve(a, b).numpy()
    assert_solves(a, x, b)
    assert (size_of(wide(a) @ x - b) < 5 * size_of(wide(a) @ scipy.linalg.solve(a, b) - b)).all()
    a = a @ adjoint(a) + np.eye(299, dtype=kind)
    factor = linalg.cholesky(a).numpy().astype(np.result_type(kind, F64))
    assert_small(factor @ adjoint(factor) - a, size_of(a), kind)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(9001, 5), (40, 70)])
def test_lu_of_oblong_matrices_with_equal_candidates(full_device, shape):
    a, steps = np.sign(normal(F32, 1, *shape)), min(shape)
    packed, order, _ = (x.numpy()[0] for x in lu_factors(krnl.asarray(a)))
    lower = np.tril(packed[:, :steps], -1) + np.eye(shape[0], steps)
    assert (np.sort(order) == np.arange(shape[0])).all()
    assert np.abs(lower).max() <= 1
    np.testing.assert_allclose(lower @ np.triu(packed[:steps]), a[0, order], 0, 1e-5)


def test_too_many_rows_for_lu(shared_devices):
    with shared_devices["minimal"], pytest.raises(krnl.DeviceError, match="at most 131,072 rows"):
        lu_factors(krnl.empty((1, 131_073, 1), F32))


@pytest.mark.slow
def test_the_workgroups_that_a_gpu_gets(open_device, monkeypatch):
    """They are larger, and unroll their loops."""
    made = SolvePlanner.__init__

    def as_on_a_gpu(self, caps, plan=None):
        made(self, dataclasses.replace(caps, is_cpu=False), plan)

    monkeypatch.setattr(SolvePlanner, "__init__", as_on_a_gpu)
    with open_device("direct", "full") as device:
        for a in (normal(F32, 50, 12, 12), normal(F32, 2, 44, 44)):
            assert_solves(a, linalg.solve(a, a[..., :2] + 1), a[..., :2] + 1)
        a = a @ a.mT + np.eye(44, dtype=F32)
        factor = wide(linalg.cholesky(a))
        assert_small(factor @ factor.mT - a, size_of(a), F32)
    device.close()


@pytest.mark.slow
@pytest.mark.parametrize(("stack", "size"), [(2, 66), (300, 5)])
def test_across_segments(tiny_device, stack, size):
    a, b = normal(F32, stack, size, size), normal(F32, stack, size, 2)
    assert_solves(a, linalg.solve(a, b), b)
    np.testing.assert_array_equal(linalg.slogdet(a).sign.numpy(), np.linalg.slogdet(a).sign)
    a = a @ a.mT + np.eye(size, dtype=F32)
    factor = wide(linalg.cholesky(a))
    assert_small(factor @ factor.mT - a, size_of(a), F32)


@pytest.mark.parametrize(
    ("a_stack", "b_shape"),
    [((), (4,)), ((4,), (4,)), ((), (2, 3, 4, 2)), ((2, 1), (3, 4, 1)), ((3,), (4, 4)), ((), (4, 1500))],
)
def test_right_sides_broadcast(full_device, a_stack, b_shape):
    a, b = normal(F64, *a_stack, 4, 4), normal(F32, *b_shape)
    np.testing.assert_allclose(linalg.solve(a, b).numpy(), np.linalg.solve(a, b), 0, 1e-11, strict=True)


@pytest.mark.parametrize("size", [5, 44])
def test_views_give_the_bits_of_copies(full_device, size):
    a = krnl.asarray(
        normal(F32, 2, 2 * size, size + 1) + 20 * np.eye(2 * size, size + 1, 1, F32).repeat(2, 0)[: 2 * size]
    )
    view = a[::-1, ::2, 1:].mT[:, ::-1, ::-1]
    before = a.numpy()
    for function in (linalg.cholesky, linalg.inv, linalg.det, lambda x: linalg.solve(x, x[..., :2])):
        assert_same(function(view), function(view.copy()).numpy())
    assert_same(a, before)


@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3)])
def test_empty_matrices(full_device, shape):
    a = np.zeros(shape, F32)
    for name in ("cholesky", "inv", "det"):
        assert_same(getattr(linalg, name)(a), getattr(np.linalg, name)(a))
    for got, wanted in zip(linalg.slogdet(a), np.linalg.slogdet(a), strict=True):
        assert_same(got, wanted)
    assert_same(linalg.solve(a, a), a)
    assert_same(linalg.matrix_power(a, -2), a)
    assert linalg.solve(np.eye(3), np.ones((3, 0))).shape == (3, 0)


@pytest.mark.parametrize(("given", "computed"), [("?", "f8"), ("i1", "f8"), ("u8", "f8"), ("f2", "f4")])
def test_other_dtypes_are_converted(full_device, given, computed):
    assert_same(linalg.inv(np.array([[1, 0], [1, 1]], given)), np.array([[1, 0], [-1, 1]], computed))


def test_bad_shapes(full_device):
    for function in (linalg.cholesky, linalg.inv, linalg.det, linalg.slogdet, lambda a: linalg.matrix_power(a, 2)):
        with pytest.raises(linalg.LinAlgError, match=r"square matrices, not the shape \(2, 3\)"):
            function(np.ones((2, 3)))
        with pytest.raises(linalg.LinAlgError, match="a matrix or a stack"):
            function(np.ones(2))
    for b in (1.0, np.ones(3), np.ones((3, 2))):
        with pytest.raises(ValueError, match="right sides of 2 rows"):
            linalg.solve(np.eye(2), b)
    with pytest.raises(ValueError, match="broadcast"):
        linalg.solve(np.ones((2, 1, 1)), np.ones((3, 1, 1)))
    with pytest.raises(TypeError, match="integer"):
        linalg.matrix_power(np.eye(2), 0.5)


def test_matrix_power(full_device):
    a = np.array([[[1, 1], [1, 0]], [[2, -1], [1, 3]]], np.int32)
    for n in (0, 1, 2, 3, 6, 45):
        assert_same(linalg.matrix_power(a, n), np.linalg.matrix_power(a, n))
    for n in (-1, -5):
        np.testing.assert_allclose(linalg.matrix_power(a, n).numpy(), np.linalg.matrix_power(a, n), 1e-13, 1e-16)


def test_nothing_waits_or_raises_when_fused(full_device, no_downloads):
    a = krnl.asarray(np.float32([[[4, 0], [0, 1]], [[1, 1], [1, 1]]]))
    with no_downloads():
        inverse, factor = krnl.fuse(lambda a: (linalg.inv(a), linalg.cholesky(a)))(a)
    assert (inverse[0].tolist(), factor[0].tolist()) == ([[0.25, 0], [0, 1]], [[2, 0], [0, 1]])
    assert not np.isfinite(inverse[1].numpy()).all()
    assert np.isnan(factor[1].numpy()).any()


@pytest.mark.slow
def test_gradients(full_device):
    a = conditioned(F32, 5, 3, is_definite=True) + normal(F32, 5, 5) / 20
    inverse = scipy.linalg.inv(a.astype(F64))
    for function, wanted in (
        (lambda a: linalg.slogdet(a).logabsdet, inverse.T),
        (linalg.det, inverse.T * scipy.linalg.det(a)),
        (lambda a: linalg.trace(linalg.inv(a)), -(inverse @ inverse).T),
    ):
        np.testing.assert_allclose(krnl.grad(function)(krnl.asarray(a)).numpy(), wanted, 0, 1e-5 * abs(wanted).max())

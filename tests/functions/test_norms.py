"""Norms, and the functions of `krnl.linalg` that factor nothing."""

import numpy as np
import pytest

import krnl
from krnl import linalg
from tests.support import assert_same

X = np.random.default_rng(0).normal(size=(3, 4, 5)).astype(np.float32)
X[1, 2, 3] = 0


def assert_close(got, wanted):
    np.testing.assert_allclose(got.numpy(), wanted, 8 * np.finfo(wanted.dtype).eps, strict=True)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("order", [2, 1, 0, -1, 3.5, np.inf, -np.inf])
def test_vector_norm(full_device, order):
    assert_close(linalg.vector_norm(X, axis=1, ord=order), np.linalg.vector_norm(X, axis=1, ord=order))


@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norm(full_device, order):
    assert_close(linalg.matrix_norm(X, ord=order), np.linalg.matrix_norm(X, ord=order))
    assert_close(linalg.norm(X, order, (2, 0), keepdims=True), np.linalg.norm(X, order, (2, 0), keepdims=True))


@pytest.mark.slow
def test_axes_and_dtypes(full_device):
    assert_close(
        linalg.vector_norm(X, axis=(2, 0), keepdims=True), np.linalg.vector_norm(X, axis=(2, 0), keepdims=True)
    )
    for x in (X, X[0, 0, 0], X + 1j * X[::-1], X.astype("f2"), (X * 40).astype("i1")):
        assert_close(linalg.norm(x), np.linalg.norm(x))
    assert_close(linalg.norm(X[0], 1), np.linalg.norm(X[0], 1))


def test_no_square_overflows_or_vanishes(device):
    scales = np.float32([2.0**125, 2.0**-120, 0, np.inf, np.nan])
    assert_same(linalg.norm(scales[:, None] * np.float32([3, -4]), axis=1), scales * 5)
    assert_close(linalg.norm(scales[:, None] * np.float32([3, 4, -5]), 3, axis=1), scales * 6)


def test_norms_of_nothing(full_device):
    for order in (2, 1, 0, np.inf):
        assert_same(linalg.vector_norm(X[:, :0], axis=1, ord=order), np.zeros((3, 5), np.float32))
    for order in ("fro", "nuc", 1, 2, np.inf):
        assert_same(linalg.matrix_norm(X[:, :0], ord=order), np.zeros(3, np.float32))


def test_the_gradient_of_a_norm(full_device):
    assert_close(krnl.grad(linalg.norm)(krnl.asarray(X)), X / np.linalg.norm(X))


def test_cross(full_device):
    a, b = np.arange(12).reshape(4, 3) ** 2, np.arange(6).reshape(2, 1, 3)
    assert_same(linalg.cross(a, b), np.linalg.cross(a, b))
    for axis in (0, -2):
        assert_same(linalg.cross(a.T, b[0].T, axis=axis), np.linalg.cross(a.T, b[0].T, axis=axis))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linalg.vector_norm(X, ord="fro"), "is a number"),
        (lambda: linalg.matrix_norm(X, ord=3), "not 3"),
        (lambda: linalg.matrix_norm(X[0, 0]), "a matrix or a stack"),
        (lambda: linalg.norm(X, 2), "one axis or two"),
        (lambda: linalg.norm(X, axis=(1, -2)), "axis"),
        (lambda: linalg.cross(X, X), "three elements"),
        (lambda: linalg.outer(X, X), "two vectors"),
    ],
)
def test_bad_arguments(full_device, call, message):
    with pytest.raises(ValueError, match=message):
        call()

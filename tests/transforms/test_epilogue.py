"""Elementwise work on a product's result runs as the product is stored."""

import numpy as np
import pytest
import scipy.special

import krnl
from tests.support.calls import counted
from tests.support.products import whole

FORMULAS = {
    "bias and relu": lambda xp, x, w, bias, s: xp.maximum(x @ w + bias, 0),
    "residual and scalar": lambda xp, x, w, bias, s: x[..., :1] + s * (x @ w),
    "cast": lambda xp, x, w, bias, s: (x @ w - bias).astype("i2"),
    "comparison": lambda xp, x, w, bias, s: x @ w > s,
    "transposed result": lambda xp, x, w, bias, s: (x @ w + bias).transpose(2, 0, 1) * s,
}


@pytest.mark.parametrize("name", FORMULAS)
def test_one_dispatch(device, name):
    given = whole((2, 9, 12)), whole((12, 20)), whole((20,))
    fused = krnl.fuse(lambda *arguments: FORMULAS[name](krnl, *arguments))
    for scalar in (0.5, -2.0):
        got, dispatches = counted(fused, *map(krnl.asarray, given), scalar)
        np.testing.assert_array_equal(got.numpy(), FORMULAS[name](np, *given, scalar), strict=True)
        assert dispatches == 1


@pytest.mark.parametrize(("m", "k", "n"), [(33, 16, 24), (1, 16, 50), (10, 20_000, 12), (3, 0, 4)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-6), ("f2", 1e-3)])
def test_an_activation_in_each_kernel(full_device, dtype, tolerance, m, k, n):
    x, w, bias = (whole(shape, dtype) / 4 for shape in ((m, k), (k, n), (n,)))
    got = krnl.fuse(lambda x, w, bias: krnl.gelu(x @ w + bias))(x, w, bias)
    y = x.astype("f8") @ w.astype("f8") + bias
    np.testing.assert_allclose(got.numpy(), y * scipy.special.ndtr(y), tolerance, 1e-7)


def test_a_residual_sum_is_stored_and_not_added_up_again_in_each_layer(full_device):
    def network(xp, x, w):
        for _ in range(6):
            x = x + xp.maximum(x, 0) @ w
        return x

    x, w = whole((9, 12)), np.eye(12, k=1, dtype=np.float32)
    fused = krnl.fuse(lambda x, w: network(krnl, x, w))
    assert fused(x, w).tolist() == network(np, x, w).tolist()
    assert "add, add, add" not in fused.explain(x, w)


def test_narrow_integers_wrap_before_it(full_device):
    x, w = whole((9, 40), dtype="i1") * 40, whole((40, 10), dtype="i1")
    np.testing.assert_array_equal(krnl.fuse(lambda x, w: (x @ w) / 2)(x, w).numpy(), (x @ w) / 2)


def test_products_of_one_input_each_keep_their_own(full_device):
    x, w, bias = whole((9, 12)), whole((3, 12, 20)), whole((3, 20))
    fused = krnl.fuse(lambda x, w, bias: [x @ w[at] + bias[at] for at in range(3)])
    got, dispatches = counted(fused, *map(krnl.asarray, (x, w, bias)))
    np.testing.assert_array_equal([y.numpy() for y in got], x @ w + bias[:, None])
    assert dispatches == 3


@pytest.mark.parametrize(
    "formula",
    [
        lambda y, v: (y, y + 1),
        lambda y, v: (y + y.T,),
        lambda y, v: (y[1:] * 2,),
        lambda y, v: (y[::-1] + v,),
        lambda y, v: (y - y.max(1, keepdims=True),),
        lambda y, v: (y.reshape(8, 18) + v[:8, None],),
        lambda y, v: (y * 2 + y @ y,),
        lambda y, v: (y * v + v[:, None] - v[::-1] * v[0],),
    ],
)
def test_other_uses_of_a_product(device, formula):
    x, v = whole((12, 12)), whole((12,))
    got = krnl.fuse(lambda x, v: formula(x @ x, v))(x, v)
    for one, wanted in zip(got, formula(x @ x, v), strict=True):
        np.testing.assert_array_equal(one.numpy(), wanted)

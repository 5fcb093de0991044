"""The gradients of cumprod, cummax and cummin."""

import numpy as np
import pytest

import krnl

NAN, INF = np.nan, np.inf


def pulled_back(name, x, cotangent, axis=0):
    return krnl.vjp(lambda x: getattr(krnl, name)(x, axis), krnl.asarray(x))[1](cotangent)[0].numpy()


def test_cumprod_with_zeros_anywhere(full_device):
    x = np.float32([[2, 3, -1, 0.5, 4], [2, 0, -1, 0.5, 4], [0, 3, 0, 0.5, 4], [2, 3, -1, 0, 0]])
    cotangent = np.arange(1, 21, dtype=np.float32).reshape(x.shape)
    # The product is linear in each element, so a step of 1 gives the slope exactly.
    slopes = [((np.cumprod(x + step, 1) - np.cumprod(x, 1)) * cotangent).sum(1) for step in np.eye(5)]
    assert pulled_back("cumprod", x, cotangent, -1).tolist() == np.transpose(slopes).tolist()


def test_cumprod_where_the_product_leaves_the_range(full_device):
    assert pulled_back("cumprod", np.float32([2**-100, 2**-100]), np.float32([0, 1])).tolist() == [2**-100] * 2
    assert pulled_back("cumprod", np.float32([3, INF]), np.float32([1, 0])).tolist() == [1, 0]


@pytest.mark.slow
def test_cumprods_second_derivative_at_zero(full_device):
    slopes = krnl.grad(lambda x: x.cumprod().sum())
    assert krnl.grad(lambda x: slopes(x)[0])(krnl.asarray([0, 0, 5], "f32")).tolist() == [0, 6, 0]


@pytest.mark.parametrize(("name", "sign"), [("cummax", 1), ("cummin", -1)])
def test_the_latest_of_equal_extremes_takes_the_gradient(full_device, name, sign):
    x, cotangent = sign * np.float32([1, 0, 3, 3, 2, 4, NAN, 9]), np.float32([1e30, 0, 1, 2, 4, INF, 8, 16])
    assert pulled_back(name, x, cotangent).tolist() == np.float32([1e30, 0, 1, 6, 0, INF, 24, 0]).tolist()


def test_a_half_that_is_computed_is_found_among_the_extremes(full_device):
    got = krnl.grad(lambda x: krnl.cummax(x / 3).sum())(krnl.asarray([2, 1], "f16"))
    np.testing.assert_allclose(got.numpy(), np.float16([2 / 3, 0]), rtol=1e-3, strict=True)


@pytest.mark.parametrize("length", [0, 1])
def test_the_shortest_axes(full_device, length):
    x = np.full(length, 3, np.float32)
    assert pulled_back("cumprod", x, x).tolist() == pulled_back("cummax", x, x).tolist() == x.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cumprod", "cummax", "cummin"])
def test_long_axes_agree_with_pytorch(full_device, name):
    import torch

    random = np.random.default_rng(0)
    x = random.choice(np.float32([-1, 0, 0.875, 1, 1.125]), (301, 4), p=[0.004, 0.004, 0.4, 0.192, 0.4])
    cotangent = random.normal(size=x.shape).astype(np.float32)
    tensor = torch.tensor(x, dtype=torch.float64, requires_grad=True)
    result = getattr(torch, name)(tensor, 0)
    (result if name == "cumprod" else result.values).backward(torch.tensor(cotangent, dtype=torch.float64))
    np.testing.assert_allclose(pulled_back(name, x, cotangent), tensor.grad, rtol=1e-4, atol=1e-4)

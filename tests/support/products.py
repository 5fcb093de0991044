"""Operands and checks for products."""

import numpy as np

import krnl


def whole(shape, dtype="f4", seed=0):
    """Small whole numbers, whose products and sums are exact in any order."""
    return np.asarray(np.random.default_rng(seed).integers(-3, 4, shape)).astype(dtype)


def assert_gradients(function, reference, *operands):
    """For a function that is linear in each operand: its slope in an element is its value at that unit vector."""
    weights = whole(np.shape(reference(*operands)), seed=9)
    _, pull_back = krnl.vjp(function, *map(krnl.asarray, operands))
    for at, (x, got) in enumerate(zip(operands, pull_back(krnl.asarray(weights)), strict=True)):
        units = np.eye(x.size, dtype=x.dtype).reshape(x.size, *x.shape)
        slopes = [(reference(*operands[:at], unit, *operands[at + 1 :]) * weights).sum() for unit in units]
        np.testing.assert_array_equal(got.numpy(), np.array(slopes, x.dtype).reshape(x.shape), strict=True)

"""The ops on integers, against Python's own."""

import numpy as np
import pytest

import krnl
from krnl import _table
from tests.support import INTEGERS, assert_same, hard_values

# (x, width, parameters...) on unbounded integers; the test wraps the result.
FORMULAS = {
    "neg": lambda x, width: -x,
    "abs": lambda x, width: abs(x),
    "sign": lambda x, width: (x > 0) - (x < 0),
    "square": lambda x, width: x**2,
    "cube": lambda x, width: x**3,
    "mult2": lambda x, width: 2 * x,
    "affine": lambda x, width, a=113, b=7: a * x + b,
    **dict.fromkeys(["conj", "floor", "ceil", "round", "round_half_up", "trunc", "nan_to_num"], lambda x, width: x),
    "bitwise_not": lambda x, width: -x - 1,
    "popcount": lambda x, width: f"{x % 2**width:b}".count("1"),
    "clz": lambda x, width: width - (x % 2**width).bit_length(),
    "ctz": lambda x, width: width - len(f"{x % 2**width:0{width}b}".rstrip("0")),
    "relu": lambda x, width: max(x, 0),
    "relu6": lambda x, width: min(max(x, 0), 6),
    "hardtanh": lambda x, width, low=3, high=100: min(max(x, low), high),
    "step": lambda x, width: x > 0,
    "threshold": lambda x, width, limit=64, value=9: x if x > limit else value,
}
PREDICATES = {
    "isnan": lambda x: False,
    "isinf": lambda x: False,
    "isfinite": lambda x: True,
    "signbit": lambda x: x < 0,
}
UNARY = [op for op in _table.builtin().values() if len(op.inputs) == 1 and any(d.is_integer for d in op.dtypes)]


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_ops(device, dtype):
    values, width = hard_values(dtype), 8 * dtype.itemsize
    x = krnl.asarray(values)
    for op in UNARY:
        if op.name in PREDICATES:
            assert_same(getattr(krnl, op.name)(x), np.array([PREDICATES[op.name](value) for value in values.tolist()]))
            continue
        formula = FORMULAS[op.name]
        wanted = np.array([formula(value, width) % 2**64 for value in values.tolist()], np.uint64).astype(dtype)
        assert_same(getattr(krnl, op.name)(x, *formula.__defaults__ or ()), wanted)


def test_64_bit_parameters_are_exact(device):
    assert krnl.affine(np.int64(3), 2**60 + 1, -(2**53) - 1).item() == 3 * (2**60 + 1) - 2**53 - 1
    assert krnl.threshold(np.uint64(2**64 - 2), 2**64 - 2, 2**63 + 1).item() == 2**63 + 1


def test_hardtanh_defaults_serve_unsigned_arrays(device):
    assert_same(krnl.hardtanh(np.uint8([0, 1, 255])), np.uint8([0, 1, 1]))
    assert_same(krnl.hardtanh(np.int8([-9, 0, 9])), np.int8([-1, 0, 1]))

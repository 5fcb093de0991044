"""UnaryKind, the unary ops that are more than a formula, and inputs that broke other GPU libraries."""

import math

import numpy as np
import pytest

import krnl
from tests.support import FLOATS, assert_same, bits, hard_values

# Each run of names counts up from its number, as in baracuda.
KINDS = {
    0: "neg abs sign reciprocal square cube",
    10: "sqrt rsqrt cbrt",
    20: "exp exp2 expm1 log log2 log10 log1p",
    30: "sin cos tan asin acos atan",
    40: "sinh cosh tanh asinh acosh atanh",
    50: "floor ceil round trunc frac",
    60: "erf erfc erfinv lgamma digamma",
    70: "bitwise_not popcount clz ctz",
    100: "relu gelu gelu_tanh silu mish sigmoid logit softplus softsign tanhshrink relu6 hardswish hardsigmoid",
    113: "hardtanh selu leaky_relu elu hardshrink softshrink threshold prelu powi step",
    130: "cast affine",
}
ARGUMENTS = {
    "threshold": {"threshold": 0.5, "value": 9},
    "prelu": {"weight": 0.25},
    "powi": {"n": 3},
    "cast": {"dtype": "i8"},
    "affine": {"a": 2, "b": 1},
}


def test_the_kinds_have_their_numbers():
    wanted = {name.upper(): first + i for first, names in KINDS.items() for i, name in enumerate(names.split())}
    assert {kind.name: kind.value for kind in krnl.UnaryKind} == wanted
    assert len(wanted) == 67


def test_unary_runs_each_kind(full_device):
    for kind in krnl.UnaryKind:
        name = kind.name.lower()
        x = np.int32([-2, 0, 12]) if 70 <= kind <= 73 else np.float32([-0.75, 0.25, 3])
        arguments = ARGUMENTS.get(name, {})
        assert_same(krnl.unary(kind, x, **arguments), getattr(krnl, name)(x, **arguments).numpy())
    assert krnl.unary(4, 3).item() == 9


@pytest.mark.parametrize(("kind", "error"), [("exp", TypeError), (krnl.ScalarType.F32, TypeError), (6, ValueError)])
def test_an_unknown_kind_is_refused(kind, error):
    with pytest.raises(error, match="UnaryKind"):
        krnl.unary(kind, 1.0)


def test_composable_kernels_math_is_there():
    names = ["abs", "isnan", "sqrt", "neg", "rcp", "exp", "expm1", "log", "pow", "ceil", "floor"]
    names += [prefix + name + suffix for prefix in ("", "a") for name in ("sin", "cos", "tan") for suffix in ("", "h")]
    assert set(names) <= set(krnl.__all__)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_predicates(device, dtype):
    values = np.concatenate([hard_values(dtype), np.array([np.nan, -np.nan], dtype)])
    with np.errstate(invalid="ignore"):
        wide = values.astype(np.float64)
        for name in ("isnan", "isinf", "isfinite", "logical_not"):
            assert_same(getattr(krnl, name)(values), getattr(np, name)(wide))
    is_negative = bits(values) >> (8 * dtype.itemsize - 1) == 1
    assert_same(krnl.signbit(values), is_negative)
    assert_same(krnl.signbit(krnl.neg(values)), ~is_negative)


def test_prelu_has_a_weight_for_each_channel(device):
    x = np.random.default_rng(0).standard_normal((2, 3, 8), np.float32)
    for axis, shape in ((1, (3, 1)), (0, (2, 1, 1)), (-1, (8,))):
        weight = np.arange(2, 2 + shape[0], dtype=np.float32)
        assert_same(krnl.prelu(x, weight, axis), np.where(x > 0, x, weight.reshape(shape) * x))
    for shared in (0.5, np.float32([0.5])):
        assert_same(krnl.prelu(x, shared), np.where(x > 0, x, x / 2))
    with pytest.raises(ValueError, match="1 or 3 weights"):
        krnl.prelu(x, np.ones(8, np.float32))


@pytest.mark.parametrize(
    ("name", "arguments", "wanted"),
    [
        ("tanh", [50], 1),
        ("gelu_tanh", [-13.24], -0.0),
        ("gelu", [20.6], 20.6),
        ("softplus", [100], 100),
        ("log1p", [1e-10], 1e-10),
        ("elu", [-1e-8], -1e-8),
        ("sin", [1e-7], 1e-7),
        ("sin", [1e7], 0.4205478),
        ("sin", [1e10], -0.487506),
        ("pow", [-2, 2], 4),
        ("powi", [-1.5, 2], 2.25),
        ("round", [2.5], 2),
        ("round_half_up", [-2.5], -2),
        ("log", [1e-40], -92.10341),
        ("sinh", [math.nan], math.nan),
        ("step", [math.nan], 0),
        ("powi", [math.nan, 0], 1),
        ("hardswish", [-math.inf], -0.0),
        ("softsign", [-math.inf], -1),
        ("frac", [-2], 0),
        ("sign", [-0.0], 0),
    ],
    ids=str,
)
def test_known_values(device, name, arguments, wanted):
    got = getattr(krnl, name)(np.float32(arguments[:1]), *arguments[1:]).item()
    assert got == pytest.approx(float(np.float32(wanted)), rel=1.2e-7, abs=0, nan_ok=True)
    assert math.isnan(wanted) or math.copysign(1, got) == math.copysign(1, wanted)


def test_f64_math_is_done_in_f64(full_device):
    assert krnl.log(math.e).item() == 1
    assert krnl.rcp(3.0).item() == 1 / 3

"""Gradients against finite differences of references that share nothing with krnl."""

import functools
import math

import mpmath as mp
import numpy as np
import pytest
import scipy.special

import krnl
from krnl import _table
from tests.support.calls import counted
from tools.accuracy.reference import NUMPY, all_references

OPS, REFERENCES = _table.builtin(), all_references()
DERIVATIVES = [(name, by) for name, op in OPS.items() for by in op.derivatives]
OTHER_REFERENCES = {
    "clip": np.clip,
    "nan_to_num": np.nan_to_num,
    "nextafter": np.nextafter,
    "ldexp": np.ldexp,
    "prelu": lambda x, weight: np.where(x > 0, x, weight * x),
    "where": np.where,
}


def differences(function, x, step=1e-3):
    """Of the fourth order, for an elementwise function."""
    return (8 * (function(x + step) - function(x - step)) - (function(x + 2 * step) - function(x - 2 * step))) / (
        12 * step
    )


def test_every_op_with_a_float_result_has_its_derivatives():
    for name, op in OPS.items():
        assert set(op.derivatives) == {x.name for x in op.inputs if op.ulp and x.dtype is None}, name


def check_derivative(name, by, dtype, tolerance):
    op, random = OPS[name], np.random.default_rng(0)
    low, high = (0.01, 4) if name == "pow" else op.sample  # So that the powers fit an f16.
    values = {x.name: random.uniform(low + (high - low) / 20, high - (high - low) / 20, 32) for x in op.inputs}
    values = {
        x.name: (values[x.name].astype(int) if x.dtype else values[x.name].astype(dtype).astype(float))
        for x in op.inputs
    }
    given = dict(REFERENCES[name].parameters[0]) if name in REFERENCES else {}
    parameters = {x.name: x.default for x in op.parameters} | given
    given |= {"axis": 0} if name == "prelu" else {}

    def reference(x):
        inputs = (values | {by: x}).values()
        return (
            OTHER_REFERENCES[name](*inputs)
            if name in OTHER_REFERENCES
            else REFERENCES[name].quick(NUMPY, *inputs, **parameters)
        )

    def function(x):
        return getattr(krnl, name)(
            *(x if key == by else v.astype(dtype if v.dtype == float else int) for key, v in values.items()), **given
        )

    cotangent = random.uniform(1, 2, 32).astype(dtype)
    (got,) = krnl.vjp(function, values[by].astype(dtype))[1](cotangent)
    with np.errstate(all="ignore"):
        wanted = differences(reference, values[by], 2**-15) * cotangent.astype(float)
    assert got.dtype == dtype
    np.testing.assert_allclose(got.numpy().astype(float), wanted, tolerance, max(tolerance / 10, 1e-9))


@pytest.mark.parametrize(
    ("name", "by"), [pytest.param(*x, marks=[pytest.mark.slow] * bool(at % 8)) for at, x in enumerate(DERIVATIVES)]
)
def test_each_derivative_in_f64(full_device, name, by):
    check_derivative(name, by, np.dtype("f8"), 1e-8)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "by"), DERIVATIVES)
def test_each_derivative_in_f32_and_f16(shared_devices, name, by):
    with shared_devices["minimal"]:
        check_derivative(name, by, np.dtype("f4"), 1e-5)
        check_derivative(name, by, np.dtype("f2"), 2e-3)


def slopes(function, *numbers, dtype="f4"):
    return krnl.grad(lambda x: function(x).sum())(np.array(numbers, dtype)).numpy().tolist()


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 2e-6), ("f8", 1e-14)])
def test_tails_and_trigamma_against_mpmath(full_device, dtype, tolerance):
    for name, exact, points in [
        ("digamma", lambda x: mp.polygamma(1, x), (-100.25, -0.5, 2**-20, 0.5, 3, 1e6)),
        ("tanh", lambda x: mp.sech(x) ** 2, (-20, 0, 9)),
        ("sigmoid", lambda x: mp.sech(x / 2) ** 2 / 4, (-40, 0, 30)),
    ]:
        with mp.workprec(100):
            wanted = [float(exact(mp.mpf(x))) for x in points]
        np.testing.assert_allclose(slopes(getattr(krnl, name), *points, dtype=dtype), wanted, tolerance)


# PyTorch's values.
@pytest.mark.parametrize(
    ("code", "points", "wanted"),
    [
        ("abs(x) + krnl.relu(x) + krnl.hardshrink(x + 0.5) + krnl.softshrink(x - 0.5)", [0], [0]),
        ("krnl.relu6(x) + krnl.hardtanh(x, 0, 6) + krnl.hardsigmoid(x - 3)", [0, 6], [0, 0]),
        ("krnl.leaky_relu(x, 0.25) + krnl.elu(x, 2) + krnl.threshold(x, 0, 1)", [0], [2.25]),
        ("krnl.hardswish(x)", [-3, 3], [0, 1]),
        ("krnl.clip(x, 0, 1)", [-1, 0, 1, 2], [0, 1, 1, 0]),
        ("krnl.maximum(x, 1) + 2 * krnl.minimum(x, 1) + 8 * krnl.fmax(x, 1)", [1], [9.5]),
        ("x**0 + 0.0**x", [0], [0]),
        ("krnl.atan2(x, x)", [0], [0]),
        ("x.max()", [3, 1, 3], [0.5, 0, 0.5]),
        ("x.prod()", [2, 0, 3], [0, 6, 0]),
        ("x.prod() + x.std()", [0, 0], [0, 0]),
        ("krnl.where(x > 0, x, 0) * math.inf", [-1], [0]),
    ],
)
def test_kinks(full_device, code, points, wanted):
    assert slopes(eval(f"lambda x: {code}", {"krnl": krnl, "math": math}), *points) == wanted


class Reference:
    """NumPy and SciPy, under krnl's names."""

    softmax, logsumexp = staticmethod(scipy.special.softmax), staticmethod(scipy.special.logsumexp)
    prelu = staticmethod(lambda x, weight: np.where(x > 0, x, weight[:, None] * x))
    sum_squares = staticmethod(lambda x, axis: (x * x).sum(axis))
    layer_norm = staticmethod(
        lambda x, w: (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * w
    )

    def __getattr__(self, name):
        return getattr(np, name)


def overwritten(x, w):
    y = x * x
    y[1, ::2] = w[:, None][::2]
    y[:, 0] *= x[:, 1]
    return y


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "x * w[:, None] + x * x",
        "xp.flip(x.transpose(2, 0, 1), 0)[1::2, None] * w",
        "x.T.reshape(-1, 3)[1:] * xp.broadcast_to(w, (7, 3))",
        "xp.concatenate([x[0].T, w[None] * w, xp.stack([w, x[1, :, 0]])])",
        "x.sum((0, 2)) * w + x.mean(2) - x.max(-1) * x.min()",
        "x.var(1, ddof=1) + x.std((1, 2))[:, None] * w.prod() + xp.sum_squares(x, 1)",
        "xp.cumsum(x * x, 1) + w.cumsum()[-1]",
        "xp.softmax(x, 2) * xp.logsumexp(w)",
        "xp.layer_norm(x.transpose(0, 2, 1), w)",
        "xp.prelu(x, w)",
        "overwritten(x, w)",
    ],
)
def test_compositions(full_device, code):
    random = np.random.default_rng(0)
    primals = [random.normal(size=shape) for shape in ((2, 3, 4), (3,))]
    ours, theirs = (eval(f"lambda x, w: {code}", {"xp": xp, "overwritten": overwritten}) for xp in (krnl, Reference()))
    value, pullback = krnl.vjp(ours, *(primal.astype(np.float32) for primal in primals))
    np.testing.assert_allclose(value.numpy(), theirs(*primals), 1e-5, 1e-5)
    cotangent = random.normal(size=value.shape)

    def moved(at, direction, distance):
        return (theirs(*(x + distance * direction if i == at else x for i, x in enumerate(primals))) * cotangent).sum()

    for at, got in enumerate(pullback(cotangent)):
        directions = np.eye(got.size).reshape(-1, *got.shape)
        wanted = [differences(functools.partial(moved, at, direction), 0.0, 1e-4) for direction in directions]
        np.testing.assert_allclose(got.numpy().ravel(), wanted, 1e-4, 1e-5)


@pytest.mark.parametrize(
    ("writes", "wanted"),
    [
        ("b[:3] = a; b[0] = 0; b = b[:3]", [0, 1, 1]),
        ("b[1:] = a; b[::3] = 0", [1, 1, 0]),
        ("b[:2] = a[:2]; b[:2] = a[1:]; b = b[:2]", [0, 1, 1]),
        ("b.reshape(2, 2).T[0] = a[:2]; b[1:3] = a[2]; b = b[:3]", [1, 0, 2]),
    ],
)
def test_an_overwritten_element_has_no_gradient(full_device, writes, wanted):
    def written(a):
        exec(writes, names := {"a": a, "b": krnl.empty(4, "f32")})
        return names["b"]

    assert slopes(written, 1, 2, 3) == wanted


def test_a_users_row_does_not_inherit_a_gradient_by_its_name(full_device, tmp_path):
    row = "{dtypes: [float], identity: 0, map: x * x, combine: total1 + total2}"
    (tmp_path / "ops.yaml").write_text(f"version: 1\nscans:\n  cumsum: {row}\nreductions:\n  sum: {row}\n")
    for name, function in vars(krnl.load_ops(tmp_path / "ops.yaml")).items():
        with pytest.raises(TypeError, match=f"{name} has no gradient"):
            slopes(function, 1, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "points", "wanted"),
    [
        (krnl.logsumexp, [-1e9] * 4, [0.25] * 4),
        (krnl.logsumexp, [1e30, 1e30, -np.inf, 0], [0.5, 0.5, 0, 0]),
        (krnl.prod, [1e-30, 1e-20, 3, 1], [3e-20, 3e-30, 0, 0]),
        (krnl.prod, [1e-30, 1e-20, 1e30, -1e10], [-1e20, -1e10, -0.0, 1e-20]),
        (krnl.prod, [1e30, 1e20, 1e-25, 1], [1e-5, 1e5, np.inf, 1e25]),
        (krnl.prod, [-np.inf, 2, -3, 1], [-6, np.inf, -np.inf, np.inf]),
        (krnl.prod, [np.nan, 2, 3, 1], [6, np.nan, np.nan, np.nan]),
        (krnl.prod, [np.inf, 0, 3, 1], [0, np.inf, np.nan, np.nan]),
        (krnl.prod, [1.5, 1 / 1.5] * 1000, [1 / 1.5, 1.5] * 1000),
        (krnl.var, [8192, 8192, 8192 + 2**-10, 8192], np.array([-1, -1, 3, -1]) / 8192),
    ],
)
def test_reductions_far_from_one(full_device, function, points, wanted):
    np.testing.assert_allclose(slopes(function, *points), wanted, 1e-4 if len(points) > 4 else 1e-6, 1e-38)


def test_casts_and_mixed_dtypes(device):
    x, w = krnl.asarray([1, 2], "bf16"), krnl.asarray([[3], [4]], "f32")
    by_x, by_w = krnl.grad(lambda x, w: (x * w + x.astype("f16") + x.astype("i32").astype("f32")).sum(), (0, 1))(x, w)
    assert (by_x.dtype, by_x.numpy().tolist(), by_w.numpy().tolist()) == (x.dtype, [9, 9], [[3], [3]])


def test_a_half_gradient_rounds_once(full_device):
    count = 3_000_000  # Its reciprocal has three bits in f16.
    gradient = krnl.grad(lambda x: (x * 1000).mean())(krnl.ones(count, "f16"))
    assert gradient[-1].numpy() == np.float16(1000 / count)


def test_assignments_of_scalars(full_device):
    def loss(x, floor, first):
        y = x * 2
        y[y < 5] = floor
        y[y > 7] = 0
        y[0] = first
        return y.sum()

    value, (by_x, by_floor) = krnl.value_and_grad(krnl.fuse(loss), (0, 1))(np.float32([1, 2, 3, 4]), 0.5, 7.0)
    assert (value.item(), by_x.numpy().tolist(), by_floor.item()) == (13.5, [0, 0, 2, 0], 1)


def test_a_pullback_belongs_to_the_call_that_gave_the_value(full_device):
    x, outside, random = krnl.asarray([1, 2, 3], "f32"), krnl.ones(2, "f32"), np.random.default_rng(0)

    def noisy(x):
        x *= x
        return {"noisy": x * random.integers(1, 99, 3).astype(np.float32), "square": x, "outside": outside}

    value, pullback = krnl.vjp(noisy, x)
    (gradient,) = pullback({"outside": outside, "square": x * 0, "noisy": x})
    assert gradient.numpy().tolist() == (2 * value["noisy"].numpy()).tolist()
    assert (x.numpy().tolist(), value["outside"].numpy().tolist()) == ([1, 2, 3], [1, 1])
    assert krnl.fuse(lambda x: krnl.vjp(krnl.square, x)[1](x)[0])(x).numpy().tolist() == [2, 8, 18]


def test_argnums_trees_and_scalars(full_device):
    def loss(parameters, x, scale, axis):
        return ((parameters["w"] * x + parameters["b"][0]) * scale).sum(axis)

    parameters, x = {"w": np.float32([1, 2]), "b": [np.float32([0, 0]), np.float32([5])]}, np.float32([3, 4])
    value, (by_parameters, by_scale) = krnl.value_and_grad(loss, (0, 2))(parameters, x, 2.0, 0)
    assert (value.item(), by_scale.item()) == (22, 11)
    assert [g.numpy().tolist() for g in (by_parameters["w"], *by_parameters["b"])] == [[6, 8], [2, 2], [0]]
    assert krnl.grad(lambda a, b: (a * b).sum(), 1)(*[krnl.asarray(x)] * 2).numpy().tolist() == [3, 4]


def test_argnums_may_be_a_numpy_array(full_device):
    gradients = krnl.grad(lambda a, b: (a * b).sum(), np.array([1, 0]))(np.float32([2]), np.float32([3]))
    assert [g.tolist() for g in gradients] == [[2], [3]]


def test_the_backward_pass_is_fused(device):
    x, bias = krnl.ones((4, 8), "f32"), krnl.ones(8, "f32")
    assert counted(krnl.vjp(lambda x: krnl.gelu(x * 2) + x, x)[1], x)[1] == 1
    assert counted(krnl.vjp(krnl.softmax, x)[1], x)[1] == 1
    assert counted(krnl.grad(krnl.fuse(lambda x, b: krnl.gelu(x + b).sum()), (0, 1)), x, bias)[1] == 2


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("krnl.grad(krnl.exp)(x)", TypeError, "0-d float result"),
        ("krnl.grad(krnl.sum)(x.astype('i32'))", TypeError, "by floats"),
        ("krnl.grad(lambda p: p[0].sum())((x, None))", TypeError, "lists and dicts, not None"),
        ("krnl.grad(krnl.sum, 1)(x)", ValueError, "argnums"),
        ("krnl.grad(krnl.grad(krnl.digamma))(x[0])", TypeError, "so high an order"),
        ("krnl.grad(krnl.sum, has_aux=True)(x)", TypeError, "must return a pair"),
        ("krnl.vjp(krnl.exp, x)[1](x[:1])", ValueError, "cotangent has the shape"),
        ("krnl.vjp(lambda x: {'a': x}, x)[1]({'b': x})", ValueError, "keys"),
        ("krnl.vjp(lambda x: (x, x), x)[1](x)", ValueError, "2 results"),
    ],
)
def test_a_mistake_is_named(full_device, statement, error, message):
    with pytest.raises(error, match=message):
        exec(statement, {"x": krnl.ones(2, "f32"), "krnl": krnl})

"""Gradients of gradients, `stop_gradient`, `has_aux` and `custom_vjp`."""

import pickle

import mpmath as mp
import numpy as np
import pytest
import scipy.special

import krnl
from krnl import _table
from krnl._transforms.scheduling import planner

# The second derivative of digamma needs a routine that krnl lacks.
SMOOTH = [name for name, op in _table.builtin().items() if op.derivatives and name != "digamma"]


def slope(function):
    return krnl.grad(lambda x: function(x).sum())


def check_second_derivative(name):
    """Against differences of the first, which its own test holds to independent references."""
    op, random = _table.builtin()[name], np.random.default_rng(1)
    low, high = (0.01, 4) if name == "pow" else op.sample
    x = random.uniform(low + (high - low) / 20, high - (high - low) / 20, (len(op.inputs), 8))
    fixed = [2 for parameter in op.parameters if parameter.required] + [0] * (name == "prelu")

    def function(rows):
        inputs = [x[at].astype(int) if each.dtype else rows[at] for at, each in enumerate(op.inputs)]
        return getattr(krnl, name)(*inputs, *fixed)

    first, direction = krnl.fuse(slope(function)), random.normal(size=x.shape)
    got = krnl.grad(lambda rows: (first(rows) * direction).sum())(x)
    wanted = (first(x + 1e-6 * direction) - first(x - 1e-6 * direction)) / 2e-6
    np.testing.assert_allclose(got.numpy(), wanted.numpy(), 1e-5, 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tanh", "divide", "clip", "powi", "softplus"])
def test_second_derivatives(full_device, name):
    check_second_derivative(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", SMOOTH)
def test_the_second_derivative_of_every_op(full_device, name):
    check_second_derivative(name)


@pytest.mark.slow
def test_the_third_order_against_mpmath(full_device):
    got = krnl.grad(krnl.grad(krnl.grad(lambda x: krnl.tanh(x) * x**3 / krnl.sqrt(x))))(0.7)
    assert got.item() == pytest.approx(float(mp.diff(lambda x: mp.tanh(x) * x**2.5, 0.7, 3)), 1e-13)


@pytest.mark.parametrize(
    ("function", "x", "hessian"),
    [
        (krnl.prod, [2.0, 3.0, 5.0], [[0, 5, 3], [5, 0, 2], [3, 2, 0]]),
        (krnl.prod, [0.0, 3.0, 0.0], [[0, 0, 3], [0, 0, 0], [3, 0, 0]]),
        (krnl.prod, [0.0, 3.0, 5.0], [[0, 5, 3], [5, 0, 0], [3, 0, 0]]),
        (krnl.var, [1.0, 2.0, 4.0], (np.eye(3) - 1 / 3) * 2 / 3),
        (krnl.logsumexp, [1.0, 2.0, 4.0], np.diag(p := scipy.special.softmax([1, 2, 4])) - np.outer(p, p)),
        (lambda x: (x[::-1].cumsum() ** 2)[1], [1.0, 2.0, 4.0], [[0, 0, 0], [0, 2, 2], [0, 2, 2]]),
    ],
)
def test_hessians(full_device, function, x, hessian):
    pullback = krnl.vjp(krnl.grad(function), np.float32(x))[1]
    np.testing.assert_allclose([pullback(row)[0].numpy() for row in np.eye(3)], hessian, 1e-5, 1e-6)


def test_an_inner_gradient_holds_the_outer_argument_fixed(full_device):
    assert krnl.grad(lambda x: x * krnl.grad(lambda y: x + y * x)(1.0))(3.0).item() == 6


def test_no_gradient_is_asked_of_what_is_stopped(full_device):
    gradient = slope(lambda x: x * krnl.cummax(krnl.stop_gradient(x)))(np.float32([2, 1, 3]))
    assert gradient.tolist() == [2, 2, 3]


def test_auxiliary_results(full_device):
    def loss(x):
        return (x * x).sum(), {"top": krnl.cummax(x), "name": "loss"}

    x = np.float32([2, 1])
    gradient, aux = krnl.grad(loss, has_aux=True)(x)
    assert (gradient.tolist(), aux["top"].tolist(), aux["name"]) == ([4, 2], [2, 2], "loss")
    (value, aux), gradient = krnl.value_and_grad(krnl.fuse(loss), has_aux=True)(x)
    assert (value.item(), aux["top"].tolist(), gradient.tolist()) == (5, [2, 2], [4, 2])
    value, pullback, aux = krnl.vjp(loss, x, has_aux=True)
    assert (value.item(), aux["top"].tolist(), pullback(2.0)[0].tolist()) == (5, [2, 2], [8, 4])


def test_a_plain_gradient_is_planned_once(full_device, monkeypatch):
    plans, plan = [], planner.plan
    monkeypatch.setattr(planner, "plan", lambda *arguments: (plans.append(1), plan(*arguments))[1])
    gradient, x = krnl.grad(lambda x, scale: (x * x * scale + 1).sum()), krnl.asarray([1, 2, 3, 4, 5], "f32")
    assert [gradient(x, scale)[1].item() for scale in (2.0, 3.0, 0.5)] == [8, 12, 2]
    assert len(plans) == 1
    assert krnl.grad(lambda x, scale: (x * x - scale + 1).sum())(x, 2.0)[1].item() == 4


@krnl.custom_vjp
def running_max(x):
    return krnl.cummax(x)


running_max.defvjp(lambda x: (krnl.cummax(x), x), lambda x, g: (g * x,))


def test_a_rule_replaces_a_gradient(full_device):
    x = krnl.asarray([2, 1, 3], "f32")
    assert running_max(x).tolist() == krnl.fuse(running_max)(x).tolist() == [2, 2, 3]
    assert slope(krnl.fuse(lambda x: running_max(x * 2) * 5))(x).tolist() == [40, 20, 60]
    assert krnl.vjp(running_max, x)[1](x)[0].tolist() == [4, 1, 9]
    assert slope(slope(running_max))(x).tolist() == [1, 1, 1]
    assert pickle.loads(pickle.dumps(running_max)) is running_max


def test_a_forward_rule_may_call_its_function(full_device):
    function = krnl.custom_vjp(lambda x: krnl.round(x))  # By its rule, it is its own derivative.
    function.defvjp(lambda x: (function(x),) * 2, lambda y, g: (g * y,))
    x = krnl.asarray([2.2, 2.9], "f32")
    assert slope(function)(x).tolist() == slope(slope(function))(x).tolist() == [2, 3]


def test_fixed_arguments_may_be_counted_from_the_end(full_device):
    def gradient(at):
        function = krnl.custom_vjp(lambda x, scale: x, nondiff_argnums=at)
        function.defvjp(lambda x, scale: (x, None), lambda scale, _, g: (scale * g,))
        return krnl.grad(lambda x: function(x, 3).sum())(krnl.ones(1, "f32"))

    assert gradient(-1).tolist() == [3]
    with pytest.raises(ValueError, match="nondiff_argnums must pick different ones of the 2"):
        gradient(2)


def test_a_rule_with_trees_and_fixed_arguments(full_device):
    function = krnl.custom_vjp(lambda scale, p, y: (p["a"] * y, p["b"].astype("i32")), nondiff_argnums=0)
    function.defvjp(
        lambda scale, p, y: ((p["a"] * y, p["b"].astype("i32")), {"y": y}),
        lambda scale, saved, g: ({"b": None, "a": scale * g[0] * saved["y"]}, None),
    )
    p, y = {"a": np.float32([1, 2]), "b": np.float32([3])}, np.float32([4, 5])
    by_p, by_y = krnl.grad(lambda p, y: function(10, p, y=y)[0].sum(), (0, 1))(p, y)
    assert (by_p["a"].tolist(), by_p["b"].tolist(), by_y.tolist()) == ([40, 50], [0], [0, 0])


@pytest.mark.parametrize(
    ("rules", "error", "message"),
    [
        ("", TypeError, "call its defvjp"),
        ("lambda x: x, None", TypeError, "result and the residuals"),
        ("lambda x: (x, None), lambda _, g: g", TypeError, "tuple of 1 gradients"),
        ("lambda x: (x, None), lambda _, g: (g[:1],)", ValueError, "shape"),
        ("lambda x: (x * outer, None), lambda _, g: (g,)", TypeError, "pass it in"),
    ],
)
def test_a_mistake_in_a_rule_is_named(full_device, rules, error, message):
    def loss(x):
        function = krnl.custom_vjp(lambda x: x)
        if rules:
            function.defvjp(*eval(rules, {"outer": x}))
        return function(x).sum()

    with pytest.raises(error, match=message):
        krnl.grad(loss)(krnl.ones(2, "f32"))

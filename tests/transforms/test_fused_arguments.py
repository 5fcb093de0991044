"""A fused function treats each kind of argument as the plain one does."""

import array
import collections
import dataclasses
import functools
import numbers
import threading
import types

import numpy as np
import pytest

import krnl
from krnl._codegen import compiler


def floats(*values):
    return krnl.asarray(values, "f32")


def counting(function, **options):
    """The fused function, and a list that grows with each trace."""
    traces = []

    @functools.wraps(function)
    def traced(*arguments):
        traces.append(1)
        return function(*arguments)

    return krnl.fuse(traced, **options), traces


@pytest.fixture(params=["fused", "nested", "no compiler"])
def fuse(request, full_device, open_device, monkeypatch):
    def nested(function):
        inner = krnl.fuse(function)
        return krnl.fuse(lambda *arguments: inner(*arguments))

    if request.param == "no compiler":
        monkeypatch.setattr(compiler, "find", lambda: None)
    with open_device("direct", "minimal") if request.param == "no compiler" else full_device:
        yield nested if request.param == "nested" else krnl.fuse


# ---- Arrays


def test_a_reshape_is_a_view_just_where_it_is_one_unfused(fuse):
    def cleared(x):
        y = x.ravel()
        y *= 0
        return x.strides

    x = krnl.arange(6, dtype="f32").reshape(2, 3)
    assert fuse(cleared)(x.T) == (4, 12)
    fuse(cleared)(x[:, :2])
    fuse(cleared)(krnl.broadcast_to(x[0], (2, 3)))
    assert x.tolist() == [[0, 1, 2], [3, 4, 5]]
    fuse(lambda x: cleared(x.T))(x[1:].T)
    assert x.tolist() == [[0, 1, 2], [0, 0, 0]]


def test_a_view_that_only_the_real_strides_allow(full_device):
    def cleared(x):
        x[:, ::2].ravel()[1:] = -1

    x = krnl.arange(8, dtype="i32").reshape(2, 4)
    krnl.fuse(cleared)(x[:, :3])
    assert x.tolist() == [[0, 1, -1, 3], [-1, 5, -1, 7]]


def test_a_gradient_sees_the_strides_too(full_device):
    def loss(x):
        y = x.ravel()
        y *= 0
        return (x * x).sum()

    assert krnl.grad(loss)(krnl.ones((2, 2), "f32").T).tolist() == [[2, 2], [2, 2]]


def test_results_are_new_arrays(fuse):
    def outer(x):
        y = krnl.fuse(lambda x: x)(x)
        y *= 0
        return x

    x = floats(1, 2)
    fuse(outer)(x)[...] = 5
    assert x.tolist() == [1, 2]


def test_data_on_the_host_is_an_array(fuse):
    doubled = krnl.fuse(lambda v: v * 2)
    assert fuse(lambda: doubled([1.0, 2.0]))().tolist() == [2, 4]
    assert fuse(lambda p: p["v"] * 2)({"v": [1.0, 2.0]}).tolist() == [2, 4]
    assert type(fuse(lambda: doubled(np.ones(2)))()) is krnl.Array
    with pytest.raises(ValueError, match="on the host"):
        fuse(lambda v: v.__iadd__(1))(np.ones(2))


def test_a_list_of_traced_numbers_is_an_array(full_device):
    traces = []

    @krnl.fuse
    def function(x, places, value):
        traces.append(None)
        x[places] = [7, value]
        return krnl.asarray([[1, 2], [places[0], value]]), x[[0, places[1]]]

    for first, value in ((1, 0.5), (2, -3.0)):
        table, picked = function(krnl.zeros(4, "f32"), [np.int64(first), 3], value)
        assert (table.tolist(), picked.tolist()) == ([[1, 2], [first, value]], [0, value])
    assert len(traces) == 1


def test_threads_lose_no_write(full_device):
    t, bump = krnl.zeros(3, "i32"), krnl.fuse(lambda t: t.__iadd__(1))
    threads = [threading.Thread(target=lambda: [bump(t) for _ in range(1000)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert t.tolist() == [4000] * 3


def test_an_offset_needs_no_new_trace(tiny_device):
    values = np.arange(40 * 251, dtype=np.int32).reshape(40, 251)

    def step(row):
        row += 1
        return (row * 2).sum()

    data, (fused, traces) = krnl.asarray(values), counting(step)
    assert [fused(data[i]).item() for i in range(40)] == (2 * (values + 1)).sum(1).tolist()
    assert (data.tolist(), len(traces)) == ((values + 1).tolist(), 1)


# ---- Numbers


@pytest.mark.parametrize(
    "test",
    [
        lambda s: isinstance(s, (int, float)),
        lambda s: isinstance(s * 0.5, float),
        lambda s: isinstance(s, numbers.Integral),
        lambda s: isinstance(s, np.generic | krnl.ScalarElem),
        lambda s: type(s) is float,
        lambda s: hasattr(s, "shape"),
        lambda s: np.isscalar(s),
        lambda s: f"{s}" == "2",
    ],
)
def test_python_sees_what_a_number_is(full_device, test):
    fused = krnl.fuse(lambda x, s: x if test(s) else -x)
    for s in (2, 3, 2.0, np.float32(2)):
        assert fused(floats(1), s).item() == (1 if test(s) else -1)


def test_a_dtype_that_follows_a_value(fuse):
    x, truth = krnl.asarray([100, 3], "i8"), krnl.asarray([True, False])
    scaled, power = fuse(lambda x, k: x * 2**k), fuse(lambda x, k: x**k)
    assert [scaled(x, k).tolist() for k in (1, -1, 0)] == [[-56, 6], [50, 1.5], [100, 3]]
    assert [power(truth, k).dtype for k in (2, 3, 2)] == [(truth**k).dtype for k in (2, 3, 2)]
    assert fuse(lambda x, k: x < 2**k)(x, 70).tolist() == [True, True]


@dataclasses.dataclass(frozen=True)
class Config:
    scale: float


@pytest.mark.parametrize("static", [(), "c"])
@pytest.mark.parametrize(
    ("wrap", "get"),
    [
        (Config, lambda c: c.scale),
        (lambda s: Config(Config(s)), lambda c: dataclasses.replace(c).scale.scale),
        (lambda s: frozenset([s]), lambda c: next(iter(c))),
        (lambda s: {s: None}, lambda c: next(iter(c))),
    ],
)
def test_equal_values_of_other_types_are_told_apart(full_device, static, wrap, get):
    x, fused = krnl.asarray([100, 3], "i8"), krnl.fuse(lambda x, c: x * get(c), static=static)
    assert [fused(x, wrap(scale)).tolist() for scale in (2, 2.0)] == [[-56, 6], [200, 6]]


@pytest.mark.parametrize(
    ("wrap", "get"),
    [
        (slice, lambda c: c.stop),
        (lambda n: array.array("i", [n]), lambda c: c[0]),
        (lambda n: types.MappingProxyType({0: n}), lambda c: c[0]),
        (lambda n: memoryview(bytearray([n])), lambda c: c[0]),  # Its class is Hashable.
    ],
)
def test_a_value_with_no_hash_is_not_taken_for_a_dropped_one_at_its_address(full_device, wrap, get):
    x, as_argument = krnl.zeros(1, "i32"), krnl.fuse(lambda x, c: x + get(c), static="c")
    as_attribute = krnl.fuse(lambda x, config: x + get(config.scale))
    assert [as_argument(x, wrap(n)).item() for n in range(30)] == list(range(30))
    assert [as_attribute(x, Config(wrap(n))).item() for n in range(30)] == list(range(30))


def test_slices_are_followed(full_device):
    x, outside = krnl.arange(4), slice(1)
    fused = krnl.fuse(lambda x, given: (x[given], x[outside]))
    assert [y.tolist() for y in fused(x, slice(2))] == [[0, 1], [0]]
    outside = slice(3, None)
    assert [y.tolist() for y in fused(x, slice(2))] == [[0, 1], [3]]


def test_divmod_of_a_traced_number(full_device):
    x, fused = krnl.zeros(1, "i32"), krnl.fuse(lambda x, k: [x + part for part in (*divmod(k, 4), *divmod(20, k))])
    assert [[y.item() for y in fused(x, k)] for k in (7, -9)] == [[1, 3, 2, 6], [-3, 3, -3, -7]]


# ---- Containers


@pytest.mark.parametrize("kind", [dict, collections.OrderedDict, functools.partial(collections.defaultdict, list)])
def test_changes_to_a_dict_reach_the_caller(fuse, kind):
    def step(p, g, log):
        p["w"] = p["w"] - g
        p["a"], p["b"] = p["b"], p["a"]
        p["t"] += 1
        p["tail"] = p["kept"][1:]
        p.pop("once", None)
        log.append(p["w"].sum())
        return type(p) is type(kind())

    a, b, kept, host = floats(1), floats(2), floats(1, 2, 3), np.ones(2)
    fused, log = fuse(step), []
    for _ in range(2):
        p = kind(w=floats(5, 7), a=a, b=b, t=0, kept=kept, host=host, once=None)
        assert fused(p, floats(1, 2), log)
        assert (p["w"].tolist(), p["t"], list(p)) == ([4, 5], 1, ["w", "a", "b", "t", "kept", "host", "tail"])
        assert [p[name] is x for name, x in {"a": b, "b": a, "kept": kept, "host": host}.items()] == [True] * 4
        assert log.pop().item() == 9
    p["tail"] *= 0
    assert kept.tolist() == [1, 0, 0]


def test_one_container_given_twice_is_one(full_device):
    def step(first, second):
        first[0] = first[0] + 1
        return second[0]

    fused, shared = krnl.fuse(step), [floats(1)]
    assert [fused(shared, shared).item(), fused(shared, [floats(7)]).item(), shared[0].item()] == [2, 7, 3]


def test_a_constant_result_is_not_shared(full_device):
    fused = krnl.fuse(lambda x: ([1, 2], np.zeros(2)))
    for _ in range(2):
        some, zeros = fused(floats(1))
        assert (some.pop(), zeros.tolist()) == (2, [0, 0])
        zeros += 1


# ---- Objects


class Model:
    def __init__(self, size=2):
        self.w, self.scale, self.losses = krnl.ones(size, "f32"), 1, []
        self.parts = [types.SimpleNamespace(bias=krnl.zeros(size, "f32"))]

    @property
    def bias(self):
        return self.parts[0].bias

    def plain(self, x):
        return x * self.w * self.scale + self.bias

    forward = krnl.fuse(plain)

    @krnl.fuse
    def train(self, g):
        self.w = self.w - g
        self.parts[0].bias += g
        self.scale += 1
        return self


@pytest.mark.parametrize(
    "bind",
    [
        lambda m: m.forward,
        lambda m: krnl.fuse(m.plain),
        lambda m: krnl.fuse(functools.partial(Model.plain, m)),
        lambda m: krnl.fuse(lambda x: x * m.w * m.scale + m.parts[0].bias),
    ],
)
def test_attributes_are_followed(full_device, bind):
    model, x = Model(), floats(1, 2)
    fused, old = bind(model), model.w
    assert fused(x).tolist() == [1, 2]
    model.w = old * 5
    assert fused(x).tolist() == [5, 10]
    model.scale, model.parts[0].bias = 2, floats(1, 1)
    assert fused(x).tolist() == [11, 21]
    assert not {"__getattribute__", "__setattr__"} & vars(Model).keys()


def test_only_what_is_read_can_cause_a_trace(full_device):
    model, (fused, traces) = Model(), counting(Model.plain)
    for step in range(3):
        model.losses.append(float(step))
        model.w = model.w * 2
        assert fused(model, floats(1, 1)).tolist() == [2 << step] * 2
    assert len(traces) == 1


def test_changes_to_attributes_reach_the_object(full_device):
    model = Model()
    bias = model.bias
    assert [model.train(floats(1, 2)) is model for _ in range(3)] == [True] * 3
    assert (model.w.tolist(), bias.tolist(), model.scale, model.bias is bias) == ([-2, -5], [3, 6], 4, True)
    model.train.explain(model, floats(1, 2))
    assert model.scale == 4


def test_slots_flags_and_state_on_the_host(full_device):
    @dataclasses.dataclass(slots=True)
    class Layer:
        w: krnl.Array
        table: np.ndarray
        noise: np.random.Generator
        is_training: bool = False

    fused = krnl.fuse(lambda m: m.w * m.noise.integers(1000) if m.is_training else m.w + m.table)
    layer, twin = Layer(floats(1), np.float32([1]), np.random.default_rng(0)), np.random.default_rng(0)
    for step in range(3):
        layer.is_training, layer.table[0] = False, step
        assert fused(layer).item() == 1 + step
        layer.is_training = True
        assert fused(layer).item() == twin.integers(1000)


def test_an_attribute_that_is_also_reached_another_way(full_device):
    model = Model()
    start = [model.w]
    drift = krnl.fuse(lambda m: m.w - start[-len(start)])
    assert drift(model).tolist() == [0, 0]
    model.w = model.w * 3
    assert drift(model).tolist() == [2, 2]


def test_variables_from_outside_are_followed(full_device):
    scale, options, layers = 2, {"shift": 0}, [Model()]
    fused = krnl.fuse(lambda x: sum(x * layer.w for layer in layers) * scale + options["shift"])
    assert fused(floats(1, 1)).tolist() == [2, 2]
    scale, options["shift"] = 3, 1
    assert fused(floats(1, 1)).tolist() == [4, 4]
    layers[0].w = floats(1, 2)
    assert fused(floats(1, 1)).tolist() == [4, 7]


def test_dropped_models_are_freed(fresh_device):
    x, outside = krnl.ones(1 << 16, "f32"), krnl.fuse(lambda x, get: x * get())

    def used_after(count):
        for _ in range(count):
            model = Model(x.size)
            model.forward(x)
            outside(x, lambda model=model: model.w)
        del model
        return fresh_device.memory.used

    assert used_after(1) == used_after(10) == x.nbytes

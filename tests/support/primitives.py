"""The checks that every primitive's samples must pass, in each way that a primitive can be called."""

import numpy as np

import krnl
from krnl._core.array import wrap
from krnl._core.bind import bind, tracing
from tests.support import assert_same


def listed(results):
    return list(results) if isinstance(results, tuple | list) else [results]


def assert_right(sample, results, inputs=None):
    wanted = listed(sample.reference(*(sample.inputs if inputs is None else inputs)))
    for got, expected in zip(listed(results), wanted, strict=True):
        if sample.roundings:
            bound = sample.roundings * np.finfo(got.dtype).epsneg * np.abs(expected).max(initial=0)
            np.testing.assert_allclose(got.numpy(), expected, 0, bound, equal_nan=False, strict=True)
        else:
            assert_same(got + False, np.asarray(expected) + np.zeros((), got.dtype))  # Either zero will do.


def uploaded(sample):
    return [krnl.asarray(x) for x in sample.inputs]


def strided(x):
    """The same values, transposed and with gaps in memory."""
    view = krnl.zeros((*x.shape[::-1], 3), x.dtype)[..., 1].T
    view[...] = x
    return view


class Spy:
    """A tracer that runs each call, and notes it."""

    def __init__(self):
        self.calls = []

    def bind(self, primitive, inputs, params, scalars, out):
        self.calls.append((primitive, inputs, params, scalars))
        with tracing(None):
            return bind(primitive, krnl.default_device(), inputs, params, scalars, out)


def eagerly(primitive, sample):
    assert_right(sample, sample.function(*uploaded(sample)))


def on_views(primitive, sample):
    assert_right(sample, sample.function(*map(strided, uploaded(sample))))


def with_out(primitive, sample):
    """Each of its calls gives the same into strided arrays. Returns how many calls there were."""
    with tracing(spy := Spy()):
        sample.function(*uploaded(sample))
    calls = [call[1:] for call in spy.calls if call[0] is primitive]
    for call in calls:
        wanted = list(map(wrap, bind(primitive, krnl.default_device(), *call)))
        targets = [strided(krnl.ones(x.shape, x.dtype)) for x in wanted]
        bind(primitive, krnl.default_device(), *call, [x._view for x in targets])
        for got, expected in zip(targets, wanted, strict=True):
            assert_same(got, expected.numpy())
    return len(calls)


def fused(primitive, sample):
    function = krnl.fuse(lambda *inputs: sample.function(*(x.T.copy().T for x in inputs)))
    assert_right(sample, function(*uploaded(sample)))


def captured(primitive, sample):
    inputs = uploaded(sample)
    with krnl.capture() as graph:
        results = listed(sample.function(*inputs))
    for result in results:
        if not any(result._view.storage is x._view.storage for x in inputs):
            result[...] = 0
    graph.replay()
    assert_right(sample, results)


def differentiated(primitive, sample):
    """The pullback agrees with the reference's slope in a random direction."""
    random, inputs = np.random.default_rng(0), uploaded(sample)
    floats = [at for at, x in enumerate(sample.inputs) if x.dtype.kind == "f"]

    def replaced(originals, values):
        return [dict(zip(floats, values, strict=True)).get(at, x) for at, x in enumerate(originals)]

    if not floats:
        return
    results, pullback = krnl.vjp(
        lambda *x: listed(sample.function(*replaced(inputs, x))), *(inputs[at] for at in floats)
    )
    weights = [random.normal(size=x.shape) for x in results]
    directions = [random.normal(size=inputs[at].shape) for at in floats]

    def moved(step):
        values = [sample.inputs[at] + step * direction for at, direction in zip(floats, directions, strict=True)]
        outputs = listed(sample.reference(*replaced(sample.inputs, values)))
        return sum((x * w).sum() for x, w, y in zip(outputs, weights, results, strict=True) if y.dtype.kind == "f")

    slope = sum((x.numpy() * direction).sum() for x, direction in zip(pullback(weights), directions, strict=True))
    np.testing.assert_allclose(slope, (moved(1e-4) - moved(-1e-4)) / 2e-4, 1e-4, 1e-4)

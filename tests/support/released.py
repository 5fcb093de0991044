"""Checks of what krnl 0.1.0 pickled. Each object is stored under the expression that made it."""

import dataclasses
import inspect

import numpy as np

import krnl
from tests.support import assert_same
from tests.support.public import reachable


def assert_alike(got, wanted, what):
    assert type(got) is type(wanted), what
    if isinstance(wanted, krnl.Array | krnl.sparse.Matrix):
        assert_same(got, wanted.numpy())
    elif dataclasses.is_dataclass(wanted):
        assert got == wanted, what
    elif type(wanted).__repr__ is not object.__repr__:
        assert repr(got) == repr(wanted), what


def check(stored):
    """Compare with what the same expressions make today, and return how many objects there were."""
    scope = reachable(krnl.default_device())
    for path, value in stored["named"].items():
        today = eval(path, scope)
        # A base class's method may since have been overridden.
        is_inherited = inspect.isfunction(value) and path.startswith("krnl.sparse.Matrix.")
        assert value == today or (is_inherited and value is getattr(krnl.Array, value.__name__)), path
    for expression, value in stored["values"].items():
        assert_alike(value, eval(expression, scope), expression)
    for (expression, call), value in stored["calls"].items():
        got, wanted = (eval(call, {**scope, "f": f}) for f in (value, eval(expression, scope)))
        assert_alike(got, wanted, expression)
    lost, mistake = stored["errors"]
    assert isinstance(lost, krnl.DeviceError)
    assert (isinstance(mistake, ValueError), mistake.args, mistake.line) == (True, ("text",), 2)
    upload, _, plugin = stored["dask"]
    assert_same(upload([1, 2], "i8"), np.int8([1, 2]))
    assert (plugin.devices, plugin.memory_limit) == ([0], 1024)
    return sum(map(len, stored.values()))

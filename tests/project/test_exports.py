"""What users can reach without an underscore is listed in exports.txt, since all of it stays for good.

A row of ops.yaml is a decision already, so the list leaves its function out.
"""

import enum
import importlib
import inspect
from pathlib import Path

import pytest

import krnl
from krnl._functions.table_ops import BUILTIN
from krnl._pickling import UNLISTED
from krnl._primitives.catalog import public_functions
from tests.support.public import public_modules, reachable

LINES = Path(__file__).with_name("exports.txt").read_text(encoding="utf-8").splitlines()
FROM_THE_TABLE = BUILTIN | public_functions()


def described(path, value):
    """The path, with the parameters of a function or of a class's constructor."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception | enum.Enum)):
        return path
    declared = inspect.signature(value).parameters.values()
    return f"{path}{inspect.Signature([x.replace(annotation=x.empty, default=x.empty) for x in declared])}"


def members(path, owner):
    """The attributes of a class or an instance, apart from those that Python's own base classes give it."""
    kind = owner if inspect.isclass(owner) else type(owner)
    inherited = {name for base in kind.__mro__ if base.__module__ in ("builtins", "enum") for name in dir(base)}
    for name in sorted({*dir(owner)} - inherited):
        if not name.startswith("_") and not isinstance(value := getattr(kind, name, None), enum.Enum):
            yield described(f"{path}.{name}", value if inspect.isroutine(value) else None)


def surface(modules, instances=()):
    found, classes = set(), {f"krnl.{name}": kind for name, kind in UNLISTED.items()} if krnl in modules else {}
    for module in modules:
        for name in {*dir(module), *module.__all__}:
            if not name.startswith("_") and (value := getattr(module, name)) is not FROM_THE_TABLE.get(name, ...):
                found.add(described(f"{module.__name__}.{name}", value))
                if inspect.isclass(value):
                    classes[f"{module.__name__}.{name}"] = value
    for path, kind in classes.items():
        found |= {*members(path, kind)}
    for instance in instances:
        found |= {*members(f"{type(instance).__module__}.{type(instance).__name__}", instance)}
    return found


def instances(device):
    """One of each class whose attributes may be set on the instance."""
    scope = reachable(device)
    return [
        *(scope["x"], scope["matrix"], scope["problem"], krnl.ElementwiseKernel(scope["problem"]), krnl.Policy()),
        *(device, device.memory, device.stats, device.features, device.limits, krnl.devices()[0]),
        *(krnl.fuse(abs), krnl.custom_vjp(abs), krnl.capture(), krnl.profile(), krnl.random.default_rng(0)),
        *(krnl.RawKernel("void main() {}", outputs={"y": "f32"}), krnl.ScalarElem(1)),
    ]


def assert_listed(found, listed):
    changes = [*(f"+ {x}" for x in sorted(found - listed)), *(f"- {x}" for x in sorted(listed - found))]
    assert not changes, "\n".join(["hide these, or change exports.txt if they are meant to stay for good:", *changes])


def test_every_export_is_listed(full_device):
    listed = {line for line in LINES if not line.startswith("krnl.torch.")}
    assert_listed(surface([*public_modules()], instances(full_device)), listed)


@pytest.mark.slow
def test_every_export_of_the_pytorch_device_is_listed():
    listed = {line for line in LINES if line.startswith("krnl.torch.")}
    assert_listed(surface([importlib.import_module("krnl.torch")]), listed)


def test_a_leak_would_be_seen(full_device, monkeypatch):
    before, graph = surface([krnl.fft], [krnl.capture()]), krnl.capture()
    monkeypatch.setattr(krnl.fft, "helper", lambda x, *, tile=8: x, raising=False)
    graph.steps = []
    assert surface([krnl.fft], [graph]) - before == {"krnl.fft.helper(x, *, tile)", "krnl.Graph.steps"}

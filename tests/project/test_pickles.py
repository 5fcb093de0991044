"""New pickles name only public paths, so that private modules are free to move."""

import dataclasses
import doctest
import importlib
import inspect
import io
import pickle
import typing

import pytest

import krnl
from krnl._pickling import UNLISTED
from tests.support import run_python
from tests.support.public import public_modules, raised, reachable
from tests.support.released import assert_alike

PROTOCOLS = range(2, pickle.HIGHEST_PROTOCOL + 1)


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert not (module.startswith("krnl") and "._" in module), f"{module}.{name} is private"
        return super().find_class(module, name)


def copies(value):
    return [PublicUnpickler(io.BytesIO(pickle.dumps(value, protocol))).load() for protocol in PROTOCOLS]


def exports():
    values = [getattr(module, name) for module in public_modules() for name in module.__all__]
    return [value for value in values if callable(value)]


def is_krnls(value):
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "krnl"


def classes():
    xp = krnl.array_api
    records = [xp.finfo("f32"), xp.iinfo("i32"), xp.__array_namespace_info__()]
    return [*filter(inspect.isclass, exports()), *UNLISTED.values(), *map(type, records)]


def methods(owner):
    names = [name for name in dir(owner) if not name.startswith("_") or name.endswith("__")]
    found = [getattr(owner, name) for name in names if inspect.isroutine(inspect.getattr_static(owner, name, None))]
    return [method for method in found if is_krnls(method)]


def test_every_function_class_and_method():
    values = [*exports(), *classes(), *(method for kind in classes() for method in methods(kind))]
    assert {krnl.take, krnl.array_api.special.erf, krnl.Array.__add__, krnl.sparse.Matrix.sum} < set(values)
    for value in values:
        assert all(copy == value for copy in copies(value)), value


def test_a_private_path_would_be_seen():
    with pytest.raises(AssertionError, match=r"krnl\._pickling\.publish is private"):
        copies(krnl._pickling.publish)


def test_instances_and_their_bound_methods(full_device):
    scope, xp = reachable(full_device), krnl.array_api
    x, problem = scope["x"], scope["problem"]
    errors = [kind("text") for kind in classes() if issubclass(kind, Exception)]
    values = [
        *(x, scope["matrix"], x.__dlpack_device__()[0], krnl.ScalarElem(1.5, "f16")),
        *(krnl.ScalarType.F16, krnl.UnaryKind.GELU, krnl.UnaryType.ROW_SUMS),
        *(problem, krnl.Policy(), krnl.ElementwiseKernel(problem), krnl.random.default_rng(0)),
        krnl.RawKernel("void main() {}", outputs={"y": "f32"}),
        *(full_device.features, full_device.limits, full_device.stats, krnl.devices()[0]),
        krnl.Features(matrix_shapes=(shape := krnl.MatrixShape(16, 16, 16, "f16", "f32"),)),
        *(shape, krnl.KernelTime("exp_f32", 1, 0.5, 8)),
        *(xp.finfo("f32"), xp.iinfo("i32"), xp.__array_namespace_info__()),
        *(krnl.unique_all(x), krnl.unique_counts(x), krnl.unique_inverse(x)),
        *(krnl.fuse(krnl.gelu), krnl.fuse(krnl.sum, static="axis"), krnl.custom_vjp(krnl.gelu)),
        *(*errors, raised(krnl.asarray, 256, "u8"), raised(krnl.load_ops, krnl.__file__), raised(krnl.empty, 1 << 60)),
    ]
    # A new class needs an instance above, unless it holds a device.
    missing = {kind.__name__ for kind in set(classes()) - set(map(type, values))}
    assert missing == {
        "Device",
        "Graph",
        "Memory",
        "Profile",
    }
    for value in values:
        for copy in copies(value):
            assert_alike(copy, value, value)
        bound = [method for method in methods(value) if inspect.ismethod(method)]
        for copy in copies(bound):
            assert [method.__func__ for method in copy] == [method.__func__ for method in bound]


def test_a_fused_function_keeps_what_is_static(full_device):
    for copy in copies(krnl.fuse(krnl.sum, static="axis")):
        assert copy([[1, 2], [3, 4]], axis=1).tolist() == [3, 7]


def test_errors_survive_dasks_way_of_pickling_them():
    importlib.import_module("krnl.dask")
    for copy in copies(krnl.OutOfMemoryError("text")):
        assert (type(copy), copy.args) == (krnl.OutOfMemoryError, ("text",))


@pytest.mark.slow
@pytest.mark.parametrize("module", ["sparse", "random", "array_api.special", "dask"])
def test_any_public_module_may_be_the_only_import(module):
    code = f"""
        import sys, krnl.{module}
        print(sys.modules["krnl._core.array"].Array.__module__)
    """
    assert run_python(code) == "krnl\n"


def test_unlisted_classes_are_not_exports():
    assert not {"Features", "Fused"} & {*dir(krnl), *krnl.__all__}
    assert "FloatInfo" not in dir(krnl.array_api)


def test_tools_still_see_sources_hints_and_docstrings():
    assert "def take(" in inspect.getsource(krnl.take)
    assert "def item(" in inspect.getsource(krnl.Array.item)
    assert typing.get_type_hints(krnl.take)["return"] is krnl.Array
    for kind in filter(dataclasses.is_dataclass, classes()):
        assert typing.get_type_hints(kind).keys() >= {field.name for field in dataclasses.fields(kind)}
    found = {test.name for test in doctest.DocTestFinder().find(krnl)}
    assert {"krnl.take", "krnl.softmax", "krnl.Array", "krnl.Array.astype"} <= found

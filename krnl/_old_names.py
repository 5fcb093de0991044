"""The private names that pickles of krnl 0.1.0 hold, and the public modules that have those objects today.

Python asks `find_spec` about each private module of krnl, while it holds its import lock. So this imports little.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_IN_KRNL = {
    "_array": "Array ArrayBase from_dlpack",
    "_creation": "arange empty full ones zeros",
    "_custom": "ElementwiseKernel load_ops",
    "_dlpack": "DeviceType",
    "_dtypes": "ScalarType",
    "_errors": "CaptureError CompileError DeviceError KrnlError OutOfMemoryError RangeError",
    "_expression": "ExpressionError",
    "_files": "load save",
    "_functions": "prelu",
    "_fusion.fused": "Fused fuse",
    "_fusion.gradients": "grad value_and_grad vjp",
    "_kinds": "unary",
    "_manipulation": "broadcast_to cast concatenate copy flip reshape squeeze stack take transpose",
    "_operators": "Arithmetic",
    "_ops.launch": "Policy",
    "_problem": "Problem",
    "_protocols": "Conversions NumPyOverrides",
    "_runtime.capabilities": "DeviceInfo Features Limits",
    "_runtime.device": "Device Memory default_device devices synchronize",
    "_runtime.driver": "DriverError",
    "_runtime.graph": "Graph capture",
    "_runtime.stream": "Stats",
    "_scalar": "ScalarElem",
    "_table": "TableError",
    "_unary_type": "UnaryType",
    "_yaml": "YamlError",
}
_IN_ARRAY_API = {
    "_creation": """
        arange asarray empty empty_like eye full full_like linspace meshgrid ones ones_like tril triu zeros zeros_like
    """,
    "_elementwise": """
        abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or
        bitwise_right_shift bitwise_xor ceil clip conj copysign cos cosh divide equal exp expm1 floor floor_divide
        greater greater_equal hypot imag isfinite isinf isnan less less_equal log log10 log1p log2 logaddexp
        logical_and logical_not logical_or logical_xor maximum minimum multiply negative nextafter not_equal positive
        pow real reciprocal remainder round sign signbit sin sinh sqrt square subtract tan tanh trunc where
    """,
    "_manipulation": """
        broadcast_arrays broadcast_shapes broadcast_to concat expand_dims flip matrix_transpose moveaxis permute_dims
        repeat reshape roll squeeze stack take take_along_axis tile unstack
    """,
    "_statistics": """
        all any argmax argmin count_nonzero cumulative_prod cumulative_sum diff max mean min prod std sum var
    """,
    "_types": "FloatInfo Info IntegerInfo __array_namespace_info__ astype can_cast finfo iinfo isdtype result_type",
}
# Each old module, with the public one that has its names.
_MODULES = {
    **{f"krnl.{old}": ("krnl", names) for old, names in _IN_KRNL.items()},
    **{f"krnl.array_api.{old}": ("krnl.array_api", names) for old, names in _IN_ARRAY_API.items()},
    "krnl._sparse.matrix": ("krnl.sparse", "Matrix"),
}
_PACKAGES = {old.rpartition(".")[0] for old in _MODULES} - {"krnl.array_api"}
_RENAMED = {
    **dict.fromkeys(("Arithmetic", "ArrayBase", "Conversions", "NumPyOverrides"), "Array"),  # They defined its methods.
    "YamlError": "TableError",  # Dask pickles an error with its context.
}


def find_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """Find a module that also answers to its old names: today's if there is one, or else an empty one."""
    if name not in _MODULES and name not in _PACKAGES:
        return None
    spec = PathFinder.find_spec(name, path)
    if spec is None or spec.origin is None:  # A folder that holds only stale bytecode has no origin.
        spec = ModuleSpec(name, None, is_package=True)
    if name in _MODULES:
        spec.loader = _Loader(spec, *_MODULES[name])  # type: ignore[assignment]
    return spec


class _Loader:
    """A loader that runs the module's own, if it has one, and then adds the old names."""

    def __init__(self, spec: ModuleSpec, public: str, names: str) -> None:
        self._spec, self._loader, self._public, self._names = spec, spec.loader, public, names.split()

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._loader:
            module.__loader__ = self._spec.loader = self._loader  # Tracebacks and tools read the source through it.
            self._loader.exec_module(module)
        vars(module)["__getattr__"] = self._look_up

    def _look_up(self, name: str) -> object:
        if name not in self._names:
            raise AttributeError(f"module {self._spec.name!r} has no attribute {name!r}")
        return getattr(import_module(self._public), _RENAMED.get(name, name))

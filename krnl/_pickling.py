"""Gives public objects their public paths, as pickles name those and must outlive any private module."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Mapping
from typing import Any

from ._base.dlpack import DeviceType
from ._base.errors import RangeError
from ._core.device import Memory
from ._core.profile import KernelTime
from ._functions.unique import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from ._runtime.capabilities import Features, Limits, MatrixShape
from ._runtime.drivers.interface import DriverError
from ._runtime.stream import Stats
from ._table.expression import ExpressionError
from ._table.fields import TableError
from ._transforms.fused import Fused

# Classes that users meet but that `krnl` does not list. It answers to these names so that pickles load, so they stay.
UNLISTED: dict[str, type] = {
    "DeviceType": DeviceType,
    "DriverError": DriverError,
    "ExpressionError": ExpressionError,
    "Features": Features,
    "Fused": Fused,
    "KernelTime": KernelTime,
    "Limits": Limits,
    "MatrixShape": MatrixShape,
    "Memory": Memory,
    "RangeError": RangeError,
    "Stats": Stats,
    "TableError": TableError,
    "UniqueAllResult": UniqueAllResult,
    "UniqueCountsResult": UniqueCountsResult,
    "UniqueInverseResult": UniqueInverseResult,
}


def publish(module: str, namespace: dict[str, Any], unlisted: Mapping[str, type] | None = None) -> None:
    """Make `module` the home of all in the namespace's `__all__` that has no public one yet, with their methods.

    The namespace also answers to the names of `unlisted`, which `dir` and `import *` do not show.
    """
    objects = {name: namespace[name] for name in namespace["__all__"]} | dict(unlisted or {})
    for name, value in _own_names_first(objects):
        if isinstance(value, type):
            _publish_class(value, module, name)
        elif callable(value):
            _rename(value, module, name)
    if unlisted:

        def look_up(name: str) -> type:
            if name not in unlisted:
                raise AttributeError(f"module {module!r} has no attribute {name!r}")
            return unlisted[name]

        namespace["__getattr__"] = look_up


def _publish_class(kind: type, module: str, name: str) -> None:
    if not _is_private(kind):
        return
    # Tools evaluate a class's annotations in its module, and the public one lacks their names.
    with contextlib.suppress(NameError, TypeError):
        if annotations := inspect.get_annotations(kind, eval_str=True):
            kind.__annotations__ = annotations
    _rename(kind, module, name)
    members = {key: value for base in reversed(kind.__mro__) for key, value in vars(base).items()}
    for key, member in _own_names_first(members):
        for function in (member, *(getattr(member, part, None) for part in ("__func__", "fget"))):
            if inspect.isfunction(function):
                _rename(function, module, f"{name}.{key}")


def _own_names_first(objects: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Order them so that an alias never renames its object."""
    return sorted(objects.items(), key=lambda item: getattr(item[1], "__name__", None) != item[0])


def _rename(value: Any, module: str, path: str) -> None:
    if _is_private(value):
        value.__module__, value.__qualname__, value.__name__ = module, path, path.rpartition(".")[2]


def _is_private(value: object) -> bool:
    module = getattr(value, "__module__", None) or ""
    return module.startswith("krnl.") and "._" in module

"""krnl/__init__.pyi, through which editors and type checkers see the functions that are made from ops.yaml."""

from __future__ import annotations

import ast
import inspect
import json
from collections.abc import Iterator

from krnl import _api, _table
from krnl._functions.table_ops import BUILTIN, summary
from krnl._interop.unary_kind import UnaryKind
from krnl._table.op import Op, PrimitiveRow, Reduction

_HEAD = """\
# `make docs` writes this from ops.yaml and _api.py.
import builtins
import enum
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from . import array_api as array_api, dask as dask, fft as fft, random as random, sparse as sparse
from ._base.dtypes import DTypeLike
"""
_ALIASES = """
_Scalar: TypeAlias = float | np.generic | ScalarElem
_Operand: TypeAlias = Array | sparse.Matrix | npt.ArrayLike | ScalarElem | Sequence[Any]
_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

__version__: str
bfloat16: np.dtype[Any]
"""
# `bool` is a dtype in this module.
_OPTION_TYPES = {"out": "Array", "dtype": "DTypeLike", "keepdims": "builtins.bool"}


def _parameters(op: Op) -> Iterator[str]:
    is_scan = isinstance(op, Reduction) and op.is_scan
    types = dict.fromkeys(op.input_names, "_Operand") | {x.name: "_Scalar" for x in op.parameters}
    types = _OPTION_TYPES | {"axis": "SupportsIndex" if is_scan else "_Axes"} | types
    starred = False
    for parameter in inspect.signature(BUILTIN[op.name]).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not starred:
            starred = True
            yield "*"
        annotation = types[parameter.name] + (" | None" if parameter.default is None else "")
        yield f"{parameter.name}: {annotation}" + (
            "" if parameter.default is parameter.empty else f" = {parameter.default}"
        )


def _definition(op: Op) -> str:
    doc = json.dumps(" ".join(summary(op).split()), ensure_ascii=False)
    aliases = "".join(f"\n{alias} = {op.name}" for alias in op.aliases)
    return f'def {op.name}({", ".join(_parameters(op))}) -> Array:\n    ""{doc}""{aliases}'


def _primitive(row: PrimitiveRow) -> str:
    parameters = [*(f"{x}: _Operand" for x in row.inputs), *(f"{x}: Any = {value}" for x, value in row.params.items())]
    doc = json.dumps(row.doc.partition("\n\n")[0], ensure_ascii=False)
    return f'def {row.name}({", ".join(parameters)}, *, out: Any = None) -> Any:\n    ""{doc}""'


def _imports(names: set[str]) -> Iterator[str]:
    """Import each name from the module that defines it, since type checkers cannot follow `_api.__all__`."""
    homes = {
        alias.name: "." * node.level + (node.module or "")
        for node in ast.parse(inspect.getsource(_api)).body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    modules: dict[str, list[str]] = {}
    for name in sorted(names):
        module = homes.get(name) or (homes["BUILTIN"] if name in BUILTIN else "._api")
        modules.setdefault(module, []).append(f"{name} as {name}")
    return (f"from {module} import {', '.join(modules[module])}" for module in sorted(modules))


def text() -> str:
    generated = [op for op in _table.builtin_rows().values() if hasattr(getattr(_api, op.name), "__signature__")]
    written = set(_api.__all__) - _table.by_any_name(generated).keys() - {"UnaryKind"}
    written -= _table.builtin_primitives().keys()
    members = "; ".join(f"{kind.name} = {kind.value}" for kind in UnaryKind)
    return "\n".join(
        [
            _HEAD.rstrip(),
            *_imports(written),
            _ALIASES,
            f'class UnaryKind(enum.IntEnum):\n    """{str(UnaryKind.__doc__).splitlines()[0]}"""\n    {members}\n',
            *map(_definition, generated),
            *map(_primitive, _table.builtin_primitives().values()),
            "",
        ]
    )

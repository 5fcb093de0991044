"""`krnl ops` and `krnl show`: the ops and the other public functions as text. Neither needs a device."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from .. import _api, _table
from .._base.dtypes import DType, to_dtype
from .._codegen.elementwise import op_function, op_kernel_name
from .._codegen.map_kernels import map_kernel
from .._codegen.program import ReduceVariant
from .._codegen.reductions import reduce_program
from .._functions.table_ops import BUILTIN
from .._table.checks import suggestion
from .._table.op import Op, Reduction


class Entry(NamedTuple):
    names: Sequence[str]  # Its own, then its aliases.
    call: str
    dtypes: str
    summary: str


def find(name: str) -> Op:
    ops = _table.by_any_name(_table.builtin_rows().values())
    if name not in ops:
        if any(name in entry.names for entry in function_entries()):
            raise ValueError(f"{name} is a function with no kernel of its own; `krnl ops` lists the ops with dtypes")
        raise ValueError(f"there is no op {name!r}{suggestion(name, ops) or '; see `krnl ops`'}")
    return ops[name]


def dtype_names(dtypes: Collection[DType]) -> str:
    """Name dtypes as ops.yaml would, in groups where it can."""
    names, left = [], list(dtypes)
    while left:
        groups = (item for item in _table.GROUPS.items() if item[1][0] is left[0] and set(item[1]) <= set(left))
        name, members = max(groups, key=lambda item: len(item[1]))
        names.append(name)
        left = [dtype for dtype in left if dtype not in members]
    return ", ".join(names)


def call_text(op: Op) -> str:
    """Show a call of an op, without the options that all ops of its sort share."""
    shared = ("out", "keepdims", "dtype") if isinstance(op, Reduction) else ("out",)
    declared = inspect.signature(getattr(_api, op.name)).parameters.values()
    return f"{op.name}({', '.join(str(x.replace(annotation=x.empty)) for x in declared if x.name not in shared)})"


def listing(word: str) -> str:
    ops = _table.builtin_rows().values()
    entries = [Entry((op.name, *op.aliases), call_text(op), f"[{dtype_names(op.dtypes)}]", op.doc) for op in ops]
    found = [entry for entry in (*entries, *function_entries()) if any(word.lower() in x for x in entry.names)]
    if not found:
        raise ValueError(f"no op or function has {word!r} in its name; `krnl ops` lists them all")
    return "\n".join(
        f"{call:32} {dtypes:18} {summary}" + (f" Also {', '.join(aliases)}." if aliases else "")
        for (_, *aliases), call, dtypes, summary in found
    )


def function_entries() -> Iterator[Entry]:
    """Describe each public function that is not a row of the table."""
    exported: dict[Callable[..., Any], list[str]] = {}
    for name in sorted(set(_api.__all__) - BUILTIN.keys()):
        if callable(function := getattr(_api, name)) and name.islower():
            exported.setdefault(function, []).append(name)
    for function, names in exported.items():
        names.sort(key=getattr(function, "__name__", "").__ne__)
        declared = [x.replace(annotation=x.empty) for x in inspect.signature(function).parameters.values()]
        shown = [x for x in declared if x.name != "out" or x.kind is not x.KEYWORD_ONLY]
        call = f"{names[0]}{inspect.Signature(shown)}"
        paragraph = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        yield Entry(names, call, "", re.split(r"(?<=[^.]\.) ", paragraph)[0])


def glsl(name: str, spelling: str) -> str:
    """The kernel for contiguous inputs, after promotion."""
    op, dtype = find(name), to_dtype(spelling)
    if isinstance(op, Reduction):
        return reduce_program(op, dtype, dtype, None).kernel(ReduceVariant(holds=op.is_scan)).kernel.source
    loop = op.loop([operand.dtype or dtype for operand in op.inputs])
    return map_kernel(op_kernel_name(op, loop.inputs), op_function(op, loop)).kernel.source

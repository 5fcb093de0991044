"""`krnl ops` and `krnl show`: the table's rows as text. Neither needs a device."""

from __future__ import annotations

import inspect
from collections.abc import Collection

from .. import _dtypes, _table
from .._checks import suggestion
from .._codegen import kernel
from .._codegen.elementwise import op_function, op_kernel_name
from .._codegen.folds import fold_program
from .._codegen.program import RowWalk
from .._dtypes import DType
from .._functions import BUILTIN
from .._op import Fold, Op


def find(name: str) -> Op:
    ops = _table.by_any_name(_table.builtin_rows().values())
    if name not in ops:
        raise ValueError(f"there is no op {name!r}{suggestion(name, ops) or '; see `krnl ops`'}")
    return ops[name]


def dtype_names(dtypes: Collection[DType]) -> str:
    """As ops.yaml would have them, in groups where it can."""
    names, left = [], list(dtypes)
    while left:
        groups = (item for item in _table.GROUPS.items() if item[1][0] is left[0] and set(item[1]) <= set(left))
        name, members = max(groups, key=lambda item: len(item[1]))
        names.append(name)
        left = [dtype for dtype in left if dtype not in members]
    return ", ".join(names)


def call_text(op: Op) -> str:
    """Without the options that all ops of its sort share."""
    shared = ("out", "keepdims", "dtype") if isinstance(op, Fold) else ("out",)
    declared = inspect.signature(BUILTIN[op.name]).parameters.values()
    return f"{op.name}({', '.join(str(x.replace(annotation=x.empty)) for x in declared if x.name not in shared)})"


def listing(word: str) -> str:
    ops = [op for op in _table.builtin_rows().values() if any(word in name for name in (op.name, *op.aliases))]
    if not ops:
        raise ValueError(f"no op has {word!r} in its name; `krnl ops` lists them all")
    return "\n".join(
        f"{call_text(op):32} {f'[{dtype_names(op.dtypes)}]':18} {op.doc}"
        + (f" Also {', '.join(op.aliases)}." if op.aliases else "")
        for op in ops
    )


def glsl(name: str, spelling: str) -> str:
    """The kernel for contiguous inputs, after promotion."""
    op, dtype = find(name), _dtypes.resolve(spelling)
    if isinstance(op, Fold):
        return fold_program(op, dtype, dtype, None).kernel(RowWalk()).source
    loop = op.loop([operand.dtype or dtype for operand in op.inputs])
    return kernel.elementwise(op_kernel_name(op, loop.inputs), op_function(op, loop)).source

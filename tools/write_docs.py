"""Rewrites the files that are made from ops.yaml."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Mapping
from pathlib import Path

import krnl
from krnl import _table
from krnl._dtypes import DType
from krnl._expression import Expression
from krnl._op import Op

from . import pages


def dtype_names(dtypes: Collection[DType]) -> str:
    """As ops.yaml would have them, in groups where it can."""
    names, left = [], list(dtypes)
    while left:
        groups = (item for item in _table.GROUPS.items() if item[1][0] is left[0] and set(item[1]) <= set(left))
        name, members = max(groups, key=lambda item: len(item[1]))
        names.append(name)
        left = [dtype for dtype in left if dtype not in members]
    return ", ".join(names)


def bound(ulp: Mapping[DType, Expression]) -> str:
    by_text: dict[str, list[DType]] = {}
    for dtype, expression in ulp.items():
        by_text.setdefault(expression.text, []).append(dtype)
    if len(by_text) == 1:
        return next(iter(by_text))
    return "; ".join(f"{dtype_names(dtypes)}: {text}" for text, dtypes in by_text.items())


def _call(name: str) -> str:
    declared = inspect.signature(getattr(krnl, name)).parameters.values()
    shown = (str(x.replace(annotation=x.empty)) for x in declared if x.name != "out")
    return f"`{name}({', '.join(shown)})`"


def _row(op: Op) -> list[str]:
    aliases = f" Also {', '.join(f'`{alias}`' for alias in op.aliases)}." if op.aliases else ""
    units = f" (of the largest of the result, {', '.join(f'`{x.text}`' for x in op.ulp_of)})" if op.ulp_of else ""
    number = "" if op.number is None else str(op.number)
    return [_call(op.name), op.doc + aliases, dtype_names(op.dtypes), bound(op.ulp) + units, number]


def files() -> dict[Path, str]:
    """What each file should hold."""
    page = pages.ROOT / "docs" / "ops.md"
    ops = pages.table(["Function", "Result", "Dtypes", "Bound, ULP", "Kind"], map(_row, _table.builtin().values()))
    return {page: pages.with_part(page, "ops", ops)}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")

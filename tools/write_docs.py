"""Rewrites the files that are made from ops.yaml and from the public functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from krnl import _table
from krnl._base.dtypes import DType
from krnl._cli.catalog import Entry, call_text, dtype_names, function_entries
from krnl._table.expression import Expression
from krnl._table.op import Op, Reduction

from . import pages, write_stub


def bound(ulp: Mapping[DType, Expression]) -> str:
    by_text: dict[str, list[DType]] = {}
    for dtype, expression in ulp.items():
        by_text.setdefault(expression.text, []).append(dtype)
    if len(by_text) == 1:
        return next(iter(by_text))
    return "; ".join(f"{dtype_names(dtypes)}: {text}" for text, dtypes in by_text.items())


def _also(aliases: Sequence[str]) -> str:
    return f" Also {', '.join(f'`{alias}`' for alias in aliases)}." if aliases else ""


def _function_row(entry: Entry) -> list[str]:
    return [f"`{entry.call}`", entry.summary + _also(entry.names[1:])]


def _described(op: Op) -> list[str]:
    return [f"`{call_text(op)}`", op.doc + _also(op.aliases), dtype_names(op.dtypes)]


def bounds(op: Op) -> str:
    """An op's error bounds in every dtype, with their unit where that is unusual."""
    units = f" (of the largest of the result, {', '.join(f'`{x.text}`' for x in op.ulp_of)})" if op.ulp_of else ""
    of_complex = "" if op.complex_ulp is None else f"; complex: {op.complex_ulp:g}"
    return bound(op.ulp) + units + of_complex


def _row(op: Op) -> list[str]:
    return [*_described(op), bounds(op), "" if op.number is None else str(op.number)]


def _reduction_row(row: Reduction) -> list[str]:
    return [*_described(row), "empty" if row.is_scan else "raises" if row.empty is None else f"{row.empty:g}"]


def files() -> dict[Path, str]:
    """What each file should hold."""
    page = pages.ROOT / "docs" / "ops.md"
    ops = pages.table(["Function", "Result", "Dtypes", "Bound, ULP", "Kind"], map(_row, _table.builtin().values()))
    reductions = pages.table(
        ["Function", "Result", "Dtypes", "Of no elements"], map(_reduction_row, _table.builtin_reductions().values())
    )
    index = pages.ROOT / "docs" / "functions.md"
    functions = pages.table(["Function", "What it does"], map(_function_row, function_entries()))
    return {
        index: pages.with_parts(index, {"functions": functions}),
        page: pages.with_parts(page, {"ops": ops, "reductions": reductions}),
        pages.ROOT / "krnl" / "__init__.pyi": write_stub.text(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")

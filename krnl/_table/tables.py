"""krnl's own table, and loading a user's."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from pathlib import Path

from .._base import resources
from . import shaders
from .expression import Call
from .fields import MAX_BYTES, FieldReader
from .op import Op, PrimitiveRow, Reduction
from .reader import TableReader, by_any_name


@functools.cache
def _builtin_table() -> tuple[dict[str, Op], dict[str, PrimitiveRow]]:
    reader = TableReader(str(resources.OPS_TABLE), {}, shaders.library().routines.keys())
    return reader.table(read(resources.OPS_TABLE), is_builtin=True), reader.primitives


def builtin_rows() -> dict[str, Op]:
    """The elementwise ops, reductions and scans."""
    return _builtin_table()[0]


def builtin_primitives() -> dict[str, PrimitiveRow]:
    return _builtin_table()[1]


@functools.cache
def builtin() -> dict[str, Op]:
    """The elementwise ops."""
    return {name: op for name, op in builtin_rows().items() if not isinstance(op, Reduction)}


@functools.cache
def builtin_reductions() -> dict[str, Reduction]:
    return {name: op for name, op in builtin_rows().items() if isinstance(op, Reduction)}


def load(path: Path, callable_ops: Iterable[Op] = ()) -> dict[str, Op]:
    """The ops of a table by name. Its expressions may call each other, and `callable_ops`."""
    data = read(path)
    return parse(str(path), data, callable_ops, read_glsl(path, data))


def read(path: Path) -> bytes:
    """Read enough of a file for `parse` to see whether it is too long."""
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def read_glsl(path: Path, data: bytes) -> bytes | None:
    """Read the file of routines that a table's contents name, if they name one."""
    reader = FieldReader(str(path))
    if (node := reader.mapping(reader.root(data)).get("shaders")) is None:
        return None
    name = reader.text(node)
    try:
        return read(path.parent / name)
    except (OSError, ValueError) as error:
        reader.fail(node.line, f"`shaders` must name a GLSL file beside the table: {error}")


def parse(file: str, data: bytes, callable_ops: Iterable[Op] = (), glsl: bytes | None = None) -> dict[str, Op]:
    """Return the ops of a table's contents by name, as `load` does. The file's name is for errors.

    `glsl` is what `read_glsl` gave.
    """
    visible = by_any_name(callable_ops)
    # A user's table may call only the routines that krnl's own does: the others are free to change.
    calls = (term for op in visible.values() for code in op.expressions.values() for term in code.terms())
    routines = {term.name for term in calls if isinstance(term, Call) and term.is_routine}
    return TableReader(file, visible, routines or shaders.library().routines.keys()).table(data, glsl)

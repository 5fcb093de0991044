"""Reading and checking ops.yaml and shaders/."""

from .reader import (
    GROUPS,
    MAX_ARGUMENTS,
    MAX_BYTES,
    TableError,
    builtin,
    builtin_primitives,
    builtin_reductions,
    builtin_rows,
    by_any_name,
    load,
    parse,
    read,
    read_glsl,
    row_constants,
)

__all__ = [
    "GROUPS",
    "MAX_ARGUMENTS",
    "MAX_BYTES",
    "TableError",
    "builtin",
    "builtin_primitives",
    "builtin_reductions",
    "builtin_rows",
    "by_any_name",
    "load",
    "parse",
    "read",
    "read_glsl",
    "row_constants",
]

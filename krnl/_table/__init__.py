"""Reading and checking ops.yaml and shaders/."""

from .fields import GROUPS, MAX_BYTES, TableError
from .reader import MAX_ARGUMENTS, by_any_name, row_constants
from .tables import builtin, builtin_primitives, builtin_reductions, builtin_rows, load, parse, read, read_glsl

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

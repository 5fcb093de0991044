"""The standard's linear algebra extension. It has NumPy's `lstsq`, `norm` and `LinAlgError` too."""

from ..linalg import (
    LinAlgError,
    cross,
    diagonal,
    outer,
    trace,
)
from ._manipulation import matrix_transpose
from ._products import matmul, tensordot, vecdot

__all__ = [
    "LinAlgError",
    "cross",
    "diagonal",
    "matmul",
    "matrix_transpose",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]

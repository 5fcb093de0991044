"""The standard's linear algebra extension. It has NumPy's `lstsq`, `norm` and `LinAlgError` too."""

from ..linalg import (
    LinAlgError,
    cholesky,
    cross,
    det,
    diagonal,
    inv,
    lstsq,
    matrix_norm,
    matrix_power,
    norm,
    outer,
    slogdet,
    solve,
    svdvals,
    trace,
    vector_norm,
)
from ._factorizations import eig, eigh, eigvals, eigvalsh, matrix_rank, pinv, qr, svd
from ._manipulation import matrix_transpose
from ._products import matmul, tensordot, vecdot

__all__ = [
    "LinAlgError",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

"""The functions of `numpy.linalg`, each as krnl's of that name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._functions import axes, products
from ..._functions.linalg import eigen, norms, qr, rank, solving, svd, vectors

_NAMES = {
    axes: "matrix_transpose",
    eigen: "eig eigh eigvals eigvalsh",
    norms: "matrix_norm norm vector_norm",
    qr: "qr",
    rank: "lstsq matrix_rank pinv",
    svd: "svd svdvals",
    solving: "cholesky det inv matrix_power slogdet solve",
    products: "matmul vecdot",
    vectors: "cross diagonal outer tensordot trace",
}
IMPLEMENTED: dict[Callable[..., Any], Callable[..., Any]] = {
    getattr(np.linalg, name): getattr(module, name) for module, names in _NAMES.items() for name in names.split()
}

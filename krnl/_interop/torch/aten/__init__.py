"""The table from ATen to krnl. Each file adds the entries of one family of ops; `table` says what an entry is."""

from . import (  # noqa: F401
    activations,
    convolution,
    creation,
    elementwise,
    indexing,
    linalg,
    losses,
    norms,
    pooling,
    products,
    random,
    reductions,
    resampling,
    shapes,
    sorting,
)
from .table import TABLE

__all__ = ["TABLE"]

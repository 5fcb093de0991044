"""Sparse matrices in CSR form."""

from ._sparse.matrix import Matrix, asarray

__all__ = ["Matrix", "asarray"]

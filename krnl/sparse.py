"""Sparse matrices in CSR form."""

from ._functions.sparse.matrix import Matrix, asarray

__all__ = ["Matrix", "asarray"]

"""Sparse matrices in CSR form."""

from . import _api  # noqa: F401  It gives Array, and the methods that Matrix shares, their public paths.
from ._functions.sparse.matrix import Matrix, asarray
from ._pickling import publish as _publish

__all__ = ["Matrix", "asarray"]

_publish(__name__, globals())

"""Linear algebra on the device, with the names and arguments of `numpy.linalg`."""

from numpy.linalg import LinAlgError

from ._api import matmul, matrix_transpose, vecdot
from ._functions.linalg.vectors import cross, diagonal, outer, tensordot, trace
from ._pickling import publish as _publish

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

# The classes of results, which users meet but NumPy does not list either.
_RESULTS: list[type] = []

_publish(__name__, globals(), {kind.__name__: kind for kind in _RESULTS})

"""Linear algebra on the device, with the names and arguments of `numpy.linalg`."""

from numpy.linalg import LinAlgError

from . import _api  # noqa: F401  It fills the registry, and names `matmul` and its kin first.
from ._functions.axes import matrix_transpose
from ._functions.linalg.eigen import EighResult as _EighResult
from ._functions.linalg.eigen import EigResult as _EigResult
from ._functions.linalg.eigen import eig, eigh, eigvals, eigvalsh
from ._functions.linalg.norms import matrix_norm, norm, vector_norm
from ._functions.linalg.qr import QRResult as _QRResult
from ._functions.linalg.qr import qr
from ._functions.linalg.rank import lstsq, matrix_rank, pinv
from ._functions.linalg.solving import SlogdetResult as _SlogdetResult
from ._functions.linalg.solving import cholesky, det, inv, matrix_power, slogdet, solve
from ._functions.linalg.svd import SVDResult as _SVDResult
from ._functions.linalg.svd import svd, svdvals
from ._functions.linalg.vectors import cross, diagonal, outer, tensordot, trace
from ._functions.products import matmul, vecdot
from ._pickling import publish as _publish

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

# The classes of results, which users meet but NumPy does not list either.
_RESULTS: list[type] = [
    _EigResult,
    _EighResult,
    _QRResult,
    _SlogdetResult,
    _SVDResult,
]

_publish(__name__, globals(), {kind.__name__: kind for kind in _RESULTS})

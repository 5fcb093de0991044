"""The QR factorization."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

from ..._core.array import Array
from ..._primitives.qr import binade, factored
from ..creation import zeros
from .matrices import flattened, identities, matrices, restacked


class QRResult(NamedTuple):
    """The factors of `Q @ R`."""

    Q: Array
    R: Array


@overload
def qr(a: Any, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: Any, mode: Literal["r"]) -> Array: ...
def qr(a: Any, mode: Literal["reduced", "complete", "r"] = "reduced") -> QRResult | Array:
    """Factor each matrix into Q, whose columns are orthonormal, and an upper triangular R with a real diagonal.

    Args:
        a: A matrix of m × n, or a stack of them.
        mode: With "reduced", Q has min(m, n) columns, and with "complete" it has m. "r" gives the reduced R alone.

    Example:
        >>> krnl.linalg.qr([[3.0], [4.0]]).R.tolist()
        [[-5.0]]
    """
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"qr: mode is 'reduced', 'complete' or 'r', not {mode!r}")
    x = matrices("qr", a)
    if x.size == 0:
        rows, columns = x.shape[-2:]
        inner = rows if mode == "complete" else min(rows, columns)
        r = zeros((*x.shape[:-2], inner, columns), x.dtype, x.device)
        return r if mode == "r" else QRResult(identities(x, rows, inner), r)
    # Scaling a column by a power of two changes no digit of either factor, and keeps its squares in range.
    scales = binade(stack := flattened(x), 1)
    r, *q = factored(stack * (1 / scales), mode)
    r = restacked(r * scales, x)
    return QRResult(restacked(q[0], x), r) if q else r

"""A check of complex numbers against NumPy. It returns its failures."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ... import _api, _table  # noqa: F401  The first gives the operators their functions.
from ..._base.dtypes import C64, C128, DType
from ..._core.convert import asarray
from ..._functions.table_ops import BUILTIN

# On small whole parts these are exact, in any order.
_EXACT: dict[str, Callable[[Any], Any]] = {
    "arithmetic": lambda z: z * z[::-1].conj() - z,
    "parts": lambda z: z.real - z.imag,
    "sum": lambda z: z.sum(1),
    "cumsum": lambda z: z.cumsum(1),
    "indexing": lambda z: z[[3, 0, 3]],
    "matmul": lambda z: z @ z.T,
}
# The other functions are built of the same routines.
_INEXACT = {C64: ("abs", "divide", "exp", "log", "sqrt", "tanh", "asin"), C128: ("abs", "divide", "sqrt")}
_NUMPY_ULP = 4  # Its own error, where it has no wider dtype.


def check() -> Iterator[str]:
    random = np.random.default_rng(0)
    for dtype in (C64, C128):
        whole = (random.integers(-9, 10, (5, 700, 2)) @ [1, 1j]).astype(dtype.numpy)
        for name, function in _EXACT.items():
            got, wanted = function(asarray(whole)).numpy(), function(whole)
            if wrong := np.count_nonzero(got != wanted):
                yield f"{name} in {dtype.numpy}: {wrong} of {got.size} are wrong"
        for name in _INEXACT[dtype]:
            yield from _within_bound(name, dtype, (random.normal(0, 2, (2, 500, 2)) @ [1, 1j]).astype(dtype.numpy))


def _within_bound(name: str, dtype: DType, values: Any) -> Iterator[str]:
    op = _table.builtin()[name]
    operands = values[: len(op.inputs)]
    got, wanted = BUILTIN[name](*operands).numpy(), getattr(np, name)(*operands.astype(np.complex128))
    unit = np.spacing(abs(wanted).astype(dtype.real_dtype.numpy))
    errors = np.maximum(abs(got.real - wanted.real), abs(got.imag - wanted.imag)) / unit
    assert op.complex_ulp is not None
    if not errors[at := errors.argmax()] <= op.complex_ulp + _NUMPY_ULP * (dtype is C128):
        inputs = ", ".join(str(x[at]) for x in operands)
        yield f"{name} in {dtype.numpy}: {errors[at]:.2f} ULP at {inputs}: got {got[at]}, wanted {wanted[at]}"

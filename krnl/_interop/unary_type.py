"""UnaryType: the unary operations of Apache SystemDS's code generator."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

from .._core.array import Array, ArrayBase
from .._core.convert import asarray, device_of, out_view
from .._functions.indexing import Mode, take_from
from .._functions.table_ops import BUILTIN


class UnaryType(enum.IntEnum):
    """SystemDS's `CNodeUnary.UnaryType`, in the order of its declaration. `krnl.unary` runs each.

    Example:
        >>> krnl.unary(krnl.UnaryType.POW2, [2.0, 3.0]).tolist()
        [4.0, 9.0]
    """

    LOOKUP_R, LOOKUP_C, LOOKUP_RC, LOOKUP0 = range(4)
    ROW_SUMS, ROW_SUMSQS, ROW_COUNTNNZS, ROW_MEANS, ROW_MINS, ROW_MAXS = range(4, 10)
    VECT_EXP, VECT_POW2, VECT_MULT2, VECT_SQRT, VECT_LOG = range(10, 15)
    VECT_ABS, VECT_ROUND, VECT_CEIL, VECT_FLOOR, VECT_SIGN = range(15, 20)
    VECT_SIN, VECT_COS, VECT_TAN, VECT_ASIN, VECT_ACOS, VECT_ATAN, VECT_SINH, VECT_COSH, VECT_TANH = range(20, 29)
    VECT_CUMSUM, VECT_CUMMIN, VECT_CUMMAX, VECT_SPROP, VECT_SIGMOID = range(29, 34)
    EXP, POW2, MULT2, SQRT, LOG, LOG_NZ, ABS, ROUND, CEIL, FLOOR, SIGN = range(34, 45)
    SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, SPROP, SIGMOID = range(45, 56)

    @classmethod
    def values(cls) -> list[UnaryType]:
        """All members, in order."""
        return list(cls)

    @classmethod
    def contains(cls, name: str) -> bool:
        """Whether a member has exactly this name."""
        return name in cls.__members__

    @classmethod
    def value_of(cls, name: str) -> UnaryType:
        """The member of this name."""
        if not isinstance(name, str):
            raise TypeError(f"a UnaryType's name is a string, not {name!r}")
        if not cls.contains(name):
            raise ValueError(f"there is no UnaryType {name!r}; names are in upper case, as in 'ROW_SUMS'")
        return cls[name]

    def is_vector_scalar_primitive(self) -> bool:
        """Whether it is one of the `VECT_` types."""
        return self.name.startswith("VECT_")

    def is_scalar_lookup(self) -> bool:
        """Whether it is one of the `LOOKUP` types."""
        return self.name.startswith("LOOKUP")

    def is_sparse_safe_scalar(self) -> bool:
        """Whether SystemDS lists this type as sparse-safe. krnl keeps a matrix sparse under every op with f(0) = 0."""
        return self.name in ("POW2", "MULT2", "ABS", "ROUND", "CEIL", "FLOOR", "SIGN", "SIN", "TAN", "SPROP")

    def is_not_supported_by_spoof_cuda(self) -> bool:
        """Whether SystemDS's CUDA backend lacks it. krnl runs these too."""
        return self.name in ("VECT_CUMSUM", "VECT_CUMMIN", "VECT_CUMMAX", "VECT_SPROP", "VECT_SIGMOID")

    def get_vector_primitive_name(self) -> str:
        """The second word of the name, capitalized: "Pow2" for VECT_POW2."""
        if "_" not in self.name:
            raise ValueError(f"{self.name} is no vector primitive; its name has no second word")
        return self.name.split("_")[1].capitalize()

    def get_vector_add_primitive(self) -> Callable[[Any, Array], Array]:
        """Return a VECT_ type's function of (x, out), which does `out += f(x)` and returns `out`."""
        if not self.is_vector_scalar_primitive():
            raise ValueError(f"only the VECT_ types have an add primitive, and {self.name} is none")

        def add_to(x: Any, out: Array) -> Array:
            out_view(out, device_of([x, out]))
            return BUILTIN["add"](out, run(self, x), out=out)

        return add_to


_ALONG_ROWS = {
    "ROW_SUMS": "sum",
    "ROW_SUMSQS": "sum_squares",
    "ROW_COUNTNNZS": "count_nonzero",
    "ROW_MEANS": "mean",
    "ROW_MINS": "min",
    "ROW_MAXS": "max",
    "VECT_CUMSUM": "cumsum",
    "VECT_CUMMIN": "cummin",
    "VECT_CUMMAX": "cummax",
}


def run(kind: UnaryType, x: Any, *arguments: Any, **keywords: Any) -> Array:
    if kind.is_scalar_lookup():
        return _look_up(kind, x, *arguments, **keywords)
    if kind.name in _ALONG_ROWS:
        return BUILTIN[_ALONG_ROWS[kind.name]](x, -1, *arguments, **keywords)
    name = kind.name.removeprefix("VECT_").lower()
    return BUILTIN["round_half_up" if name == "round" else name](x, *arguments, **keywords)


def _look_up(
    kind: UnaryType, x: Any, row: Any = None, col: Any = None, *, mode: Mode = "raise", out: Array | None = None
) -> Array:
    """x[row, 0], x[0, col], x[row, col] or x[0, 0]. A vector serves as the one column or row."""
    x = x if isinstance(x, ArrayBase) else asarray(x, device=device_of([row, col, out]))
    letters = kind.name.removeprefix("LOOKUP")
    needed = {"row": "R" in letters, "col": "C" in letters}
    key = [given if is_needed else 0 for given, is_needed in zip((row, col), needed.values(), strict=True)]
    if any(item is None for item in key):
        raise TypeError(f"{kind.name} needs {' and '.join(f'{name}=' for name in needed if needed[name])}")
    if x.ndim != 2 and (x.ndim != 1 or kind is UnaryType.LOOKUP_RC):
        raise ValueError(
            f"{kind.name} takes a matrix{' or a vector' * (kind is not UnaryType.LOOKUP_RC)}, not the shape {x.shape}"
        )
    return take_from(x, key if x.ndim == 2 else [key[needed["col"]]], mode, out)

"""Op: one row of a table, with the rules that pick its dtype and check its arguments."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from . import _dtypes
from ._dtypes import DType
from ._expression import Expression


@dataclass(frozen=True)
class Parameter:
    name: str
    default: float | None = None
    required: bool = False
    dtype: DType | None = None  # None means the op's compute type.

    @property
    def default_number(self) -> float:
        """The default as a kernel sees it: None arrives as NaN, for which no comparison holds."""
        return math.nan if self.default is None else self.default


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    origin: str  # "file:line", for errors.
    doc: str
    number: int | None
    aliases: tuple[str, ...]
    inputs: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    expressions: Mapping[DType, Expression]  # Its keys are the op's dtypes, in promotion order.
    refuses: tuple[DType, ...]
    requires: Expression | None
    ulp: Mapping[DType, Expression]
    ulp_of: tuple[Expression, ...]
    sample: tuple[float, float]
    table: Mapping[str, Op]  # The ops that its expressions may call, by name or alias.

    @property
    def dtypes(self) -> tuple[DType, ...]:
        return tuple(self.expressions)

    @cached_property
    def signature(self) -> inspect.Signature:
        """Of the inputs and parameters."""
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        defaults = dict.fromkeys(self.inputs, empty) | {
            parameter.name: empty if parameter.required else parameter.default for parameter in self.parameters
        }
        return inspect.Signature([inspect.Parameter(name, kind, default=d) for name, d in defaults.items()])

    def loop(self, dtype: DType) -> DType:
        """The dtype in which the op runs on operands of `dtype`: as in NumPy, the first that holds them."""
        if dtype not in self.refuses:
            for candidate in self.expressions:
                if _dtypes.promote(dtype, candidate) is candidate:
                    return candidate
        supported = ", ".join(candidate.name for candidate in self.expressions)
        raise TypeError(f"{self.name} does not take {dtype.numpy}; cast the input to one of {supported}")

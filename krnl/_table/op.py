"""Op: one row of a table, with the rules that pick its dtype and check its arguments."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .._base.dtypes import BOOL, I64, U64, DType, check_real, common_dtype, promote
from .expression import Expression, evaluate_on_host


@dataclass(frozen=True)
class Argument:
    """An input or a parameter."""

    name: str
    default: float | None = None
    required: bool = False
    dtype: DType | None = None  # None means the op's own.

    def held(self, value: float | None, dtype: DType) -> float:
        """The number that a kernel gets, as `dtype`, for a scalar that is given or for None."""
        if value is None:
            # NaN is what an optional argument is then: no comparison with it holds.
            value = self.default if self.default is not None else math.nan if dtype.is_inexact else 0
        if dtype.is_inexact or self.default is None:
            return value
        # A default beyond an integer type's range means that end of it, as does anything on the way there.
        if self.default <= value < dtype.min:
            return dtype.min
        return dtype.max if self.default >= value > dtype.max else value


class Example(NamedTuple):
    """A call and its result, as text for a docstring."""

    arguments: str
    result: str
    is_rounded: bool


class Loop(NamedTuple):
    """The dtypes in which an op runs."""

    dtype: DType
    inputs: tuple[DType, ...]


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    origin: str  # "file:line", for errors.
    doc: str
    example: Example | None
    number: int | None
    aliases: tuple[str, ...]
    inputs: tuple[Argument, ...]
    parameters: tuple[Argument, ...]
    expressions: Mapping[DType, Expression]  # Its keys are the op's dtypes, in promotion order.
    derivatives: Mapping[str, Expression]  # By input.
    promotes: Mapping[DType, DType | None]
    compares: bool
    requires: Mapping[DType, Expression]
    ulp: Mapping[DType, Expression]
    ulp_of: tuple[Expression, ...]
    complex_ulp: float | None
    sample: tuple[float, float]
    table: Mapping[str, Op]  # The ops that its expressions may call, by name or alias.

    @property
    def dtypes(self) -> tuple[DType, ...]:
        return tuple(self.expressions)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(operand.name for operand in self.inputs)

    @cached_property
    def signature(self) -> inspect.Signature:
        """The signature of the inputs and parameters."""
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        defaults = {x.name: empty if x.required else None for x in self.inputs}
        defaults |= {x.name: empty if x.required else x.default for x in self.parameters}  # type: ignore[misc]
        return inspect.Signature([inspect.Parameter(name, kind, default=d) for name, d in defaults.items()])

    def loops(self) -> list[Loop]:
        mixed = [Loop(U64, (I64, U64)), Loop(U64, (U64, I64))] if self.compares else []
        return [self.loop_in(dtype) for dtype in self.expressions] + mixed

    def loop_in(self, dtype: DType) -> Loop:
        return Loop(dtype, tuple(operand.dtype or dtype for operand in self.inputs))

    def loop(self, operands: Sequence[DType | float | None]) -> Loop:
        """Choose the first of the op's dtypes that holds every operand, as NumPy does. None is an input left out."""
        promoted = []
        for operand, given in zip(self.inputs, operands, strict=True):
            if given is not None and operand.dtype is None:
                promoted.append(given)
            elif given is not None and operand.dtype and operand.dtype is not BOOL:
                self._check_fixed(operand.name, operand.dtype, given)
        common = common_dtype(promoted)
        strong = [dtype for dtype in promoted if isinstance(dtype, DType)]
        if self.compares and common.is_float and len(strong) == 2 and all(dtype.is_integer for dtype in strong):
            return Loop(U64, tuple(U64 if dtype is U64 else I64 for dtype in strong))  # f64 would round them.

        # Each operand counts by itself: f16 holds an i8 and a u8, though not the i16 that they promote to.
        needed = strong if strong and common_dtype(strong) is common else [common]
        if common in self.promotes:
            needed = [target] if (target := self.promotes[common]) else []
        for candidate in self.expressions if needed else ():
            if all(promote(dtype, candidate) is candidate for dtype in needed):
                return self.loop_in(candidate)
        check_real(self.name, common)
        supported = ", ".join(candidate.name for candidate in self.expressions)
        raise TypeError(f"{self.name} does not take {common.numpy}; cast to one of {supported}")

    def check(self, dtype: DType, numbers: Mapping[str, float]) -> None:
        """Raise if the arguments that are known on the host break the row's `requires`."""
        condition = self.requires.get(dtype)
        if condition and condition.names <= numbers.keys() and not evaluate_on_host(condition, numbers):
            given = ", ".join(f"{name}={numbers[name]}" for name in sorted(condition.names))
            raise ValueError(f"{self.name} in {dtype.numpy} requires {condition.text}, but got {given}")

    def _check_fixed(self, name: str, dtype: DType, given: DType | float) -> None:
        if common_dtype([dtype, given]) is not dtype:
            shown = given.numpy if isinstance(given, DType) else type(given).__name__
            raise TypeError(f"{self.name}: {name} must fit {dtype.numpy}, and {shown} does not; cast it")


@dataclass(frozen=True, eq=False)
class Reduction(Op):
    """A reduction or a scan. Its `expressions` are the row's `finish`."""

    is_scan: bool
    state: tuple[str, ...]
    identity: Mapping[DType, Expression]
    map: Mapping[DType, Expression]
    combine: Mapping[DType, Expression]
    empty: float | None

    @cached_property
    def uses_index(self) -> bool:
        return any("index" in expression.names for expression in self.map.values())


@dataclass(frozen=True)
class PrimitiveRow:
    """What makes a primitive public. Its definition is the file of its name in krnl/_primitives."""

    name: str
    doc: str
    dtypes: tuple[DType, ...]
    inputs: tuple[str, ...]
    params: Mapping[str, float | None]  # With their defaults.
    is_method: bool
    numpy: tuple[str, ...]  # The names under which NumPy and the array API have it.
    array_api: tuple[str, ...]

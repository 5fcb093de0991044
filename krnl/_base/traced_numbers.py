"""The scalar arguments of a fused function, which stay variables while it is traced."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

import numpy as np

_SAME_FOR_ALL_VALUES = ("dtype", "itemsize", "nbytes", "ndim", "scalar_type", "shape", "size")


def _arithmetic(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: TracedNumber, *others: Any) -> Any:
        if others and isinstance(others[0], np.ndarray) and others[0].ndim:
            others = (self.formulas.upload(others[0]),)
            return function(*others, self) if is_reflected else function(self, *others)
        if not all(isinstance(other, TracedNumber | int | float | complex | np.generic) for other in others):
            return NotImplemented
        return self.formulas.number(function, (*others, self) if is_reflected else (self, *others))

    return method


def _both(function: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _arithmetic(function), _arithmetic(function, is_reflected=True)


class TracedNumber:
    """A scalar argument of a fused function, or Python's arithmetic on such, which the host repeats for each call."""

    __array_ufunc__ = None

    def __init__(self, example: Any, formulas: Formulas, place: int) -> None:
        self.example, self.formulas, self.place = example, formulas, place

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The class of the number itself, so that `isinstance` answers as it does for that."""
        return type(self.example)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self.example, name):
            raise AttributeError(f"{type(self.example).__name__!r} object has no attribute {name!r}")
        return getattr(self.example, name) if name in _SAME_FOR_ALL_VALUES else self._refuse()

    __add__, __radd__ = _both(operator.add)
    __sub__, __rsub__ = _both(operator.sub)
    __mul__, __rmul__ = _both(operator.mul)
    __truediv__, __rtruediv__ = _both(operator.truediv)
    __floordiv__, __rfloordiv__ = _both(operator.floordiv)
    __mod__, __rmod__ = _both(operator.mod)
    __pow__, __rpow__ = _both(operator.pow)
    __and__, __rand__ = _both(operator.and_)
    __or__, __ror__ = _both(operator.or_)
    __xor__, __rxor__ = _both(operator.xor)
    __lshift__, __rlshift__ = _both(operator.lshift)
    __rshift__, __rrshift__ = _both(operator.rshift)
    __lt__, __gt__ = _both(operator.lt)
    __le__, __ge__ = _both(operator.le)
    __eq__, __ne__ = _arithmetic(operator.eq), _arithmetic(operator.ne)
    __neg__, __pos__ = _arithmetic(operator.neg), _arithmetic(operator.pos)
    __abs__, __invert__ = _arithmetic(abs), _arithmetic(operator.invert)
    real, imag = (property(_arithmetic(operator.attrgetter(part))) for part in ("real", "imag"))
    conjugate = _arithmetic(operator.methodcaller("conjugate"))

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError(
            "a traced number has no value that Python can branch on or use; name its argument in static=, "
            "or use krnl's ops, such as krnl.where"
        )

    __bool__ = __int__ = __float__ = __complex__ = __index__ = __round__ = __array__ = _refuse

    def __str__(self) -> str:
        return str(decided(self))

    def __format__(self, specification: str) -> str:
        return format(decided(self), specification)

    def __repr__(self) -> str:
        return "<a traced number; name its argument in static= to have its value>"


class Formulas:
    """How the traced numbers of one function follow from its scalar arguments, which have the first places."""

    def __init__(self, examples: Sequence[Any], upload: Callable[[Any], Any]) -> None:
        self.upload = upload  # Makes an Array of a NumPy array that meets one of them.
        self.arguments = [TracedNumber(example, self, place) for place, example in enumerate(examples)]
        self.decided: dict[int, None] = {}  # The places of those whose values shaped the trace.
        self._steps: list[tuple[Callable[..., Any], Sequence[Any]]] = []
        self._known: dict[Hashable, TracedNumber] = {}

    def number(self, function: Callable[..., Any], operands: Sequence[Any]) -> TracedNumber:
        key = (function, *map(identity_of, operands))
        if key not in self._known:
            example = function(*map(example_of, operands))
            self._known[key] = TracedNumber(example, self, len(self.arguments) + len(self._steps))
            self._steps.append((function, operands))
        return self._known[key]

    def evaluate(self, arguments: Sequence[Any]) -> list[Any]:
        """Compute all the numbers of one call, by place."""
        numbers = list(arguments)
        for function, operands in self._steps:
            numbers.append(function(*[value_of(x, numbers) for x in operands]))
        return numbers

    def guard(self, numbers: Sequence[Any]) -> Hashable:
        """Equal for two calls only if one trace serves both. A type can depend on a value, as that of 2**k does."""
        return *map(type, numbers), *[identity_of(numbers[place]) for place in self.decided]


def decided(number: Any) -> Any:
    """The value of a number. If it is traced, a call in which it has another value is traced again."""
    if type(number) is TracedNumber:
        number.formulas.decided[number.place] = None
    return example_of(number)


def is_among(data: Any) -> bool:
    """Whether nested lists hold a traced number."""
    return isinstance(data, list | tuple) and any(type(item) is TracedNumber or is_among(item) for item in data)


def value_of(number: Any, given: Sequence[Any]) -> Any:
    """The value of a number in the call for which `Formulas.evaluate` has `given` these."""
    return given[number.place] if isinstance(number, TracedNumber) else number


def example_of(number: Any) -> Any:
    """The value of a number in the call that is being traced."""
    return number.example if isinstance(number, TracedNumber) else number


def identity_of(number: Any) -> Hashable:
    """A key that is equal for two numbers only if they are the same in every call."""
    if isinstance(number, TracedNumber):
        return number.place
    if type(number) is int or number is None:
        return (number,)
    number = number[()] if isinstance(number, np.ndarray) else number  # An array's repr drops digits.
    is_nan = isinstance(number, float | np.floating) and number != number
    return type(number).__name__, repr(number), is_nan and bool(np.signbit(number))

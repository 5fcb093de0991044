"""The hook by which krnl/_fusion records calls instead of running them, and the numbers that it passes through them."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np

# A krnl._fusion.trace.Trace. Its methods stand in for the functions of krnl/_ops that have their names.
active: ContextVar[Any] = ContextVar("krnl_trace", default=None)


@contextlib.contextmanager
def recording(trace: Any) -> Iterator[None]:
    """With None, calls run as usual."""
    token = active.set(trace)
    try:
        yield
    finally:
        active.reset(token)


def _arithmetic(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: TracedNumber, *others: Any) -> Any:
        if others and isinstance(others[0], np.ndarray) and others[0].ndim and (trace := active.get()):
            others = (trace.array(others[0]),)
            return function(*others, self) if is_reflected else function(self, *others)
        if not all(isinstance(other, TracedNumber | int | float | np.generic) for other in others):
            return NotImplemented
        operands = (*others, self) if is_reflected else (self, *others)
        return TracedNumber(
            function(*(x.example if isinstance(x, TracedNumber) else x for x in operands)),
            lambda given: function(*(value_of(x, given) for x in operands)),
            (function, *map(identity_of, operands)),
        )

    return method


def _both(function: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _arithmetic(function), _arithmetic(function, is_reflected=True)


class TracedNumber:
    """A scalar argument of a fused function, or Python's arithmetic on such, which the host repeats for each call."""

    __array_ufunc__ = None

    def __init__(self, example: Any, evaluate: Callable[[Sequence[Any]], Any], identity: Hashable) -> None:
        self.example, self.evaluate, self.identity = example, evaluate, identity
        if hasattr(example, "dtype"):
            self.dtype = example.dtype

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

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError(
            "a traced number has no value that Python can branch on or use; name its argument in static=, "
            "or use krnl's ops, such as krnl.where"
        )

    __bool__ = __int__ = __float__ = __index__ = __round__ = __array__ = _refuse

    def __repr__(self) -> str:
        return "<a traced number; name its argument in static= to have its value>"


def value_of(number: Any, given: Sequence[Any]) -> Any:
    """In the call that has the `given` scalar arguments."""
    return number.evaluate(given) if isinstance(number, TracedNumber) else number


def example_of(number: Any) -> Any:
    """In the call that is being traced."""
    return number.example if isinstance(number, TracedNumber) else number


def identity_of(number: Any) -> Hashable:
    """Equal for two numbers only if they are the same in every call."""
    if isinstance(number, TracedNumber):
        return number.identity
    is_nan = isinstance(number, float | np.floating) and number != number
    return type(number).__name__, repr(number), is_nan and bool(np.signbit(number))

"""Python's operators, as calls of table ops and of matmul."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _table
from .._base import host
from .._base.traced_numbers import decided, example_of
from .registry import hooks, ops

if TYPE_CHECKING:
    from .array import Array

_Operator = Callable[[Any, Any], "Array"]


def _operator(name: str, reflected: bool = False, in_place: bool = False) -> _Operator:
    op = _table.builtin()[name]

    def method(self: Arithmetic, other: Any) -> Any:
        if not (isinstance(other, _OPERANDS) or host.is_scalar(other)):
            return NotImplemented
        out: Any = self if in_place else None
        if name == "pow" and not reflected and type(example_of(other)) is int and decided(other == 2):
            return ops.square(self, out=out)  # Correctly rounded, as in NumPy.
        return hooks.call(op, (other, self) if reflected else (self, other), (), out)

    def forward(self: Arithmetic, other: Any) -> Any:
        return result if (result := hooks.usual_call(op, self, other)) is not None else method(self, other)

    def backward(self: Arithmetic, other: Any) -> Any:
        return result if (result := hooks.usual_call(op, other, self)) is not None else method(self, other)

    def update(self: Arithmetic, other: Any) -> Any:
        return self if hooks.usual_update(op, self, other) else method(self, other)

    return backward if reflected else method if name == "pow" else update if in_place else forward


def _product(reflected: bool = False, in_place: bool = False) -> _Operator:
    def method(self: Arithmetic, other: Any) -> Any:
        if not (isinstance(other, _OPERANDS) or host.is_scalar(other)):
            return NotImplemented
        return ops.matmul(other, self) if reflected else ops.matmul(self, other, self if in_place else None)

    return method


def _unary(name: str) -> Callable[[Any], Array]:
    return lambda self: getattr(ops, name)(self)


def _operators(name: str) -> tuple[_Operator, _Operator]:
    return _operator(name), _operator(name, reflected=True)


def _in_place(name: str) -> _Operator:
    return _operator(name, in_place=True)


class Arithmetic:
    __slots__ = ()

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("remainder")
    __pow__, __rpow__ = _operators("pow")
    __matmul__, __rmatmul__ = _product(), _product(reflected=True)
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__ = _operators("left_shift")
    __rshift__, __rrshift__ = _operators("right_shift")
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("less", "less_equal", "greater", "greater_equal"))
    __eq__, __ne__ = map(_operator, ("equal", "not_equal"))  # type: ignore[assignment]

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __pos__(self) -> Array:
        return self.copy()  # type: ignore[attr-defined, no-any-return]

    __neg__, __abs__, __invert__ = map(_unary, ("neg", "abs", "bitwise_not"))


class InPlaceArithmetic(Arithmetic):
    __slots__ = ()

    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, ("add", "subtract", "multiply", "divide"))
    __ifloordiv__, __imod__, __ipow__ = map(_in_place, ("floor_divide", "remainder", "pow"))
    __iand__, __ior__, __ixor__ = map(_in_place, ("bitwise_and", "bitwise_or", "bitwise_xor"))
    __ilshift__, __irshift__ = map(_in_place, ("left_shift", "right_shift"))
    __imatmul__ = _product(in_place=True)


_OPERANDS = (Arithmetic, np.ndarray, list, tuple, range)

"""ScalarElem: one typed number on the host."""

from __future__ import annotations

import json
import math
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from . import encoding
from .dtypes import BOOL, F32, U16, DType, DTypeLike, ScalarType, to_dtype, unsigned_dtype
from .traced_numbers import TracedNumber


class ScalarElem:
    """An immutable number of one ScalarType, which casts exactly as the device does.

    Args:
        value: The number. A float type rounds it. An integer type refuses one that it cannot hold: `scalar_cast` wraps
            and saturates.
        scalar_type: Its type. Without one, a NumPy scalar keeps its own, an int is I64 and a float is F64.

    Example:
        >>> int(krnl.ScalarElem(300).scalar_cast("u8"))
        44
    """

    __slots__ = ("_bits", "_dtype")
    _bits: int
    _dtype: DType

    def __init__(self, value: Any, scalar_type: DTypeLike | None = None) -> None:
        number = to_number(value)
        if scalar_type is None:
            scalar_type = value.dtype if hasattr(value, "dtype") else type(number)
        self._dtype = _numeric(scalar_type)
        self._bits = encoding.encode(number, self._dtype)

    @classmethod
    def _from_bits(cls, bits: int, dtype: DType) -> ScalarElem:
        element = cls.__new__(cls)
        element._bits, element._dtype = bits, dtype
        return element

    @classmethod
    def zero(cls, scalar_type: DTypeLike) -> ScalarElem:
        """The 0 of a type."""
        return cls(0, scalar_type)

    @classmethod
    def one(cls, scalar_type: DTypeLike) -> ScalarElem:
        """The 1 of a type."""
        return cls(1, scalar_type)

    @property
    def scalar_type(self) -> ScalarType:
        """The element's type."""
        return ScalarType(self._dtype.name)  # type: ignore[arg-type]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype."""
        return self._dtype.numpy

    @property
    def value(self) -> int | float:
        """The exact value as a Python number."""
        return encoding.decode(self._bits, self._dtype)  # type: ignore[no-any-return]

    def scalar_cast(self, scalar_type: DTypeLike) -> ScalarElem:
        """Cast to another type, by the rules of `krnl.cast`."""
        dtype = _numeric(scalar_type)
        return self._from_bits(encoding.cast(self.value, dtype), dtype)

    def cast(self, scalar_type: DTypeLike) -> Any:
        """Cast as `scalar_cast` does, and return a NumPy scalar."""
        return self.scalar_cast(scalar_type).try_into(scalar_type)

    def try_into(self, scalar_type: DTypeLike) -> Any:
        """The NumPy scalar, if the element has exactly this type. Otherwise raises TypeError."""
        wanted = _numeric(scalar_type)
        if wanted is not self._dtype:
            raise TypeError(f"{self!r} is not of type {wanted}; use cast() to convert it")
        return np.frombuffer(self.as_bytes(), self.dtype)[0]

    def to_scalar_bits(self) -> ScalarElem:
        """Return the same bits as the unsigned type of equal width."""
        return self._from_bits(self._bits, unsigned_dtype(self._dtype))

    def as_bytes(self) -> bytes:
        """The bytes, in the host's order."""
        return self._bits.to_bytes(self._dtype.size, sys.byteorder)

    def to_json(self) -> str:
        """`{"F32":1.5}`, as the Rust crate krnl writes it. F16 and BF16 hold their raw bits."""
        if self._dtype.is_half:
            number = str(self._bits)
        elif math.isfinite(self.value):
            number = self._shortest()
        else:
            raise ValueError(f"JSON has no number for {self!r}; store to_scalar_bits() instead")
        return f'{{"{self.scalar_type}":{number}}}'

    @classmethod
    def from_json(cls, text: str | bytes) -> ScalarElem:
        """Read what `to_json` writes. Anything else raises ValueError."""
        match json.loads(text, parse_float=Decimal, object_pairs_hook=tuple):
            case tuple([(name, int() | Decimal() as number)]) if not isinstance(number, bool):
                dtype = _numeric(ScalarType(name))
            case _:
                raise ValueError('expected one type and its number, such as {"F32":1.5}')
        if dtype.is_float and not dtype.is_half:
            return cls._from_decimal(Decimal(number), dtype)
        if not isinstance(number, int):
            what = "its raw bits" if dtype.is_half else "an integer"
            raise ValueError(f"{name} is stored as {what}, not as {number}")
        return cls._from_bits(encoding.encode(number, U16 if dtype.is_half else dtype), dtype)

    @classmethod
    def _from_decimal(cls, number: Decimal, dtype: DType) -> ScalarElem:
        # Going through a double would round twice, but it screens out huge exponents cheaply.
        double = float(number)
        exact = Fraction(number) if double != 0 and math.isfinite(double) else double
        element = cls._from_bits(encoding.cast(exact, dtype), dtype)
        if math.isinf(element.value):
            raise ValueError(f"{number} is outside the range of {dtype.numpy}")
        return element

    def _shortest(self) -> str:
        if self._dtype is F32:
            return repr(float(np.format_float_scientific(np.float32(self.value))))
        return repr(self.value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ScalarElem):
            return NotImplemented
        return self._dtype is other._dtype and self.value == other.value

    def __hash__(self) -> int:
        return hash((self._dtype.name, self._bits if self.value else 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return ScalarElem, (self.value, self._dtype.name)

    def __repr__(self) -> str:
        return f"ScalarElem({self._shortest()}, ScalarType.{self.scalar_type})"

    def __bytes__(self) -> bytes:
        return self.as_bytes()

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self.cast(self.dtype if dtype is None else dtype))


def to_number(value: object) -> int | float:
    """The exact Python number in any real scalar that a user may pass."""
    if type(value) is TracedNumber and not is_complex(value):
        return value  # type: ignore[return-value]
    if isinstance(value, ScalarElem):
        return value.value
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 and value.dtype.kind != "c":
        kind = to_dtype(value.dtype)
        return float(value.item()) if kind.is_float else int(value.item())
    if isinstance(value, float):
        return value
    if isinstance(value, int):
        return int(value)
    raise TypeError(f"expected a real number, not {value.__class__.__name__}")


def to_any_number(value: Any) -> Any:
    """Return the Python number in a scalar as `to_number` does, but that of a complex one too."""
    if type(value) in (float, int) or not is_complex(value):
        return to_number(value)
    return value if type(value) is TracedNumber else complex(value)


def is_complex(scalar: Any) -> bool:
    """Whether a scalar is complex, be it Python's, NumPy's or a traced one."""
    if isinstance(scalar, np.generic | np.ndarray):
        return scalar.ndim == 0 and to_dtype(scalar.dtype).is_complex
    return isinstance(scalar, complex)


def _numeric(spelling: DTypeLike) -> DType:
    dtype = to_dtype(spelling)
    if dtype is BOOL:
        raise TypeError("bool is a dtype of arrays, but no ScalarType; use U8")
    if dtype.is_complex:
        raise TypeError(f"{dtype.numpy} is a dtype of arrays, but no ScalarType")
    return dtype

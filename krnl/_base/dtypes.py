"""The 15 element types, their many spellings, and the rules of promotion."""

from __future__ import annotations

import enum
import functools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from .traced_numbers import decided


class ScalarType(enum.IntEnum):
    """One of the 12 numeric types. `ScalarType("f32")` and `ScalarType("F32")` parse a name.

    Example:
        >>> krnl.ScalarType("f32") is krnl.ScalarType.F32
        True
    """

    U8 = 1
    I8 = 2
    U16 = 3
    I16 = 4
    F16 = 5
    BF16 = 6
    U32 = 7
    I32 = 8
    F32 = 9
    U64 = 10
    I64 = 11
    F64 = 12

    @classmethod
    def _missing_(cls, value: object) -> ScalarType | None:
        if isinstance(value, str) and (value.islower() or value.isupper()):
            return cls.__members__.get(value.upper())
        return None

    def __str__(self) -> str:
        return self.name

    def __format__(self, specification: str) -> str:
        return format(self.name, specification)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype."""
        return DTYPES_BY_NAME[self.name.lower()].numpy

    @property
    def size(self) -> int:
        """Bytes in one element."""
        return DTYPES_BY_NAME[self.name.lower()].size

    def to_json(self) -> str:
        """The name as a JSON string."""
        return json.dumps(self.name)

    @classmethod
    def from_json(cls, text: str | bytes) -> ScalarType:
        """Read what `to_json` writes."""
        name = json.loads(text)
        if not isinstance(name, str):
            raise ValueError(f'expected a type\'s name such as "F32", not {name!r}')
        return cls(name)  # type: ignore[arg-type]


DTypeLike: TypeAlias = npt.DTypeLike | ScalarType


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """An element type as krnl's internals see it. There is one instance of each."""

    name: str
    numpy_name: str
    kind: Literal["bool", "unsigned", "signed", "float", "complex", "record"]
    size: int
    precision: int = 0  # Of a float, or of each complex part: significant bits, the implicit one included.

    def __repr__(self) -> str:
        return self.name

    @functools.cached_property
    def numpy(self) -> np.dtype[Any]:
        if self is BF16:
            import ml_dtypes  # Some of its versions take a second to import, so only bf16 pays for it.

            return np.dtype(ml_dtypes.bfloat16)  # type: ignore[no-any-return]
        return np.dtype(self.numpy_name)

    @property
    def bits(self) -> int:
        return 8 * self.size

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_complex(self) -> bool:
        return self.kind == "complex"

    @property
    def is_inexact(self) -> bool:
        return self.kind in ("float", "complex")

    @property
    def real_dtype(self) -> DType:
        """The type of a complex number's parts. For any other type, itself."""
        return self if self.kind != "complex" else F32 if self.size == 8 else F64

    @property
    def complex_dtype(self) -> DType:
        """The narrower complex type that holds it, or else c128."""
        return promote(self, C64)

    @property
    def is_half(self) -> bool:
        return self.kind == "float" and self.size == 2

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def min(self) -> int:
        """The least value of an integer type."""
        return -(1 << (self.bits - 1)) if self.kind == "signed" else 0

    @property
    def max(self) -> int:
        """The greatest value of an integer type."""
        return 1 if self.kind == "bool" else self.min + (1 << self.bits) - 1

    @property
    def largest(self) -> float:
        """The greatest finite value, or part of one."""
        if self.is_complex:
            return self.real_dtype.largest
        if not self.is_float:
            return self.max
        return math.ldexp(2 - 2.0 ** (1 - self.precision), (1 << (self.bits - self.precision - 1)) - 1)

    @property
    def compute(self) -> DType:
        """The type that arithmetic and literals use."""
        return F32 if self.is_half else self

    @property
    def parameter(self) -> DType:
        """The type of an op's parameters, which are real."""
        return self.compute.real_dtype

    @property
    def wide(self) -> DType:
        """The 32- or 64-bit type whose registers hold it. For bool, itself."""
        if self.size >= 4 or self is BOOL:
            return self
        return F32 if self.is_float else I32 if self.kind == "signed" else U32


BOOL = DType("bool", "bool", "bool", 1)
I8 = DType("i8", "int8", "signed", 1)
U8 = DType("u8", "uint8", "unsigned", 1)
I16 = DType("i16", "int16", "signed", 2)
U16 = DType("u16", "uint16", "unsigned", 2)
I32 = DType("i32", "int32", "signed", 4)
U32 = DType("u32", "uint32", "unsigned", 4)
I64 = DType("i64", "int64", "signed", 8)
U64 = DType("u64", "uint64", "unsigned", 8)
F16 = DType("f16", "float16", "float", 2, precision=11)
BF16 = DType("bf16", "bfloat16", "float", 2, precision=8)
F32 = DType("f32", "float32", "float", 4, precision=24)
F64 = DType("f64", "float64", "float", 8, precision=53)
C64 = DType("c64", "complex64", "complex", 8, precision=24)
C128 = DType("c128", "complex128", "complex", 16, precision=53)

# In the order in which NumPy tries a ufunc's loops.
REAL_DTYPES = (BOOL, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64)
ALL_DTYPES = (*REAL_DTYPES, C64, C128)
DTYPES_BY_NAME = {dtype.name: dtype for dtype in ALL_DTYPES}
_BY_SPELLING = DTYPES_BY_NAME | {dtype.numpy_name: dtype for dtype in ALL_DTYPES}
_BY_NUMPY = {dtype.numpy: dtype for dtype in ALL_DTYPES if dtype is not BF16}


def to_dtype(spelling: DTypeLike | DType) -> DType:
    """The DType that a user means. krnl's names win over NumPy's codes: "i8" has 8 bits."""
    if isinstance(spelling, DType):
        return spelling
    if isinstance(spelling, ScalarType):
        return DTYPES_BY_NAME[spelling.name.lower()]
    if isinstance(spelling, str) and spelling.lower() in _BY_SPELLING:
        return _BY_SPELLING[spelling.lower()]
    try:
        if spelling is not None:
            dtype = np.dtype(spelling)
            return _BY_NUMPY.get(dtype) or _BY_SPELLING[dtype.name]
    except (KeyError, SyntaxError, TypeError, ValueError):
        pass
    shown = str(spelling) if isinstance(spelling, np.dtype) else repr(spelling)
    raise TypeError(f"krnl has no dtype {shown}; use one of {', '.join(DTYPES_BY_NAME)}")


def unsigned_dtype(dtype: DType) -> DType:
    """The unsigned type of the same width."""
    return DTYPES_BY_NAME[f"u{dtype.bits}"]


def bits_dtype(dtype: DType) -> DType:
    """The type as which elements move, so that no NaN changes and few kernels serve all. A c128 is held as bits."""
    return dtype if dtype is C128 else unsigned_dtype(dtype)


BITS_DTYPES = (U8, U16, U32, U64, C128)


def check_real(name: str, *dtypes: DType) -> None:
    """Raise for a function that has no complex form."""
    for dtype in dtypes:
        if dtype.is_complex:
            raise TypeError(f"{name} does not take {dtype.numpy}; pass the .real, the .imag or the abs of it")


def check_cast(source: DType, target: DType) -> None:
    """Raise for a cast that would drop an imaginary part."""
    if source.is_complex and not (target.is_complex or target is BOOL):
        raise TypeError(f"{source.numpy} cannot become {target.numpy}, which has no imaginary part; take .real first")


@functools.cache
def record_dtype(words: int) -> DType:
    """Words that only kernels read. Their number is a power of two, so that none straddles two segments."""
    return DType(f"words{words}", f"V{4 * words}", "record", 4 * words)


@functools.cache
def promote(first: DType, second: DType) -> DType:
    """NumPy's result type of two arrays. bf16 holds 8-bit integers, as f16 does."""
    if BF16 not in (first, second):
        return to_dtype(np.promote_types(first.numpy, second.numpy))
    other = second if first is BF16 else first
    return BF16 if other is BF16 or other.size == 1 else promote(F32, other)


def promote_weak(dtype: DType | None, scalar: complex) -> DType:
    """The result type of an array (or of none) with a Python scalar."""
    if isinstance(scalar, bool):
        return dtype or BOOL
    if isinstance(scalar, int):
        return I64 if dtype is None or dtype is BOOL else dtype
    inexact = dtype if dtype is not None and dtype.is_inexact else F64
    return inexact.complex_dtype if isinstance(scalar, complex) else inexact


def common_dtype(operands: Sequence[DType | complex]) -> DType:
    """Return the promoted dtype of arrays, given by their dtypes, and Python scalars."""
    strong = [operand for operand in operands if isinstance(operand, DType)]
    # Floats go first, as in NumPy: f16 holds an i8 and a u8, though not the i16 that they promote to.
    strong.sort(key=lambda dtype: not dtype.is_float)
    dtype = functools.reduce(promote, strong) if strong else None
    for operand in operands:
        if not isinstance(operand, DType):
            dtype = promote_weak(dtype, operand)
    assert dtype is not None
    return dtype


def comparable_number(scalar: float, dtype: DType) -> float:
    """A Python int may be compared with integers that cannot hold it, and then compares as an infinity does."""
    if dtype.is_inexact or not isinstance(scalar, int) or decided((dtype.min <= scalar) & (scalar <= dtype.max)):
        return scalar
    return math.inf if decided(scalar > 0) else -math.inf


def can_cast_same_kind(source: DType, target: DType) -> bool:
    """NumPy's rule for what `out=` may receive."""
    order = ("bool", "unsigned", "signed", "float", "complex")
    return order.index(source.kind) <= order.index(target.kind)

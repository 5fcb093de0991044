"""Order: how elements compare, as the push constants of the kernels that sort and search."""

from __future__ import annotations

from typing import NamedTuple

from ..._base.dtypes import U32, U64, DType
from ..plan import Operand, wide


class Order(NamedTuple):
    """NaN is last in either direction, and -0 ties with +0."""

    dtype: DType
    descending: bool = False
    low_bits: int | None = None  # If set, only so many bits of an unsigned integer of up to 32 count.

    @property
    def bits(self) -> int:
        return self.dtype.bits if self.low_bits is None else self.low_bits

    @property
    def is_wide(self) -> bool:
        return self.dtype.size == 8

    @property
    def word(self) -> DType:
        """What holds an element in a temporary."""
        return U64 if self.is_wide else U32

    @property
    def flip(self) -> int:
        """The bits to invert, after which an integer ascends as an unsigned one and a float as a float."""
        sign, every = 1 << (self.dtype.bits - 1), (1 << self.dtype.bits) - 1
        if self.dtype.is_float:
            return sign * self.descending
        return (sign * (self.dtype.kind == "signed")) ^ (every * self.descending)

    @property
    def last(self) -> int:
        """The bits of an element that none follows."""
        return ((1 << self.dtype.bits) - 1) ^ self.flip

    def constants(self, source: Operand) -> dict[str, int]:
        """For a kernel that reads `source`, which holds the elements as they are or each in a word."""
        top_bits = min(self.dtype.bits, 32)  # Of the word that has the sign.
        sign, exponent_bits = 1 << (top_bits - 1), self.dtype.bits - self.dtype.precision
        infinity = sign - (sign >> exponent_bits) if self.dtype.is_float else 0
        masks = {"mask": (1 << self.bits) - 1, "sign": sign, "infinity": infinity}
        return wide("flip", self.flip) | masks | {"source_packing": packing(source)}


def packing(operand: Operand) -> int:
    """The logarithm of the number of elements in a word."""
    return {1: 2, 2: 1}.get(operand.dtype.size, 0)


def packed(*operands: Operand | None) -> dict[str, int]:
    """The specialization of a kernel that moves the elements of these."""
    return {"PACKED": any(x is not None and x.dtype.size < 4 for x in operands)}

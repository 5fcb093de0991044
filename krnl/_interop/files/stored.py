"""What a file holds, described before any of it is read."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from ..._base.layout import Shape
from ..._runtime.staging import Advance
from .disk import StrPath

Write: TypeAlias = Callable[[npt.NDArray[Any]], int]  # Appends elements in C order, and gives their bytes.


@dataclass(frozen=True)
class Stored:
    """An array in a file."""

    dtype: np.dtype[Any]
    shape: Shape
    read: Callable[[Advance], npt.NDArray[Any]]
    is_mapped: bool = False  # Then `read` costs nothing, and the disk is read as the elements are used.

    @classmethod
    def mapped(cls, array: npt.NDArray[Any]) -> Stored:
        return cls(array.dtype, array.shape, lambda advance: array, is_mapped=True)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class Contents(NamedTuple):
    # Each is checked only when it is called, so that what krnl cannot read does not bar the rest.
    arrays: Mapping[str, Callable[[], Stored]]
    files: Sequence[StrPath]  # Where they lie.
    is_single: bool = False  # One array, and not a dict that happens to have one entry.

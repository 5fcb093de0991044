"""Memory orders. One lists a tensor's axes from the coarsest to the finest, and None stands for C order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def memory_order(shape: Sequence[Any], strides: Sequence[Any]) -> list[int] | None:
    """Axes of length 1 have no say, and come first."""
    axes = [axis for axis, length in enumerate(shape) if length != 1]
    if (ordered := sorted(axes, key=lambda axis: -strides[axis])) == axes:
        return None
    return [axis for axis in range(len(shape)) if axis not in axes] + ordered


def inverse(order: list[int]) -> list[int]:
    """The permutation that brings axes from this order back to their own."""
    return [order.index(axis) for axis in range(len(order))]

"""Ops of a matrix and a dense number, row or column, which act on the stored values alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _table
from ..._base import host
from ..._core.array import Array, wrap
from ..._core.convert import on_device
from ..._table.op import Op
from ..._transforms.gradients import is_differentiating
from .pattern import Pattern

# The ops that take 0 to 0 beside any finite number other than 0, with the places at which the matrix may stand.
_PLACES = {
    _table.builtin()[name]: places
    for names, places in [
        ("multiply logical_and bitwise_and", (0, 1)),
        ("divide floor_divide remainder fmod left_shift right_shift ldexp copysign", (0,)),
    ]
    for name in names.split()
}


def at_entries(op: Op, operands: Sequence[Any], place: int, pattern: Pattern) -> Array | None:
    """The other operand's value at each entry of the matrix at `place`, if the gaps can be left alone."""
    # No gradient passes through a gather or a sparse reduction, so under one the ops stay dense.
    if place not in _PLACES.get(op, ()) or is_differentiating():
        return None
    other = operands[1 - place]
    if host.is_scalar(other) or not isinstance(other, Array | np.ndarray | list | tuple | range):
        return None
    dense, (rows, columns) = wrap(on_device(other, pattern.device)), pattern.shape
    shape = (1,) * (2 - dense.ndim) + dense.shape
    if shape == (1, 1):
        return dense.reshape(())
    if shape not in ((1, columns), (rows, 1)):
        return None
    places = pattern.on_device("indices" if shape == (1, columns) else "rows")
    return dense.reshape(-1).take(wrap(places), mode="clip")

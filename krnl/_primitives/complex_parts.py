"""Complex arrays as real ones: the ops that join and split them, and views of their parts."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .. import _table
from .._base.layout import Layout
from .._core.array import Array, wrap
from .._core.registry import hooks
from .._table.op import Op

_OPS = b"""
version: 1
ops:
  from_parts: {inputs: [real, imag], dtypes: [f32, f64], expr: "shaders.complex(real, imag)"}
  times_i: {dtypes: [complex], expr: "shaders.complex(-x.imag, x.real)"}
  add_times_i: {inputs: [x, y], dtypes: [complex], expr: x + times_i(y)}
  real: {dtypes: [complex], expr: x.real}
  imag: {dtypes: [complex], expr: x.imag}
"""


@functools.cache
def part_ops() -> dict[str, Op]:
    return _table.parse("krnl.complex", _OPS)


def from_parts(real: Any, imag: Any, out: Array | None = None) -> Array:
    """Join real arrays or numbers, which broadcast. Unlike `real + 1j * imag`, it keeps infinities and zeros' signs."""
    return hooks.call(part_ops()["from_parts"], (real, imag), (), out)  # type: ignore[no-any-return]


def by_parts(function: Callable[[Array], Array], x: Array) -> Array:
    """Apply a real function to each part of a complex array, or to a real array itself."""
    return from_parts(function(x.real), function(x.imag)) if x.dtype.kind == "c" else function(x)


def times_i(x: Array, out: Array | None = None) -> Array:
    """Multiply by i, with no arithmetic."""
    return hooks.call(part_ops()["times_i"], (x,), (), out)  # type: ignore[no-any-return]


def add_times_i(x: Array, y: Array) -> Array:
    return hooks.call(part_ops()["add_times_i"], (x, y), (), None)  # type: ignore[no-any-return]


def paired_layout(layout: Layout) -> Layout:
    """Where the parts of complex elements lie, with a last axis for the two."""
    return Layout((*layout.shape, 2), (*(2 * stride for stride in layout.strides), 1), 2 * layout.offset)


def as_pairs(x: Array) -> Array:
    """View any complex array as a real one, with a last axis for the two parts."""
    return wrap(x._view.with_layout(paired_layout(x._view.layout), x._view.dtype.real_dtype))

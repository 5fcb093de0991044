"""pad: a copy of an array with a border."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._base.layout import to_axis
from .._base.traced_numbers import TracedNumber
from .._core.array import Array
from .._core.registry import ops
from .._core.shortcuts import with_shortcuts
from .axes import sliced
from .creation import empty
from .grids import linspace
from .manipulation import broadcast_to, concatenate, flip
from .operands import dense_operand

_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}
# Each mode's keyword, with its default.
_OPTIONS: dict[str, dict[str, Any]] = {
    "constant": {"constant_values": 0},
    "edge": {},
    "reflect": {"reflect_type": "even"},
    "symmetric": {"reflect_type": "even"},
    "wrap": {},
    "linear_ramp": {"end_values": 0},
    **{mode: {"stat_length": None} for mode in _STATISTICS},
    "empty": {},
}


@with_shortcuts
def pad(array: Any, pad_width: Any, mode: str = "constant", **kwargs: Any) -> Array:
    """Copy an array with a border, which may be wider than the array.

    Args:
        array: An array.
        pad_width: How many elements to add: one number, a pair for before and after, a pair for each axis, or a dict
            from some axes to their numbers or pairs.
        mode: What the border holds. After `1 2 3`, "edge" gives `3 3`, "reflect" `2 1`, "symmetric" `3 2` and "wrap"
            `1 2`. The others are "constant", "linear_ramp", "maximum", "minimum", "mean", "median" and "empty".
        **kwargs: The mode's option, as in NumPy: `constant_values`, `end_values` or `stat_length`, which are spread
            over the sides as `pad_width` is, or `reflect_type`, which is "even" or "odd".

    Example:
        >>> krnl.pad([1, 2, 3], (1, 2), "reflect").tolist()
        [2, 1, 2, 3, 2, 1]
    """
    x = dense_operand(array, *kwargs.values())
    widths, option = _widths(pad_width, x.ndim), _option(mode, kwargs)
    if mode in ("constant", "empty"):
        return _framed(x, widths, _by_side(0 if mode == "empty" else option, x))
    options, padded = _by_side(option, x), x
    for axis, (before, after) in enumerate(widths):
        if before or after:
            if not x.shape[axis]:
                raise ValueError(f'axis {axis} is empty, so only the mode "constant" or "empty" can pad it')
            start = flip(_border(flip(padded, axis), axis, before, mode, options[axis, 0]), axis)
            padded = concatenate([start, padded, _border(padded, axis, after, mode, options[axis, 1])], axis)
    return x.copy() if padded is x else padded


def _widths(pad_width: Any, ndim: int) -> list[list[int]]:
    if isinstance(pad_width, Mapping):
        by_axis = {to_axis(axis, ndim): width for axis, width in pad_width.items()}
        return [_widths(by_axis.get(axis, 0), 1)[0] for axis in range(ndim)]
    given = np.asarray(pad_width)
    if given.size and given.dtype.kind not in "iu":
        raise TypeError(f"pad_width must be integers, not {pad_width!r}")
    if (given < 0).any():
        raise ValueError(f"pad_width cannot be negative, and is {pad_width!r}")
    return _spread(given, ndim).tolist()  # type: ignore[no-any-return]


def _option(mode: str, given: Mapping[str, Any]) -> Any:
    """Check the mode and its keywords, and return the value of its one option."""
    if callable(mode):
        raise TypeError("a function as the mode of pad runs only on the host; pass np.asarray(x) to np.pad")
    if mode not in _OPTIONS:
        raise ValueError(f"the mode of pad is one of {', '.join(_OPTIONS)}, not {mode!r}")
    if unknown := given.keys() - _OPTIONS[mode]:
        raise ValueError(f"the mode {mode!r} does not take {', '.join(sorted(unknown))}")
    if given.get("reflect_type", "even") not in ("even", "odd"):
        raise ValueError(f'reflect_type is "even" or "odd", not {given["reflect_type"]!r}')
    return next(iter({**_OPTIONS[mode], **given}.values()), None)


def _by_side(option: Any, x: Array) -> Any:
    """Return a table of the option's value by axis and side."""
    if isinstance(option, Array) or type(option) is TracedNumber:
        return broadcast_to(dense_operand(option, x), (x.ndim, 2))
    return _spread(np.asarray(option), x.ndim)


def _spread(values: Any, ndim: int) -> Any:
    """Broadcast host values to one for each side of each axis."""
    try:
        return np.broadcast_to(values if ndim else 0, (ndim, 2))
    except ValueError:
        raise ValueError(f"pad takes one value, a pair, or {ndim} pairs, not the shape {values.shape}") from None


def _framed(x: Array, widths: list[list[int]], values: Any) -> Array:
    """Pad with constants, writing each element once. The corners belong to the later axis."""
    inside = [slice(before, before + length) for length, (before, _) in zip(x.shape, widths, strict=True)]
    framed = empty([length + sum(pair) for length, pair in zip(x.shape, widths, strict=True)], x.dtype, x.device)
    framed[tuple(inside)] = x
    for axis, middle in enumerate(inside):
        for side, border in enumerate([slice(None, middle.start), slice(middle.stop, None)]):
            if widths[axis][side]:
                framed[(*[slice(None)] * axis, border, *inside[axis + 1 :])] = values[axis, side]
    return framed


def _border(x: Array, axis: int, width: int, mode: str, option: Any) -> Array:
    """Return what follows the end of an axis."""
    if not width:
        return sliced(x, axis, 0, 0)
    if mode == "linear_ramp":
        edge = sliced(x, axis, -1, None).squeeze(axis)
        return flip(linspace(option, edge, width, endpoint=False, dtype=x.dtype, axis=axis), axis)
    if mode in _STATISTICS:
        value = _statistic(x, axis, mode, option)
    elif mode == "edge" or x.shape[axis] == 1:
        value = sliced(x, axis, -1, None)
    else:
        return _continued(x, axis, width, mode, option == "odd")
    return broadcast_to(value, (*x.shape[:axis], width, *x.shape[axis + 1 :]))


def _statistic(x: Array, axis: int, mode: str, length: Any) -> Array:
    if length is not None:
        if length < 0:
            raise ValueError(f"stat_length cannot be negative, and is {length}")
        x = sliced(x, axis, max(x.shape[axis] - round(length), 0), None)
    value: Array = getattr(ops, _STATISTICS[mode])(x, axis, keepdims=True)
    return (value.round() if x.dtype.kind in "iu" else value).astype(x.dtype, copy=False)


def _continued(x: Array, axis: int, width: int, mode: str, is_odd: bool) -> Array:
    """Continue an axis periodically. A wide border takes several rounds, each of which about doubles the length."""
    more = x if mode == "wrap" else sliced(flip(x, axis), axis, int(mode == "reflect"), None)
    more = sliced(more, axis, 0, width)
    if is_odd:
        more = (2 * sliced(x, axis, -1, None) - more).astype(x.dtype, copy=False)
    if missing := width - more.shape[axis]:
        return concatenate([more, _continued(concatenate([x, more], axis), axis, missing, mode, is_odd)], axis)
    return more

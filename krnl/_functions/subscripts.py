"""Reading einsum's subscripts, in both of NumPy's notations."""

from __future__ import annotations

import operator
import re
import string
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from .._base.layout import Shape
from .pairing import Labels

LETTERS = string.ascii_uppercase + string.ascii_lowercase  # In the order of the numbers of a sublist.
_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


def split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts as text, and the operands."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    text = ",".join(map(_spelled, arguments[1::2]))
    if len(arguments) % 2:
        return f"{text}->{_spelled(arguments[-1])}", arguments[:-1:2]
    return text, arguments[::2]


def parse(subscripts: str, shapes: Sequence[Shape]) -> tuple[list[Labels], Labels, dict[Hashable, int]]:
    """The labels of each operand's axes, those of the result's, and the length of each after broadcasting.

    The axes of an ellipsis have negative numbers for labels, so that they line up from the right.
    """

    def misfit(reason: str) -> ValueError:
        return ValueError(f"einsum {subscripts!r} cannot take the shapes {' and '.join(map(str, shapes))}: {reason}")

    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    terms = [_split_term(term) for term in given.split(",")]
    if len(terms) != len(shapes):
        raise misfit(f"it has subscripts for {len(terms)} operands")
    inputs: list[Labels] = []
    lengths: dict[Hashable, int] = {}
    for (before, dots, after), shape in zip(terms, shapes, strict=True):
        unnamed = len(shape) - len(before + after)
        if unnamed < 0 or (unnamed and not dots):
            raise misfit(f"{before + dots + after!r} does not label {len(shape)} axes")
        inputs.append(labels := (*before, *range(-unnamed, 0), *after))
        for label, length in zip(labels, shape, strict=True):
            if length != shape[labels.index(label)]:
                raise misfit(f"the axes of the diagonal {label} differ in length")
            if lengths.get(label, 1) == 1:
                lengths[label] = length
            elif length not in (1, lengths[label]):
                raise misfit(f"{label if isinstance(label, str) else '...'} has lengths {lengths[label]} and {length}")

    stack = range(-sum(isinstance(label, int) for label in lengths), 0)
    if not arrow:
        return inputs, (*stack, *(letter for letter in LETTERS if given.count(letter) == 1)), lengths
    before, dots, after = _split_term(wanted)
    if stack and not dots:
        raise misfit("the result needs `...` for the axes that have no label")
    for letter in before + after:
        if letter not in lengths or wanted.count(letter) > 1:
            raise ValueError(f"einsum {subscripts!r}: the result repeats {letter}, or no operand has it")
    return inputs, (*before, *stack, *after), lengths


def _split_term(term: str) -> tuple[str, ...]:
    """The letters before its ellipsis, the ellipsis if it has one, and the letters after."""
    if not (match := _TERM.fullmatch(term)):
        raise ValueError(f"einsum labels an array's axes with letters and at most one `...`, not with {term!r}")
    return match.groups("")


def _spelled(sublist: Iterable[Any]) -> str:
    def letter(item: Any) -> str:
        if not 0 <= (number := operator.index(item)) < len(LETTERS):
            raise ValueError(f"einsum labels axes with the numbers from 0 to {len(LETTERS) - 1}, not with {number}")
        return LETTERS[number]

    return "".join("..." if item is ... else letter(item) for item in sublist)

"""Comparing a result with the one that is right. Each function yields a line for the report if they differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np


def differences(what: str, result: Any, wanted: Any) -> Iterator[str]:
    """Compare values, and name the place of the first that is wrong."""
    got = result.numpy()
    if got.shape != wanted.shape:
        yield f"{what} in {result.dtype}: got the shape {got.shape}, wanted {wanted.shape}"
        return
    got, wanted = got.astype(np.float64), wanted.astype(got.dtype).astype(np.float64)
    if len(wrong := np.argwhere(got != wanted)):
        at = tuple(wrong[0].tolist())
        yield (
            f"{what} in {result.dtype}: {len(wrong)} of {got.size} are wrong, "
            f"first at {at}: got {got[at]}, wanted {wanted[at]}"
        )


def bit_differences(what: str, operands: Sequence[Any], result: Any, wanted: Any) -> Iterator[str]:
    """Compare bits, but for those of NaN, and name the operands of the first element that is wrong."""
    got = result.numpy()
    with np.errstate(invalid="ignore"):
        wrong = np.flatnonzero((words_of(got) != words_of(wanted)) & ((got == got) | (wanted == wanted)))
    if len(wrong):
        *inputs, first_got, first_wanted = (repr(x.flat[wrong[0]].item()) for x in (*operands, got, wanted))
        yield (
            f"{what} in {operands[0].dtype}: {len(wrong)} of {got.size} are wrong, "
            f"first at ({', '.join(inputs)}): got {first_got}, wanted {first_wanted}"
        )


def words_of(values: Any) -> Any:
    return values.view(f"u{values.itemsize}")

"""Works out the answers that `krnl selftest` checks a device against. It needs no device.

python -m tools.accuracy.answers
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from krnl import _table
from krnl._base import resources
from krnl._base.dtypes import DType
from krnl._cli.selftest import answers
from krnl._table.op import Op

from . import inputs, measure
from .reference import Reference, all_references

_POINTS = 256  # Beside the special values and the hard places. Every wheel carries them, so they are few.


def write(path: Path, names: Collection[str] = ()) -> None:
    """Write the answers of the named ops, or of all that have a reference."""
    book: answers.Book = {}
    for name, reference in all_references().items():
        if not names or name in names:
            op, book[name] = _table.builtin()[name], {}
            for dtype in op.ulp:
                operands = _operands(op, reference, dtype)
                book[name][dtype] = [
                    measure.answers_for(op, reference, dtype, operands, c) for c in reference.parameters
                ]
    answers.save(book, path)


def _operands(op: Op, reference: Reference, dtype: DType) -> list[Any]:
    operands = measure.operands_for(op, reference, dtype, _POINTS, seed=0)
    if dtype.is_half and len(operands) == 1:  # Those are all 65,536.
        sample = np.random.default_rng(0).choice(operands[0], _POINTS, replace=False)
        return [np.concatenate([inputs.special_values(dtype.numpy), sample])]
    return operands


if __name__ == "__main__":
    write(resources.SELFTEST_ANSWERS)

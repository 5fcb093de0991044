"""The right results of calls to float ops, and the file in which a wheel carries some.

Working them out takes mpmath and SciPy, which krnl does not depend on, so the build does it.
"""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..._base import resources
from ..._base.dtypes import DTYPES_BY_NAME, DType
from ..._base.errors import KrnlError


@dataclass(frozen=True)
class Answers:
    operands: Sequence[Any]
    call: Mapping[str, Any]
    """The parameters that are given."""
    wanted: Any
    """The nearest f64 of each exact result."""
    rest: Any = 0.0
    """What the exact results have beyond those, in their ULP."""
    wanted_if_flushed: Any = None
    """With zeros for subnormal f32 operands, where a device may take them so."""


Book: TypeAlias = dict[str, dict[DType, list[Answers]]]  # By the op's name.


def save(book: Book, path: Path) -> None:
    """Write the answers to a file. Each call is one f64 matrix, whose rows are its operands and then its results."""
    matrices: dict[str, Any] = {}
    for name, by_dtype in book.items():
        for dtype, calls in by_dtype.items():
            for answers in calls:
                rows = [*answers.operands, answers.wanted, answers.rest]
                rows += [] if answers.wanted_if_flushed is None else [answers.wanted_if_flushed]
                label = json.dumps([name, dtype.name, len(answers.operands), answers.call])
                with np.errstate(invalid="ignore"):
                    matrices[label] = np.array([row.astype(np.float64) for row in np.broadcast_arrays(*rows)])
    file = io.BytesIO()
    np.savez_compressed(file, **matrices)
    resources.write_atomically(path, file.getvalue())


def load(path: Path) -> Book:
    book: Book = {}
    try:
        with path.open("rb") as file, np.errstate(invalid="ignore"):
            for label, rows in np.load(file).items():
                name, dtype_name, count, call = json.loads(label)
                dtype = DTYPES_BY_NAME[dtype_name]
                answers = Answers(list(rows[:count].astype(dtype.numpy)), call, *rows[count:])
                book.setdefault(name, {}).setdefault(dtype, []).append(answers)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise KrnlError(
            f"the selftest's answers cannot be read ({error}); install krnl again, or in a checkout run `make selftest`"
        ) from None
    return book

"""Writes the table of docs/accuracy.md from the results of `python -m tools.accuracy --json FILE`.

    python -m tools.accuracy.report FILE ...

Each device gets a figure in every cell, in the order of the files, and PyTorch the last one.
"""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from krnl import _table
from tools import pages

DTYPES = ("f16", "bf16", "f32", "f64")


def figure(error: float | None) -> str:
    if error is None or math.isinf(error):
        return "-" if error is None else "∞"
    return f"{error:.2f}" if error < 10 else f"{error:.0f}" if error < 1000 else re.sub(r"\+0?", "", f"{error:.0e}")


def table(files: Sequence[Path]) -> str:
    errors: dict[str, dict[tuple[str, str], float | None]] = {}
    peer = {}
    for run in (json.loads(file.read_text()) for file in files):
        for row in run["rows"]:
            errors.setdefault(run["device"], {})[row["op"], row["dtype"]] = row["largest"]
            if row["peer"] is not None:
                peer[row["op"], row["dtype"]] = row["peer"]
    errors["PyTorch on CUDA"] = peer
    rows = [
        [name, *(" / ".join(figure(column.get((name, dtype))) for column in errors.values()) for dtype in DTYPES)]
        for name in _table.builtin()
        if any((name, "f32") in column for column in errors.values())
    ]
    return f"Each cell: {' / '.join(errors)}.\n\n{pages.table(['Op', *DTYPES], rows)}"


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    pages.write_part(pages.ROOT / "docs" / "accuracy.md", "errors", table([Path(name) for name in sys.argv[1:]]))

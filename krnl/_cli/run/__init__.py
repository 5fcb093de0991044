"""`krnl run`: an expression over files, a piece at a time."""

from __future__ import annotations

import contextlib
import math
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from ... import _table
from ..._base.dtypes import to_dtype
from ..._core import device as devices
from ..._interop.files import formats
from ..._interop.files.progress import is_on_terminal, progress_bar
from .inputs import read_inputs
from .passes import plan
from .streaming import Streamer


def run(
    expression: str,
    bindings: Sequence[str],
    output: Path,
    *,
    tables: Sequence[Path],
    compute: str | None,
    dtype: str | None,
    device: str | None,
    memory_limit: int | None,
    progress: bool | None,
) -> None:
    writing = formats.WRITERS[formats.suffix_of(output, formats.WRITERS)]
    ops = _table.by_any_name(_table.builtin_rows().values())
    for table in tables:
        ops |= _table.by_any_name(_table.load(table.expanduser(), _table.builtin().values()).values())
    arrays, numbers = read_inputs(bindings, output)
    *reductions, last = passes = plan(expression, arrays, numbers, ops, to_dtype(compute) if compute else None, dtype)

    opened = devices.resolve(device)
    if memory_limit is not None:
        opened.memory.limit = memory_limit
    total = sum(math.prod(each.shape) * each.dtype.size for each in passes)
    with (
        _exiting_when_terminated(),
        writing(output, last.dtype.numpy, last.shape) as write,
        progress_bar(output.name, total, is_on_terminal() if progress is None else progress) as advance,
    ):
        streamer = Streamer(opened, arrays, advance)
        for each in reductions:
            streamer.reduce(each)
        streamer.write(last, write)
        arrays.clear()  # The output may be one of them, and Windows cannot replace a file that is mapped.


@contextlib.contextmanager
def _exiting_when_terminated() -> Iterator[None]:
    """Left to itself, SIGTERM would end the process before the partial file is removed."""
    with contextlib.ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            restoring.callback(signal.signal, signal.SIGTERM, previous)
        yield

"""A progress bar on the standard error."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator

from ..._runtime.staging import Advance


def is_on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextlib.contextmanager
def progress_bar(label: str, total_bytes: int, is_shown: bool) -> Iterator[Advance]:
    if not is_shown:  # Even a disabled tqdm starts a thread.
        yield lambda size: None
        return
    from tqdm import tqdm

    with tqdm(total=total_bytes, desc=label, unit="B", unit_scale=True) as bar:
        yield bar.update

"""Choosing a file's format by its name, and its arrays by theirs."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ..._table.checks import suggestion
from . import npy, npz, safetensors, shards
from .disk import StrPath
from .stored import Contents, Stored, Write

READERS = {".npy": npy.opened, ".npz": npz.opened, ".safetensors": safetensors.opened, ".json": shards.opened}
# Each takes a path, and the dtype and shape of one array.
WRITERS: dict[str, Callable[..., contextlib.AbstractContextManager[Write]]] = {
    ".npy": npy.writing,
    ".npz": npz.writing,
    ".safetensors": safetensors.writing,
}


def suffix_of(path: StrPath, known: Iterable[str], remark: str = "") -> str:
    *others, last = known
    if (suffix := Path(path).suffix.lower()) not in (*others, last):
        choices = f"{', '.join(others)} or {last}"
        raise ValueError(f"the file's name chooses its format, so {os.fspath(path)!r} must end in {choices}{remark}")
    return suffix


def opened(path: StrPath) -> contextlib.AbstractContextManager[Contents]:
    file = shards.model_in(path) if Path(path).is_dir() else path
    return READERS[suffix_of(file, READERS, "; there is no model's folder of that name either")](file)


def chosen(path: StrPath, contents: Contents, name: str) -> Stored:
    if name not in contents.arrays:
        hint = suggestion(name, contents.arrays) or f"; it has {listed(contents)}"
        raise KeyError(f"{os.fspath(path)} has no array {name!r}{hint}")
    return contents.arrays[name]()


def listed(contents: Contents, most: int = 8) -> str:
    names = [repr(name) for name in contents.arrays]
    return (", ".join(names[:most]) or "none") + (f" and {len(names) - most} more" if len(names) > most else "")

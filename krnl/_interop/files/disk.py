"""What every format needs: writes that lose nothing, and errors that name the file and the cause."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]

# How the files start that are often found under another's name.
_IMPOSTORS = {
    b"version https://git-lfs": "it is a Git LFS pointer, so run `git lfs pull`",
    b"<!doctype html": "it is a web page, so download it again",
    b"<html": "it is a web page, so download it again",
    b"\x1f\x8b\x08": "it is compressed with gzip, so unpack it",
    b"\x93numpy": "it starts as a .npy file does",
    b"pk\x03\x04": "it starts as a zip archive does, such as a .npz file or a PyTorch checkpoint",
}


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A new file, which takes the place of `path` if the block succeeds and is removed if not."""
    target = Path(path).resolve()  # A link stays a link.
    if target.exists() and not target.is_file():
        raise OSError(f"{os.fspath(path)} is not a regular file; choose another name")
    partial = target.with_name(f".krnl-{os.urandom(8).hex()}.partial")
    try:
        partial.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, partial)
        mode = partial.stat().st_mode
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # Or a crash could keep the new name without the new contents.
        partial.chmod(mode)  # safetensors puts a private file of its own in its place.
        partial.replace(target)
    except OSError as error:
        raise named(error, path) from None
    finally:
        with contextlib.suppress(OSError):  # It is gone or was never made, and an error here would hide the cause.
            if sys.platform == "win32":
                partial.chmod(0o600)  # Windows does not delete a read-only file.
            partial.unlink()


def named(error: OSError, path: StrPath) -> OSError:
    """A failed write names no file, and other steps name the hidden one."""
    return error if error.errno is None else OSError(error.errno, error.strerror, os.fspath(path))


def damaged(path: StrPath, kind: str, reason: object, own_start: bytes = b"") -> ValueError:
    """The error for a file that is not of its `kind`, whose files begin with `own_start`."""
    with Path(path).open("rb") as file:
        start = file.read(32).lower()
    hints = [hint for mark, hint in _IMPOSTORS.items() if start.startswith(mark) and mark != own_start.lower()]
    cause = hints[0] if hints else reason if start else "it is empty"
    return ValueError(f"{os.fspath(path)} is damaged, or no {kind}: {cause}")

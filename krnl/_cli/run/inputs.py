"""The NAME=VALUE arguments of `krnl run`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from ..._interop.files import formats, npy


def read_inputs(bindings: Sequence[str], output: Path) -> tuple[dict[str, npt.NDArray[Any]], dict[str, complex]]:
    """The arrays and the numbers, by name."""
    arrays: dict[str, npt.NDArray[Any]] = {}
    numbers: dict[str, complex] = {}
    for binding in bindings:
        name, _, value = binding.partition("=")
        if not value:
            raise ValueError(f"an input is NAME=FILE or NAME=NUMBER, as in x=in.npy, and {binding!r} is neither")
        if name in arrays or name in numbers:
            raise ValueError(f"{name} is given twice; give each name once")
        if (number := _number(value)) is None:
            arrays[name] = _array(name, os.path.expanduser(value), output)
        else:
            numbers[name] = number
    if not arrays:
        raise ValueError("at least one input must be a file, as in x=in.npy")
    return arrays, numbers


def _number(text: str) -> complex | None:
    for parse in (int, float) if os.path.isfile(text) else (int, float, complex):  # A file may be called j.
        with contextlib.suppress(ValueError):
            return parse(text)
    return None


def _array(name: str, value: str, output: Path) -> npt.NDArray[Any]:
    path, key = _file_and_key(value)
    with (npy.opened if _is_npy(path) else formats.opened)(path) as contents:
        is_replaced = output.exists() and any(map(output.samefile, filter(os.path.exists, contents.files)))
        if is_replaced and len(contents.arrays) > 1:
            raise ValueError(f"the output would replace all the arrays of {output} with one; choose another file")
        if key is None:
            key = next(iter(contents.arrays)) if len(contents.arrays) == 1 else name
            if key not in contents.arrays:
                raise ValueError(f"choose an array, as in {name}={path}:KEY; the file has {formats.listed(contents)}")
        try:
            return formats.chosen(path, contents, key).read(lambda size: None)
        except KeyError as error:
            raise ValueError(*error.args) from None


def _is_npy(path: Path) -> bool:
    """Unlike `load`, this command takes a .npy file of any name, even one that names another format."""
    if path.suffix.lower() not in formats.READERS:
        return not path.is_dir()
    with contextlib.suppress(OSError), path.open("rb") as file:  # Its reader says why it cannot be opened.
        return file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX
    return False


def _file_and_key(value: str) -> tuple[Path, str | None]:
    """Split FILE:KEY. Both may have colons of their own, so the longest file that exists wins."""
    colons = [at for at, letter in enumerate(value) if letter == ":"]
    end = next((at for at in (len(value), *reversed(colons)) if os.path.exists(value[:at])), len(value))
    return Path(value[:end]), value[end + 1 :] or None

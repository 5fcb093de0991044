"""The NAME=VALUE arguments of `krnl run`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
    for parse in (int, float, complex):
        with contextlib.suppress(ValueError):
            return parse(text)
    return None


def _array(name: str, value: str, output: Path) -> npt.NDArray[Any]:
    path, key = _file_and_key(value)
    is_known = path.is_dir() or path.suffix.lower() in formats.READERS
    with (formats.opened if is_known else npy.opened)(path) as contents:
        if len(contents.arrays) > 1 and output.exists() and output.samefile(path):
            raise ValueError(f"the output would replace all the arrays of {path} with one; choose another file")
        if key is None:
            key = next(iter(contents.arrays)) if len(contents.arrays) == 1 else name
            if key not in contents.arrays:
                raise ValueError(f"choose an array, as in {name}={path}:KEY; the file has {formats.listed(contents)}")
        try:
            return formats.chosen(path, contents, key).read(lambda size: None)
        except KeyError as error:
            raise ValueError(*error.args) from None


def _file_and_key(value: str) -> tuple[Path, str | None]:
    """Split FILE:KEY. Both may have colons of their own, so the longest file that exists wins."""
    colons = [at for at, letter in enumerate(value) if letter == ":"]
    end = next((at for at in (len(value), *reversed(colons)) if os.path.exists(value[:at])), len(value))
    return Path(value[:end]), value[end + 1 :] or None

"""NumPy's .npy format: one array."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..._base.dtypes import BF16, to_dtype
from ..._base.layout import Shape
from .disk import StrPath, damaged, named, replacing
from .stored import Contents, Stored, Write


@contextlib.contextmanager
def opened(path: StrPath) -> Iterator[Contents]:
    try:
        array: np.memmap[Any, Any] = np.lib.format.open_memmap(os.fspath(path), mode="r")
        _check_header_end(path, array)
    except OSError as error:
        raise named(error, path) from None
    except Exception as error:  # NumPy hands the header to Python's parser, and lets any of its errors through.
        reason = error if isinstance(error, ValueError) else "its header cannot be read"
        raise damaged(path, ".npy file of numbers", reason, np.lib.format.MAGIC_PREFIX) from None
    check_stored_dtype(array.dtype, os.fspath(path))
    yield Contents({"array": lambda: Stored.mapped(array)}, [path], is_single=True)


@contextlib.contextmanager
def writing(path: StrPath, dtype: np.dtype[Any], shape: Shape) -> Iterator[Write]:
    """Write one array in pieces. The file appears if the block succeeds."""
    check_dtype(dtype)
    with replacing(path) as partial, partial.open("wb") as file:
        yield begin(file, dtype, shape)


def begin(file: IO[bytes], dtype: np.dtype[Any], shape: Shape) -> Write:
    """Write the header. Not `np.save`, which writes through C's streams and misses an error in their last flush."""
    np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    return lambda elements: file.write(elements.ravel().view(np.uint8).data)


def check_dtype(dtype: np.dtype[Any]) -> None:
    if to_dtype(dtype) is BF16:
        raise TypeError("NumPy's files would lose the dtype bf16; cast to f32, or write a .safetensors file")


def check_stored_dtype(dtype: np.dtype[Any], where: str) -> None:
    if dtype == "V2":
        raise TypeError(f"{where} has lost its dtype; if it was bf16, read it with np.load and .view(krnl.bfloat16)")
    try:
        to_dtype(dtype)
    except TypeError as error:
        raise TypeError(f"{where}: {error}") from None


def _check_header_end(path: StrPath, array: np.memmap[Any, Any]) -> None:
    """A header whose stated length ends within its padding still parses, and would shift every element."""
    with Path(path).open("rb") as file:
        file.seek(array.offset - 1)
        if file.read(1) != b"\n" and file.seek(0, os.SEEK_END) > array.offset + array.nbytes:
            raise ValueError("its header is longer than it says")

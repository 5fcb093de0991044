"""The .safetensors format. Its library checks files and saves dicts, but maps no array and writes none in pieces."""

from __future__ import annotations

import contextlib
import functools
import json
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import safetensors.numpy

from ..._base.dtypes import C128, DTYPES_BY_NAME, to_dtype
from ..._base.layout import Shape
from .disk import StrPath, damaged, replacing
from .stored import Contents, Stored, Write

# A file with this metadata holds one array, and not a dict that happens to have that key.
_SINGLE_NAME = "array"
_SINGLE_KEY, _SINGLE_VALUE = "krnl", "single array"
_METADATA = "__metadata__"
_LENGTH_BYTES = 8  # A file starts with its header's length.


@contextlib.contextmanager
def opened(path: StrPath) -> Iterator[Contents]:
    yield contents(path)


def contents(path: StrPath) -> Contents:
    with Path(path).open("rb") as file:  # First, for Python's own errors, which name the file.
        try:
            with safetensors.safe_open(os.fspath(path), framework="numpy") as checked:
                names, metadata = checked.keys(), checked.metadata() or {}
        except safetensors.SafetensorError as error:
            raise damaged(path, "safetensors file", error) from None
        length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
        header = json.loads(file.read(length))
        data = np.memmap(file, mode="r")[_LENGTH_BYTES + length :]

    def stored(name: str) -> Stored:
        entry = header[name]
        if (dtype := DTYPES_BY_NAME.get(entry["dtype"].lower())) is None:
            raise TypeError(f"{os.fspath(path)}: krnl has no dtype {entry['dtype']}, which {name!r} has; convert it")
        return Stored.mapped(data[slice(*entry["data_offsets"])].view(dtype.numpy).reshape(entry["shape"]))

    is_single = metadata.get(_SINGLE_KEY) == _SINGLE_VALUE and names == [_SINGLE_NAME]
    return Contents({name: functools.partial(stored, name) for name in names}, [path], is_single)


def save(path: StrPath, arrays: Mapping[str, npt.NDArray[Any]], metadata: Mapping[str, str]) -> None:
    if _METADATA in arrays:
        raise ValueError(f"safetensors reserves the name {_METADATA!r}; choose another")
    with replacing(path) as partial:
        try:
            safetensors.numpy.save_file(dict(arrays), partial, dict(metadata) or None)
        except safetensors.SafetensorError as error:
            raise OSError(f"{os.fspath(path)} could not be written: {error}") from None


@contextlib.contextmanager
def writing(
    path: StrPath, dtype: np.dtype[Any], shape: Shape, metadata: Mapping[str, str] | None = None
) -> Iterator[Write]:
    """Write one array in pieces. The file appears if the block succeeds."""
    check_dtype(dtype)
    size = math.prod(shape) * dtype.itemsize
    header = {
        _METADATA: {**(metadata or {}), _SINGLE_KEY: _SINGLE_VALUE},
        _SINGLE_NAME: {"dtype": to_dtype(dtype).name.upper(), "shape": shape, "data_offsets": [0, size]},
    }
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)  # Aligns the elements.
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(len(text).to_bytes(_LENGTH_BYTES, "little") + text)
        yield lambda elements: file.write(elements.ravel().view(np.uint8).data)


def check_dtype(dtype: np.dtype[Any]) -> None:
    if to_dtype(dtype) is C128:
        raise TypeError("safetensors has no complex128; cast to complex64, or use a .npy or .npz file")


def check_metadata(metadata: object) -> None:
    if not isinstance(metadata, Mapping):
        raise TypeError(f'metadata must be a dict of strings, as in {{"format": "pt"}}, not {type(metadata).__name__}')
    for key, value in metadata.items():
        if not isinstance(key, str) or not isinstance(value, str):
            raise TypeError(f"metadata holds only strings, and {key!r}: {value!r} does not; use str() or json.dumps()")
    if _SINGLE_KEY in metadata:
        raise ValueError(f"krnl reserves the metadata key {_SINGLE_KEY!r}; choose another")

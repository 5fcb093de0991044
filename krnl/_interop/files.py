"""Arrays in .npy and .safetensors files."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from .._base import dlpack, host
from .._base.dtypes import BF16, C128, DTYPES_BY_NAME, to_dtype
from .._core.array import Array, asarray
from .._core.device import DeviceLike

# A .safetensors file with this metadata holds one array, and not a dict that happens to have that key.
_SINGLE_NAME = "array"
_SINGLE = {"krnl": "single array"}
_BAD_VALUE = (BufferError, OverflowError, TypeError, ValueError)


def save(path: str | os.PathLike[str], data: Any) -> None:
    """Write arrays to a .npy or .safetensors file.

    The file is replaced at once when all is written, so a failure leaves what was there.

    Args:
        path: The file, whose suffix chooses the format.
        data: An array, or for .safetensors also a dict of named arrays.

    Example:
        >>> krnl.save("x.npy", krnl.arange(3))
        >>> np.load("x.npy").tolist()
        [0, 1, 2]
    """
    if _is_npy(path):
        if isinstance(data, Mapping):
            raise TypeError("a .npy file holds one array; save a dict to a .safetensors file")
        array = _downloaded(data)
        check_npy_dtype(array.dtype)
        with writing_npy(path, array.dtype, array.shape) as write:
            write(array)
        return

    import safetensors.numpy

    named, metadata = (data, None) if isinstance(data, Mapping) else ({_SINGLE_NAME: data}, _SINGLE)
    for name in named:
        if not isinstance(name, str):
            raise TypeError(f"the name of an array must be a str, not {name!r}")
        if name == "__metadata__":
            raise ValueError("safetensors reserves the name '__metadata__'; choose another")
    arrays = {name: _downloaded_entry(name, array) for name, array in named.items()}
    with _replacing(path) as partial:
        try:
            safetensors.numpy.save_file(arrays, partial, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(f"{os.fspath(path)} could not be written: {error}") from None


def load(path: str | os.PathLike[str], device: DeviceLike | None = None) -> Any:
    """Read what `save` was given: an Array, or a dict of them.

    Another program's .safetensors file gives a dict. Nothing is ever unpickled.

    Args:
        path: A .npy or .safetensors file.
        device: The device to put the arrays on.

    Example:
        >>> np.save("x.npy", [1, 2])
        >>> krnl.load("x.npy").tolist()
        [1, 2]
    """
    if _is_npy(path):
        return asarray(mapped_npy(path), device=device)

    import ml_dtypes  # noqa: F401  Until then NumPy does not know the name "bfloat16", which safetensors asks for.
    import safetensors

    Path(path).open("rb").close()  # For Python's own errors, which name the file.
    try:
        with safetensors.safe_open(os.fspath(path), framework="numpy") as file:
            names = file.keys()
            for name in names:
                _check_stored_dtype(path, name, file.get_slice(name).get_dtype())
            arrays: dict[str, Array] = {name: asarray(file.get_tensor(name), device=device) for name in names}
            return arrays[_SINGLE_NAME] if file.metadata() == _SINGLE and names == [_SINGLE_NAME] else arrays
    except safetensors.SafetensorError as error:
        raise ValueError(f"{os.fspath(path)} is damaged, or no safetensors file: {error}") from None


def mapped_npy(path: str | os.PathLike[str]) -> npt.NDArray[Any]:
    """A .npy file's elements, which are read from the disk as they are used."""
    try:
        array: np.memmap[Any, Any] = np.lib.format.open_memmap(os.fspath(path), mode="r")
        _check_header_end(path, array)
    except OSError as error:
        raise _named(error, path) from None
    except Exception as error:  # NumPy hands the header to Python's parser, and lets any of its errors through.
        reason = error if isinstance(error, ValueError) else "its header cannot be read"
        raise ValueError(f"{os.fspath(path)} is damaged, or no .npy file of numbers: {reason}") from None
    if array.dtype == "V2":
        raise TypeError(f"{os.fspath(path)} has lost its dtype; if it was bf16, use np.load(path).view(krnl.bfloat16)")
    try:
        to_dtype(array.dtype)
    except TypeError as error:
        raise TypeError(f"{os.fspath(path)}: {error}") from None
    return array


def check_npy_dtype(dtype: np.dtype[Any]) -> None:
    if to_dtype(dtype) is BF16:
        raise TypeError("a .npy file would lose the dtype bf16; cast to f32, or use krnl.save with a .safetensors file")


@contextlib.contextmanager
def writing_npy(
    path: str | os.PathLike[str], dtype: np.dtype[Any], shape: tuple[int, ...]
) -> Iterator[Callable[[npt.NDArray[Any]], int]]:
    """A function that appends elements in C order, and gives their bytes. The file appears if the block succeeds.

    Not `np.save`, which writes through C's streams and misses an error in their last flush.
    """
    with _replacing(path) as partial, partial.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
        yield lambda elements: file.write(elements.ravel().data)


@contextlib.contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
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
        raise _named(error, path) from None
    finally:
        with contextlib.suppress(OSError):  # It is gone or was never made, and an error here would hide the cause.
            if sys.platform == "win32":
                partial.chmod(0o600)  # Windows does not delete a read-only file.
            partial.unlink()


def _named(error: OSError, path: str | os.PathLike[str]) -> OSError:
    """A failed write names no file, and other steps name the hidden one."""
    return error if error.errno is None else OSError(error.errno, error.strerror, os.fspath(path))


def _check_header_end(path: str | os.PathLike[str], array: np.memmap[Any, Any]) -> None:
    """A header whose stated length ends within its padding still parses, and would shift every element."""
    with Path(path).open("rb") as file:
        file.seek(array.offset - 1)
        if file.read(1) != b"\n" and file.seek(0, os.SEEK_END) > array.offset + array.nbytes:
            raise ValueError("its header is longer than it says")


def _is_npy(path: str | os.PathLike[str]) -> bool:
    suffix = Path(path).suffix.lower()
    if suffix not in (".npy", ".safetensors"):
        raise ValueError(f"the file's name chooses its format, so end {os.fspath(path)!r} in .npy or .safetensors")
    return suffix == ".npy"


def _downloaded(data: Any) -> npt.NDArray[Any]:
    array = host.to_numpy(dlpack.readable(data), None)
    return np.asarray(array, to_dtype(array.dtype).numpy, order="C")  # safetensors ignores strides.


def _downloaded_entry(name: str, data: Any) -> npt.NDArray[Any]:
    try:
        array = _downloaded(data)
        if to_dtype(array.dtype) is C128:
            raise TypeError("safetensors has no complex128; cast to complex64, or use a .npy file")
        return array
    except _BAD_VALUE as error:
        kind = next(kind for kind in _BAD_VALUE if isinstance(error, kind))  # A subclass may take other arguments.
        raise kind(f"the value of {name!r} cannot be saved: {error}") from None


def _check_stored_dtype(path: str | os.PathLike[str], name: str, dtype: str) -> None:
    if dtype.lower() not in DTYPES_BY_NAME:
        raise TypeError(f"{os.fspath(path)}: krnl has no dtype {dtype}, which {name!r} has; convert the file first")

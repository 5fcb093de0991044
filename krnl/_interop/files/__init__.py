"""`save` and `load`. They import the formats when called, so that other programs do not wait for those libraries."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from ..._base import dlpack, host
from ..._base.dtypes import to_dtype
from ..._base.errors import OutOfMemoryError
from ..._core import device as devices
from ..._core.array import Array, wrap
from ..._core.device import Device, DeviceLike
from ..._core.view import upload
from .progress import is_on_terminal, progress_bar
from .stored import Stored

LARGE_BYTES = 256 << 20  # A load of this much shows its progress on a terminal.
_BAD_VALUE = (BufferError, OverflowError, TypeError, ValueError)


def save(path: str | os.PathLike[str], data: Any, *, metadata: Mapping[str, str] | None = None) -> None:
    """Write arrays to a .npy, .npz or .safetensors file.

    The file is replaced at once when all is written, so a failure leaves what was there.

    Args:
        path: The file, whose suffix chooses the format.
        data: An array, or for .npz and .safetensors also a dict of named arrays.
        metadata: Strings by name, for the header of a .safetensors file.

    Example:
        >>> krnl.save("x.npz", {"x": krnl.arange(3)})
        >>> np.load("x.npz")["x"].tolist()
        [0, 1, 2]
    """
    from . import formats, npy, npz, safetensors

    suffix = formats.suffix_of(path, formats.WRITERS)
    if metadata is not None:
        safetensors.check_metadata(metadata)
        if suffix != ".safetensors":
            raise ValueError(f"a {suffix} file has no place for metadata; save to a .safetensors file")
    if not isinstance(data, Mapping):
        array, options = _downloaded(data), {"metadata": metadata} if metadata else {}
        with formats.WRITERS[suffix](path, array.dtype, array.shape, **options) as write:
            write(array)
    elif suffix == ".npz":
        npz.save(path, _entries(data, npy.check_dtype))
    elif suffix == ".safetensors":
        safetensors.save(path, dict(_entries(data, safetensors.check_dtype)), metadata or {})
    else:
        raise TypeError("a .npy file holds one array; save a dict to a .npz or .safetensors file")


def load(
    path: str | os.PathLike[str],
    device: DeviceLike | None = None,
    *,
    names: Iterable[str] | None = None,
    progress: bool | None = None,
) -> Any:
    """Read what `save` was given: an Array, or a dict of them.

    Another program's .npz or .safetensors file gives a dict, as does a sharded model. Nothing is ever unpickled.

    Args:
        path: A .npy, .npz or .safetensors file, a model's .safetensors.index.json, or the folder of a model.
        device: The device to put the arrays on.
        names: The arrays to read, by default all. The result is then a dict in this order.
        progress: Whether to show a bar on the standard error; by default for 256 MiB or more, on a terminal.

    Example:
        >>> np.savez("x.npz", a=[1, 2], b=[3])
        >>> krnl.load("x.npz", names=["a"])["a"].tolist()
        [1, 2]
    """
    from . import formats

    if names is not None:
        names = names if isinstance(names, str) else list(names)
        if isinstance(names, str) or not all(isinstance(name, str) for name in names):
            raise TypeError('names must be a list of strings, as in names=["weight"]')
        if Path(path).suffix.lower() == ".npy":
            raise ValueError(f"{os.fspath(path)} holds one array, which has no name; leave out names=")
    with formats.opened(path) as contents:
        try:
            wanted = {x: formats.chosen(path, contents, x) for x in (contents.arrays if names is None else names)}
        except TypeError as error:
            raise TypeError(f"{error}; names= can choose the other arrays") from None
        arrays = _uploaded(Path(path), wanted, devices.resolve(device), progress)
    return arrays.popitem()[1] if contents.is_single and names is None else arrays


def _uploaded(path: Path, wanted: Mapping[str, Stored], device: Device, progress: bool | None) -> dict[str, Array]:
    total = sum(stored.nbytes for stored in wanted.values())
    if total > device.memory.limit:
        raise OutOfMemoryError(
            f"the arrays of {path} take {total:,} bytes, and the device's limit is {device.memory.limit:,}; "
            "choose some with names=, or raise Device.memory.limit"
        )
    if progress is None:
        progress = total >= LARGE_BYTES and is_on_terminal()
    with progress_bar(path.name, total, progress) as advance:
        return {x: wrap(upload(device, y.read(advance), advance if y.is_mapped else None)) for x, y in wanted.items()}


def _downloaded(data: Any) -> npt.NDArray[Any]:
    array = host.to_numpy(dlpack.readable(data), None)
    return np.asarray(array, to_dtype(array.dtype).numpy, order="C")  # safetensors ignores strides.


def _entries(
    data: Mapping[Any, Any], check_dtype: Callable[[np.dtype[Any]], None]
) -> Iterator[tuple[str, npt.NDArray[Any]]]:
    for name, value in data.items():
        if not isinstance(name, str):
            raise TypeError(f"the name of an array must be a str, not {name!r}")
        try:
            array = _downloaded(value)
            check_dtype(array.dtype)
        except _BAD_VALUE as error:
            kind = next(kind for kind in _BAD_VALUE if isinstance(error, kind))  # A subclass may take other arguments.
            raise kind(f"the value of {name!r} cannot be saved: {error}") from None
        yield name, array

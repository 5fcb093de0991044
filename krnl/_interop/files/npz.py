"""NumPy's .npz format: a zip archive of .npy files.

`np.load` cannot tell an array's dtype and size without unpacking it, and `np.savez` reserves some names.
"""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
from tqdm.utils import CallbackIOWrapper

from ..._base.layout import Shape
from ..._runtime.staging import Advance
from . import npy
from .disk import StrPath, damaged, named, replacing
from .stored import Contents, Stored, Write

_SINGLE_MEMBER = "arr_0.npy"  # As `np.savez` calls an array that has no name.
_SINGLE_COMMENT = b"krnl: single array"
# Zipping a folder adds its own entry, and on macOS the Finder's files.
_NOT_DATA = re.compile(r"/$|(^|/)\.DS_Store$|^__MACOSX/(.*/)?\._")


@contextlib.contextmanager
def opened(path: StrPath) -> Iterator[Contents]:
    with _reading(path):
        archive = zipfile.ZipFile(path)
    with archive:
        members = [x for x in archive.infolist() if not _NOT_DATA.search(x.filename)]
        arrays = {x.filename.removesuffix(".npy"): functools.partial(_stored, path, archive, x) for x in members}
        yield Contents(arrays, [path], [x.comment for x in members] == [_SINGLE_COMMENT])


def save(path: StrPath, arrays: Iterable[tuple[str, npt.NDArray[Any]]]) -> None:
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays:
            member = f"{name}.npy"
            if zipfile.ZipInfo(member).filename != member or _NOT_DATA.search(member):
                raise ValueError(f"a zip archive cannot hold the name {name!r}; choose another")
            with archive.open(member, "w", force_zip64=True) as file:
                npy.begin(file, array.dtype, array.shape)(array)


@contextlib.contextmanager
def writing(path: StrPath, dtype: np.dtype[Any], shape: Shape) -> Iterator[Write]:
    """Write one array in pieces. The file appears if the block succeeds."""
    npy.check_dtype(dtype)
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        member = zipfile.ZipInfo(_SINGLE_MEMBER)
        member.comment = _SINGLE_COMMENT
        with archive.open(member, "w", force_zip64=True) as file:
            yield npy.begin(file, dtype, shape)


def _stored(path: StrPath, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Stored:
    def read(advance: Advance) -> npt.NDArray[Any]:
        with _reading(path, member), archive.open(member) as file:
            advance(stored.nbytes - member.file_size)  # The header is no part of the total.
            counted: Any = CallbackIOWrapper(advance, file)
            return np.lib.format.read_array(counted, allow_pickle=False)

    where = f"{member.filename.removesuffix('.npy')!r} in {os.fspath(path)}"
    with _reading(path, member), archive.open(member) as file:
        is_array = member.filename.endswith(".npy") or file.read(16).startswith(np.lib.format.MAGIC_PREFIX)
    if not is_array:
        raise TypeError(f"{where} is no array")
    with _reading(path, member), archive.open(member) as file:
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)
        stored = Stored(dtype, shape, read)
        # This also makes `read` reach the member's end, where zipfile compares the checksum.
        if not dtype.hasobject and file.tell() + stored.nbytes != member.file_size:
            raise ValueError("its length is not what its header says")
    npy.check_stored_dtype(dtype, where)
    return stored


@contextlib.contextmanager
def _reading(path: StrPath, member: zipfile.ZipInfo | None = None) -> Iterator[None]:
    """Name the file in the errors of zipfile, its decompressors and NumPy's parser, which have no common class."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # A damaged offset gives EINVAL.
            raise named(error, path) from None
        reason = f"in {member.filename!r}, {error}" if member else "its list of members is missing or broken"
        raise damaged(path, ".npz file of numbers", reason, b"PK\x03\x04") from None

"""A model in several .safetensors files, with a JSON index whose `weight_map` gives the file of each array."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from . import safetensors
from .disk import StrPath, damaged
from .stored import Contents, Stored

MAX_INDEX_BYTES = 100_000_000  # As for the header of a .safetensors file.
_SHARD = re.compile(r"-\d+-of-\d+\b")


def model_in(folder: StrPath) -> Path:
    """The index, or else the .safetensors file, of a folder that holds one model."""
    files = sorted(x for x in Path(folder).iterdir() if not x.name.startswith("."))
    indexes = [x for x in files if re.search(r"\.safetensors\.index\b.*\.json$", x.name.lower())]
    tensors = [x for x in files if x.suffix.lower() == ".safetensors"]
    models = indexes + [x for x in tensors if not _SHARD.search(x.name)]
    if len(models) > 1:
        raise ValueError(f"{os.fspath(folder)} holds several models; name one of {', '.join(x.name for x in models)}")
    if not models:
        missing = "shards, but not their .safetensors.index.json" if tensors else "no .safetensors file or index"
        raise FileNotFoundError(f"the folder {os.fspath(folder)} holds {missing}")
    return models[0]


@contextlib.contextmanager
def opened(path: StrPath) -> Iterator[Contents]:
    @functools.cache
    def shard(file: str) -> Contents:
        return safetensors.contents(_shard_path(Path(path), file))

    def stored(name: str, file: str) -> Stored:
        if name not in shard(file).arrays:
            raise ValueError(f"{os.fspath(path)} puts {name!r} in {file}, which lacks it; are they of one revision?")
        return shard(file).arrays[name]()

    files = _weight_map(path)
    arrays = {name: functools.partial(stored, name, file) for name, file in files.items()}
    yield Contents(arrays, [Path(path).parent / file for file in set(files.values())])


def _weight_map(path: StrPath) -> dict[str, str]:
    with Path(path).open("rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_INDEX_BYTES:
            raise ValueError(f"an index may have {MAX_INDEX_BYTES:,} bytes, and {os.fspath(path)} has more")
        try:
            index = json.loads(file.read(MAX_INDEX_BYTES))
        except (RecursionError, ValueError) as error:
            raise damaged(path, "safetensors index", error) from None
    files = index.get("weight_map") if isinstance(index, dict) else None
    if not isinstance(files, dict) or not all(isinstance(file, str) for file in files.values()):
        raise damaged(path, "safetensors index", 'it has no "weight_map" from names to files')
    return files


def _shard_path(index: Path, file: str) -> Path:
    """Whoever wrote the index must not choose which of the user's files are read."""
    if not file.lower().endswith(".safetensors") or "\0" in file:
        raise ValueError(f"{index} names {file!r}, which is no .safetensors file; krnl reads no pickles")
    written = PureWindowsPath(file)  # Which knows both separators.
    path, folders = index.parent.joinpath(*written.parts), _allowed_folders(index.parent.resolve())
    if written.anchor or ".." in written.parts or not any(map(Path(os.path.realpath(path)).is_relative_to, folders)):
        raise ValueError(
            f"{index} names {file!r}, which leads out of its folder; if you trust it, load that file itself"
        )
    if not path.is_file():
        raise FileNotFoundError(f"{index} names the shard {file!r}, which is missing; is the download complete?")
    return path


def _allowed_folders(folder: Path) -> list[Path]:
    """In Hugging Face's cache, a snapshot's files are links to the blobs of its repository, or of the whole cache."""
    snapshots = [x for x in folder.parents if x.name == "snapshots" and "--" in x.parent.name]
    return [folder, *(owner / "blobs" for x in snapshots for owner in x.parents[:2])]

"""Where krnl's data is: inside the package in a wheel, beside it in a checkout."""

import hashlib
import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_INSTALLED = (_PACKAGE / "_data").is_dir()
_DATA = _PACKAGE / "_data" if _INSTALLED else _PACKAGE.parent

OPS_TABLE = _DATA / "ops.yaml"
SHADERS = _DATA / "shaders"
PREBUILT = _DATA / "spirv" if _INSTALLED else _DATA / "build" / "shaders"
SELFTEST_ANSWERS = _DATA / "answers.npz" if _INSTALLED else _DATA / "build" / "answers.npz"
CHECKSUM_BYTES = 32


def cache_directory() -> Path:
    if chosen := os.environ.get("KRNL_CACHE_DIR"):
        return Path(chosen).expanduser()
    import platformdirs  # Slow to import, and often not needed.

    return platformdirs.user_cache_path("krnl", appauthor=False)


def write_atomically(path: Path, data: bytes) -> None:
    """Write so that other processes see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_checked(path: Path, data: bytes) -> None:
    """Write a cache's entry with a checksum at its end, since damaged code can crash a driver."""
    write_atomically(path, data + hashlib.sha256(data).digest())


def read_checked(path: Path) -> bytes | None:
    """What `write_checked` wrote, or None if that is missing or damaged."""
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    data, checksum = entry[:-CHECKSUM_BYTES], entry[-CHECKSUM_BYTES:]
    return data if hashlib.sha256(data).digest() == checksum else None

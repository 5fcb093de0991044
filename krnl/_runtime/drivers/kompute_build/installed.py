"""Telling krnl's build of `kp` from any other, without importing it: a stock one configures logging."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
from pathlib import Path

_HERE = Path(__file__).parent


@functools.cache
def recipe() -> str:
    """Return a key that changes with anything that goes into the build."""
    files = (_HERE / name for name in ("edits.py", "support.hpp", "bindings.hpp"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def find() -> Path | None:
    """The `kp` that Python would import."""
    specification = importlib.util.find_spec("kp")
    return Path(specification.origin) if specification and specification.origin else None


def stamp_file(module: Path) -> Path:
    return module.with_name(module.name + ".krnl")


def stamp(module: Path, recipe: str) -> str:
    # The size notices a module that was replaced under its stamp.
    return f"{recipe} {module.stat().st_size}"


def recipe_of(module: Path | None) -> str | None:
    """The recipe by which krnl built this module, if it did."""
    try:
        text = stamp_file(module).read_text(encoding="utf-8", errors="replace") if module else ""
        found = text.partition(" ")[0]
        return found if module and text == stamp(module, found) else None
    except OSError:
        return None


def is_current() -> bool:
    return recipe_of(find()) == recipe()

"""The files in shaders/: finding a routine by name and dtype, and resolving includes."""

from __future__ import annotations

import functools
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from .._base import resources
from .._base.dtypes import DType
from .._base.errors import CompileError

_INCLUDE = re.compile(r'#include "([^"]+)"')
_F64_LITERAL = re.compile(r"\bF64\(([-+]?[0-9][0-9a-fA-FxXpP.+-]*)\)")
_SUFFIXES = "bool|i32|u32|int32|i64|u64|int64|f16|bf16|half|f32|f64|c64|c128"
_DEFINITION = re.compile(rf"^(\w+) (\w+)_({_SUFFIXES})\(([^)]*)\)", re.MULTILINE)


@dataclass(frozen=True)
class Routine:
    function: str
    file: str
    returns: str  # GLSL types.
    takes: tuple[str, ...]


def suffixes(dtype: DType) -> tuple[str, ...]:
    """The variants of a routine that can serve a dtype, best first."""
    if dtype.is_half:
        return dtype.name, "half", "f32"
    if dtype.is_integer:
        width = max(dtype.bits, 32)
        return f"{dtype.name[0]}{width}", f"int{width}"
    return (dtype.name,)


class Library:
    """A folder of GLSL, read once."""

    def __init__(self, root: Path) -> None:
        self.files = {
            path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
            for pattern in ("*.glsl", "*.comp", "*.jinja")
            for path in sorted(root.rglob(pattern))
        }
        self.routines: dict[str, dict[str, Routine]] = {}
        for file, text in self.files.items():
            if not file.startswith("math/") or "/fits/" in file:
                continue
            for returns, name, suffix, parameters in _DEFINITION.findall(text):
                takes = tuple(parameter.split()[0] for parameter in parameters.split(",") if parameter)
                self.routines.setdefault(name, {})[suffix] = Routine(f"{name}_{suffix}", file, returns, takes)

    def routine(self, name: str, dtype: DType) -> Routine | None:
        variants = self.routines.get(name, {})
        return next((variants[suffix] for suffix in suffixes(dtype) if suffix in variants), None)

    def flatten(self, text: str, label: str) -> str:
        """Self-contained GLSL: each include once, with `#line` marks so that errors name real files."""
        return "\n".join(self._expand(text, label, set())) + "\n"

    def _expand(self, text: str, label: str, included: set[str]) -> list[str]:
        lines = []
        for number, line in enumerate(_spell_f64_literals(text).splitlines(), start=1):
            include = _INCLUDE.match(line)
            if not include:
                lines.append(line)
                continue
            file = include[1]
            if file not in self.files:
                raise CompileError(f"{label}:{number} includes shaders/{file}, which does not exist")
            if file not in included:
                included.add(file)
                lines.append(f'#line 1 "shaders/{file}"')
                lines += self._expand(self.files[file], f"shaders/{file}", included)
            lines.append(f'#line {number + 1} "{label}"')
        return lines


@functools.lru_cache(maxsize=256)
def _spell_f64_literals(text: str) -> str:
    """Spell each `F64(0.1)` as two words, since a GLSL double literal would need the Float64 feature."""

    def words(match: re.Match[str]) -> str:
        value = float.fromhex(match[1]) if "x" in match[1].lower() else float(match[1])
        low, high = struct.unpack("<II", struct.pack("<d", value))
        return f"f64({low:#010x}u, {high:#010x}u)"

    return _F64_LITERAL.sub(words, text)


@functools.cache
def library() -> Library:
    return Library(resources.SHADERS)

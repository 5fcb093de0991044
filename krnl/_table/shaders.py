"""The files in shaders/: finding a routine by name and dtype, and resolving includes."""

from __future__ import annotations

import functools
import hashlib
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._base import resources
from .._base.dtypes import BOOL, C64, C128, F32, F64, U32, U64, DType
from .._base.errors import CompileError
from . import glsl_names

# The types that a routine may return, each with the dtype that it stands for if that is not the routine's own.
HELD_IN = {"bool": BOOL, "uint": U32, "uvec2": U64, "float": F32, "f64": F64, "vec2": C64, "c128": C128}

_INCLUDE = re.compile(r'#include "([^"]+)"')
_USERS_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"')
_VERSION = re.compile(r"^[ \t]*#[ \t]*version\b[ \t\w]*")
# What could ask more of a device than the kernels that a routine goes into do.
_NOT_IN_ROUTINES = re.compile(r"\b(double|d(vec|mat)[234]\w*|[0-9][\w.]*(lf|LF)|layout|shared)\b|#\s*extension")
_USERS_PREFIX = re.compile(r"\buser[0-9a-f]{12}_")
_F64_LITERAL = re.compile(r"\bF64\(([-+]?[0-9][0-9a-fA-FxXpP.+-]*)\)")
_SUFFIXES = "bool|i32|u32|int32|i64|u64|int64|f16|bf16|half|f32|f64|c64|c128"
_QUALIFIER = "|".join(glsl_names.QUALIFIERS)
_DEFINITION = re.compile(
    rf"^[ \t]*(?:(?:{_QUALIFIER})\s+)*(\w+)\s+(\w+)_({_SUFFIXES})\s*\(([^)]*)\)\s*\{{", re.MULTILINE
)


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
    """A folder of GLSL, read once, and the files of users' tables."""

    def __init__(self, root: Path) -> None:
        self.files = {
            path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
            for pattern in ("*.glsl", "*.comp", "*.jinja")
            for path in sorted(root.rglob(pattern))
        }
        self.routines: dict[str, dict[str, Routine]] = {}
        for file, text in self.files.items():
            if file.startswith("math/") and "/fits/" not in file:
                for name, suffix, routine in _routines_in(file, text):
                    self.routines.setdefault(name, {})[suffix] = routine
        self.routine_functions = {x.function for variants in self.routines.values() for x in variants.values()}
        self._users_files: dict[str, str] = {}

    def text(self, file: str) -> str:
        return self._users_files.get(file) or self.files[file]

    def file_of(self, function: str) -> str | None:
        """The file that defines a GLSL function, such as sin_f32, if that is one of krnl's routines."""
        name, _, suffix = function.rpartition("_")
        return self.routines[name][suffix].file if function in self.routine_functions else None

    def take_includes(self, glsl: str, label: str) -> tuple[list[str], str]:
        """The files that a user's GLSL includes, and that GLSL without its `#include` and `#version`, line for line."""
        files, lines = [], re.split(r"\r\n?|\n", glsl.removeprefix("\ufeff"))
        code = glsl_names.without_comments("\n".join(lines)).split("\n")
        for at, line in enumerate(lines):
            if "\0" in line:  # The compiler would take it for the end.
                raise CompileError(f"{label}:{at + 1}: this line has a NUL; remove it, or save the file as UTF-8")
            if include := _USERS_INCLUDE.match(code[at]):
                files.append(self._checked_include(include[1], f"{label}:{at + 1}"))
            lines[at] = _VERSION.sub("", _USERS_INCLUDE.sub("", line))
        return files, "\n".join(lines)

    def _checked_include(self, file: str, place: str) -> str:
        if file in self.files and file.startswith("math/"):
            return file
        folder, _, name = file.removesuffix(".glsl").rpartition("/")
        example = self.file_of(f"{name}_{folder.rpartition('/')[2]}") or "math/f32/exp.glsl"
        raise CompileError(f'{place}: cannot include {file}; only krnl\'s routines can be, as in #include "{example}"')

    def add_users_file(self, label: str, glsl: str) -> dict[str, str]:
        """Take in a table's routines, and return the name that each has here.

        All that the file declares gets a prefix, since it may share a kernel with any of ours and with other users'.
        """
        includes, glsl = self.take_includes(glsl, label)
        prefix = f"user{hashlib.sha256(repr((label, includes, glsl)).encode()).hexdigest()[:12]}_"
        code = glsl_names.without_comments(glsl)
        if refused := _NOT_IN_ROUTINES.search(code):
            raise CompileError(f"{label}: a table's routines run on any device, so they cannot use `{refused[0]}`")
        names = glsl_names.declared(glsl) - glsl_names.foreign_members(glsl)
        lines = [*(f'#include "{x}"' for x in ("lib/complex.glsl", *includes)), f'#line 1 "{label}"']
        self._users_files[file := f"{prefix}file"] = "\n".join([*lines, glsl_names.prefixed(glsl, names, prefix)])
        own = {}
        for name, suffix, routine in _routines_in(file, glsl_names.prefixed(code, names, prefix)):
            if name.startswith(prefix):
                self.routines.setdefault(name, {})[suffix] = routine
                own[name.removeprefix(prefix)] = name
        return own

    def routine(self, name: str, dtype: DType) -> Routine | None:
        variants = self.routines.get(name, {})
        return next((variants[suffix] for suffix in suffixes(dtype) if suffix in variants), None)

    def flatten(self, text: str, label: str) -> str:
        """Self-contained GLSL: each include once, with `#line` marks so that errors name real files."""
        return "\n".join(self._expand(text, label, set())) + "\n"

    def _expand(self, text: str, label: str, included: set[str]) -> list[str]:
        lines = []
        # Not `splitlines`, which would also end a comment at a form feed.
        for number, line in enumerate(_spell_f64_literals(text).removesuffix("\n").split("\n"), start=1):
            include = _INCLUDE.match(line)
            if not include:
                lines.append(line)
                continue
            file = include[1]
            if file not in self.files and file not in self._users_files:
                raise CompileError(f"{label}:{number} includes shaders/{file}, which does not exist")
            if file not in included:
                included.add(file)
                lines.append(f'#line 1 "shaders/{file}"')
                lines += self._expand(self.text(file), f"shaders/{file}", included)
            lines.append(f'#line {number + 1} "{label}"')
        return lines


def as_written(text: str) -> str:
    """Take the prefixes of `add_users_file` out of a message."""
    return _USERS_PREFIX.sub("", text)


def _routines_in(file: str, text: str) -> Iterator[tuple[str, str, Routine]]:
    """Yield each routine with its name and suffix."""
    for returns, name, suffix, parameters in _DEFINITION.findall(text):
        takes = tuple(words[-2] for parameter in parameters.split(",") if len(words := parameter.split()) > 1)
        yield name, suffix, Routine(f"{name}_{suffix}", file, returns, takes)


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

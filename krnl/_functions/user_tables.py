"""Users' own tables of ops, whose functions pickle with the table's text."""

from __future__ import annotations

import functools
import os
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _table
from .._core.array import Array
from .table_ops import functions_of


def load_ops(path: str | os.PathLike[str]) -> types.SimpleNamespace:
    """Read a table with the schema of ops.yaml. Each of its ops is an attribute of the result.

    A pickle of the result or of an op carries the table and its GLSL, so it opens where the files are missing.

    Args:
        path: The YAML file.

    Example:
        >>> with open("mine.yaml", "w") as file:
        ...     print("{version: 1, ops: {triple: {dtypes: [float], expr: 3 * x}}}", file=file)
        >>> krnl.load_ops("mine.yaml").triple([1.0, 2.0]).tolist()
        [3.0, 6.0]
    """
    given: object = path
    # Stored pickles pass a file's name and contents, as they may call only what is public.
    source = _Source(*given) if isinstance(given, tuple) else _read(Path(path))
    return types.SimpleNamespace(**_functions_of(source))


@dataclass(frozen=True)
class _Source:
    """A table's text, which unpickles as the namespace of its ops."""

    file: str
    data: bytes
    glsl: bytes | None = None  # Of the file that it names under `shaders`.

    def __reduce__(self) -> tuple[Any, ...]:
        return load_ops, ((self.file, self.data, self.glsl),)


def _read(path: Path) -> _Source:
    data = _table.read(path)
    return _Source(str(path), data, _table.read_glsl(path, data))


class _Function:
    """A picklable wrapper of an op's function, since a plain one pickles only as a name to import."""

    __name__: str

    def __init__(self, function: Callable[..., Array], source: _Source) -> None:
        functools.update_wrapper(self, function)
        self._function, self._source = function, source

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Array:
        return self._function(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Array]:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._source, self.__name__)

    def __copy__(self) -> _Function:
        return self  # `copy` would pass the source to `getattr` without unpickling it.

    def __repr__(self) -> str:
        return f"<op {self.__name__} of {self._source.file}>"


@functools.cache
def _functions_of(source: _Source) -> dict[str, _Function]:
    """Return a table's functions, cached: kernels are kept by op, so new ops with each task would build them again."""
    ops = _table.parse(source.file, source.data, _table.builtin().values(), source.glsl)
    plain = functions_of(ops.values(), Path(source.file).stem)
    wrapped = {function: _Function(function, source) for function in plain.values()}
    return {name: wrapped[function] for name, function in plain.items()}

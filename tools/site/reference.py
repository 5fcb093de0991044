"""The API reference as Markdown, from the live objects, since many are made from ops.yaml and have no source."""

from __future__ import annotations

import ast
import enum
import functools
import importlib
import inspect
import posixpath
import re
import textwrap
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import krnl
from krnl import _table
from tools import pages, write_docs

_MODULES = ("fft", "linalg", "random", "sparse", "torch", "dask", "array_api")
PAGES = {f"docs/api/{name}.md": name for name in ("classes", "ops", "functions", "constants", *_MODULES)}
SUMMARIES = ("docs/ops.md", "docs/functions.md")  # Each row of their tables starts with a call.


def page(path: str) -> str:
    name = PAGES[path]
    if name == "torch":
        return "\n\n".join(_from_source("torch"))
    if name in _MODULES:
        module = importlib.import_module(f"krnl.{name}")
        head = [f"# krnl.{name}", _markdown(module.__doc__)]
    else:
        head = [f"# {name.capitalize()} of krnl"]
    entries = (_entry(dotted, value) for dotted, (value, home) in _public().items() if home == path)
    return "\n\n".join([*head, *(block for entry in entries for block in entry if block)])


def with_links(summary: str, path: str) -> str:
    """Link the call that starts a row to its entry."""

    def linked(call: re.Match[str]) -> str:
        return f"[{call[0]}]({_address(dotted, path)})" if (dotted := f"krnl.{call[1]}") in _public() else call[0]

    return re.sub(r"(?m)(?<=^\| )`(\w+)\([^`]*`", linked, summary)


@functools.cache
def _public() -> dict[str, tuple[Any, str]]:
    """Each public object and its page, by its dotted name."""
    found: dict[str, tuple[Any, str]] = {}
    for name in sorted(dir(krnl), key=str.lower):
        if not inspect.ismodule(value := getattr(krnl, name)):
            is_op = name in _table.by_any_name(_table.builtin_rows().values())
            kind = "ops" if is_op else "functions" if callable(value) else "constants"
            kind = "classes" if inspect.isclass(value) and not name.islower() else kind
            found |= {dotted: (x, f"docs/api/{kind}.md") for dotted, x in _within(f"krnl.{name}", value)}
    for name in _MODULES:
        if name != "torch":
            module = importlib.import_module(f"krnl.{name}")
            found |= {dotted: (x, f"docs/api/{name}.md") for dotted, x in _within(module.__name__, module)}
    return found


def _within(dotted: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The value itself unless it is a module, and then its public members."""
    if isinstance(value, ModuleType):
        for name in sorted(value.__all__, key=lambda name: (inspect.ismodule(getattr(value, name)), name.lower())):
            yield from _within(f"{dotted}.{name}", getattr(value, name))
        return
    yield dotted, value
    if inspect.isclass(value):
        own = {name: x for base in value.__mro__[::-1] if _is_krnls(base) for name, x in vars(base).items()}
        for name in sorted(own, key=str.lower):
            is_member = callable(own[name]) or isinstance(own[name], property | classmethod)
            if is_member and (name == "__call__" or not name.startswith("_")):
                yield f"{dotted}.{name}", getattr(value, name)


def _is_krnls(value: Any) -> bool:
    return str(value.__module__).partition(".")[0] == "krnl"


@functools.cache
def _homes() -> dict[int, str]:
    """Where each object that has several names is described: under the shortest path, and there by its own name."""

    def rank(dotted: str) -> tuple[int, bool]:
        return dotted.count("."), not dotted.endswith(f".{getattr(_public()[dotted][0], '__name__', '')}")

    return {id(_public()[dotted][0]): dotted for dotted in sorted(_public(), key=rank)[::-1]}


def _address(dotted: str, source: str) -> str:
    return f"{posixpath.relpath(_public()[dotted][1], posixpath.dirname(source))}#{dotted}"


def _entry(dotted: str, value: Any) -> Iterator[str]:
    owner, _, name = dotted.rpartition(".")
    is_member = owner in _public()
    shown = f"{owner.rpartition('.')[2]}.{name}" if is_member else dotted
    yield _heading(dotted, shown, 3 if is_member else 2)
    if not callable(value) and not isinstance(value, property):
        yield f"`{value!r}`"
    elif (home := _homes()[id(value)]) != dotted:
        yield f"The same as [`{home}`]({_address(home, _public()[dotted][1])})."
    elif inspect.isclass(value):
        yield from _class(shown, value)
    else:
        yield "" if isinstance(value, property) else _code(shown + _signature(value))
        yield _markdown(inspect.getdoc(value))
        if owner == "krnl" and (op := _table.builtin().get(name)) and (bound := write_docs.bounds(op)):
            yield f"[Error bound](../accuracy.md), in ULP: {bound}"


def _class(shown: str, value: type) -> Iterator[str]:
    docstring = inspect.getdoc(value) or ""
    if "\nArgs:\n" in docstring:  # Only krnl makes instances of the others.
        yield _code(shown + _signature(value))
    yield _markdown(docstring)
    if issubclass(value, enum.Enum):
        yield "Members: " + ", ".join(f"`{name}` = {member.value}" for name, member in value.__members__.items())
    if issubclass(value, Exception):
        yield "Derives from " + " and ".join(f"`{base.__name__}`" for base in value.__bases__) + "."


def _from_source(name: str) -> Iterator[str]:
    """The page of a module whose import needs a large package. Its names are functions that it imports."""
    package = pages.ROOT / "krnl"
    module = ast.parse((package / f"{name}.py").read_text(encoding="utf-8"))
    (listed,) = (x for x in module.body if isinstance(x, ast.Assign) and ast.unparse(x.targets[0]) == "__all__")
    homes = {alias.name: x.module for x in module.body if isinstance(x, ast.ImportFrom) for alias in x.names}
    yield f"# krnl.{name}"
    yield _markdown(ast.get_docstring(module))
    for export in ast.literal_eval(listed.value):
        source = package.joinpath(*str(homes[export]).split(".")).with_suffix(".py").read_text(encoding="utf-8")
        (function,) = (x for x in ast.parse(source).body if isinstance(x, ast.FunctionDef) and x.name == export)
        dotted = f"krnl.{name}.{export}"
        yield _heading(dotted, dotted, 2)
        yield _code(f"{dotted}({ast.unparse(function.args)})")
        yield _markdown(ast.get_docstring(function))


def _heading(dotted: str, shown: str, level: int) -> str:
    anchor = dotted.replace("__", "")  # Markdown would read those as bold.
    return f"{'#' * level} `{shown}` {{#{anchor}}}"


def _signature(function: Callable[..., Any]) -> str:
    """Without annotations, which are mostly private aliases."""
    parameters = [x.replace(annotation=x.empty) for x in inspect.signature(function).parameters.values()]
    return str(inspect.Signature([x for x in parameters if x.name != "self"]))


def _code(text: str, language: str = "python") -> str:
    return f"```{language}\n{text}\n```"


def _escaped(prose: str) -> str:
    """Only backticks are markup in a docstring."""
    parts = re.split(r"(`[^`]*`)", prose)
    parts[::2] = (re.sub(r"[\\*_\[\]]", r"\\\g<0>", part).replace("<", "&lt;") for part in parts[::2])
    return "".join(parts)


def _markdown(docstring: str | None) -> str:
    """Convert a docstring in Google's style."""

    def section(title: str, body: str) -> str:
        if body.startswith(">>>"):
            return _code(body, "pycon")
        items = (" ".join(item.split()).partition(": ") for item in re.split(r"\n(?=\S)", body))
        return f"**{title}**\n\n" + "\n".join(f"- `{names}`: {_escaped(text)}" for names, _, text in items)

    prose, *rest = re.split(r"(?m)^(\w+):\n((?:    .*\n?|\n(?=    ))+)", docstring or "")
    blocks = [_escaped(prose)]
    for title, body, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        blocks += [section(title, textwrap.dedent(body).strip()), _escaped(after)]
    return "\n\n".join(block.strip() for block in blocks if block.strip())

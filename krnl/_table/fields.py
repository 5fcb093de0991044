"""Reading the values of a table as text, names, numbers and dtypes, with errors that give the file and the line."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import NoReturn, TypeVar

from .._base.dtypes import ALL_DTYPES, DType, to_dtype
from . import shaders, yaml_nodes
from .checks import name_problem, suggestion
from .yaml_nodes import Node

T = TypeVar("T")

MAX_BYTES = 1 << 20

GROUPS = {
    "signed": [dtype for dtype in ALL_DTYPES if dtype.kind == "signed"],
    "unsigned": [dtype for dtype in ALL_DTYPES if dtype.kind == "unsigned"],
    "int": [dtype for dtype in ALL_DTYPES if dtype.is_integer],
    "half": [dtype for dtype in ALL_DTYPES if dtype.is_half],
    "float": [dtype for dtype in ALL_DTYPES if dtype.is_float],
    "complex": [dtype for dtype in ALL_DTYPES if dtype.is_complex],
    **{dtype.name: [dtype] for dtype in ALL_DTYPES},
}


class TableError(ValueError):
    """A mistake in a table. The message starts with the file, the line and the op."""


class FieldReader:
    """Each method gives a node's value, or raises TableError."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.op = ""  # The row being read.

    def root(self, data: bytes) -> Node:
        if len(data) > MAX_BYTES:
            self.fail(1, f"a table may have {MAX_BYTES} bytes; split this one")
        try:
            return yaml_nodes.read(data)
        except yaml_nodes.YamlError as error:
            self.op = error.keys[1] if len(error.keys) > 1 and error.keys[0] != "version" else ""
            self.fail(error.line, str(error))

    def fail(self, line: int, message: str) -> NoReturn:
        where = f"op {self.op!r}: " if self.op else ""
        raise TableError(f"{self.file}:{line}: {where}{shaders.as_written(message)}") from None

    def fields(self, node: Node, required: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Node]:
        fields, known = self.mapping(node), required + optional
        for key, entry in fields.items():
            if key not in known:
                hint = suggestion(key, known) or f"; the keys are {', '.join(known)}"
                self.fail(entry.key_line, f"unknown key {key!r}{hint}")
        for key in required:
            if key not in fields:
                self.fail(node.key_line or node.line, f"the key {key!r} is missing")
        return fields

    def mapping(self, node: Node) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            self.fail(node.line, "expected `key: value` entries")
        return node.value

    def items(self, node: Node) -> list[Node]:
        return node.value if isinstance(node.value, list) else [node]

    def text(self, node: Node) -> str:
        if not isinstance(node.value, str):
            self.fail(node.line, "expected text, not a list or a mapping")
        return node.value

    def name(self, node: Node) -> str:
        name = self.text(node)
        if problem := name_problem(name):
            self.fail(node.line, problem)
        return name

    def names(self, node: Node) -> tuple[str, ...]:
        return tuple(self.name(item) for item in self.items(node))

    def number(self, node: Node) -> int:
        if not re.fullmatch("[0-9]{1,5}", self.text(node)):
            self.fail(node.line, f"expected a whole number below 100000, not {node.value!r}")
        return int(self.text(node))

    def real(self, node: Node) -> float:
        text = re.sub(r"\.(?=inf$|nan$)", "", self.text(node).lower())  # YAML spells them .inf and .nan.
        if text in ("true", "false"):
            return text == "true"
        try:
            return int(text) if re.fullmatch(r"[-+]?[0-9]+", text) else float(text)
        except ValueError:
            self.fail(node.line, f"expected a number, not {node.value!r}")

    def interval(self, node: Node) -> tuple[float, float]:
        ends = [self.real(item) for item in self.items(node)]
        if len(ends) != 2 or not ends[0] < ends[1]:
            self.fail(node.line, "expected [low, high]")
        return ends[0], ends[1]

    def dtypes(self, node: Node) -> tuple[DType, ...]:
        chosen: set[DType] = set()
        for item in self.items(node):
            for name in map(str.strip, self.text(item).split(",")):
                try:
                    chosen.update(GROUPS.get(name.lower()) or [to_dtype(name.lower())])
                except TypeError:
                    self.fail(item.line, f"unknown dtype {name!r}; use {', '.join(GROUPS)}")
        return tuple(dtype for dtype in ALL_DTYPES if dtype in chosen)

    def dtype(self, node: Node) -> DType:
        dtypes = self.dtypes(node)
        return dtypes[0] if len(dtypes) == 1 else self.fail(node.line, "expected one dtype")

    def by_dtype(
        self, node: Node, dtypes: Collection[DType], read: Callable[[Node], T], partial: bool = False
    ) -> dict[DType, T]:
        """One value for all of `dtypes`, or a mapping from dtypes and groups that covers each once."""
        if not isinstance(node.value, dict):
            return dict.fromkeys(dtypes, read(node))
        values: dict[DType, T] = {}
        for key, entry in node.value.items():
            covered = [dtype for dtype in self.dtypes(Node(key, entry.key_line)) if dtype in dtypes]
            if not covered or any(dtype in values for dtype in covered):
                self.fail(entry.key_line, f"{key!r} must cover dtypes of the op that no other key covers")
            values.update(dict.fromkeys(covered, read(entry)))
        if not partial and (missing := [dtype.name for dtype in dtypes if dtype not in values]):
            self.fail(node.key_line, f"nothing is given for {', '.join(missing)}")
        return {dtype: values[dtype] for dtype in dtypes if dtype in values}

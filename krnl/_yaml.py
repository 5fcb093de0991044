"""Reading YAML into text, lists and mappings that remember their lines.

Every scalar stays text, so `1e-5` and `no` mean what the schema says, and no tag builds an object.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

MAX_DEPTH = 8


class YamlError(ValueError):
    def __init__(self, message: str, line: int, keys: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.line = line
        self.keys = keys  # The mapping keys that lead to the mistake.


@dataclass
class Node:
    value: str | list[Node] | dict[str, Node]
    line: int  # Where its text starts.
    key_line: int = 0


def read(data: bytes) -> Node:
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise YamlError("this is not UTF-8; save the file as that", data.count(b"\n", 0, error.start) + 1) from None
    try:
        events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        documents = [_node(next(events), events, (), 0) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(f"not valid YAML: {error.problem}", line) from None
    except yaml.reader.ReaderError as error:
        raise YamlError(f"not valid YAML: {error.reason}", text.count("\n", 0, error.position) + 1) from None
    if len(documents) != 1:
        raise YamlError("the file must hold one YAML document", documents[1].line if documents else 1)
    return documents[0]


def _node(event: yaml.Event, events: Iterator[yaml.Event], keys: tuple[str, ...], depth: int) -> Node:
    line = event.start_mark.line + 1 if event.start_mark else 1
    if depth > MAX_DEPTH:
        raise YamlError(f"nesting may be {MAX_DEPTH} deep", line, keys)
    if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
        raise YamlError("YAML aliases and tags are not supported; write the value out", line, keys)
    if isinstance(event, yaml.ScalarEvent):
        return Node(event.value, line + (event.style in ("|", ">")))

    if isinstance(event, yaml.SequenceStartEvent):
        items = []
        while not isinstance(child := next(events), yaml.SequenceEndEvent):
            items.append(_node(child, events, keys, depth + 1))
        return Node(items, line)

    mapping: dict[str, Node] = {}
    while not isinstance(child := next(events), yaml.MappingEndEvent):
        key = _node(child, events, keys, depth + 1)
        if not isinstance(key.value, str):
            raise YamlError("a key must be a name", key.line, keys)
        if key.value in mapping:
            first = mapping[key.value].key_line
            raise YamlError(f"duplicate key {key.value!r}, first on line {first}", key.line, (*keys, key.value))
        mapping[key.value] = _node(next(events), events, (*keys, key.value), depth + 1)
        mapping[key.value].key_line = key.line
    return Node(mapping, line)

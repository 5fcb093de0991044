"""Reading YAML into text, lists and mappings that remember their lines.

Every scalar stays text, so `1e-5` and `no` mean what the schema says, and no tag builds an object.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

MAX_DEPTH = 8
_NO_BREAK_SPACE = "this line has a no-break space, as text copied from a web page may; type a plain space instead"
# A no-break space is a letter to YAML, so it can turn `key: value` into text with no error.
_MISREAD_AS_TEXT = re.compile(r"\xa0|[\w-]+:\xa0")


class YamlError(ValueError):
    def __init__(self, message: str, line: int, keys: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.line = line
        self.keys = keys  # The mapping keys that lead to the mistake.

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as a plain ValueError, since Dask pickles it as the context of a TableError."""
        return ValueError, self.args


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
    if unprintable := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, unprintable.start()) + 1
        raise YamlError(f"not valid YAML: remove the control character {unprintable[0]!r}", line)
    try:
        events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        documents = [_node(next(events), events, (), 0) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    if len(documents) != 1:
        raise YamlError("the file must hold one YAML document", documents[1].line if documents else 1)
    return documents[0]


def _explained(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    """The parser does not say which character it stumbled on, and two of the usual ones cannot be seen."""
    lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", text)
    # The context of a key without its colon is the line of that key. Other contexts start far from the mistake.
    marks = (error.problem_mark, error.context_mark if "simple key" in (error.context or "") else None)
    for mark in marks:
        if mark is not None and mark.line < len(lines):
            line = lines[mark.line]
            found = line[mark.column : mark.column + 1]
            if found == "\t" or re.match(" *\t", line):
                return YamlError("not valid YAML: this line has a tab; indent with spaces", mark.line + 1)
            if found == "`":
                advice = "remove it if it is Markdown, or else put the text in quotes"
                return YamlError(f"not valid YAML: text cannot start with a backtick; {advice}", mark.line + 1)
            if re.search(r"(^ *|[:-])\xa0", line):
                return YamlError(f"not valid YAML: {_NO_BREAK_SPACE}", mark.line + 1)
    return YamlError(f"not valid YAML: {error.problem}", error.problem_mark.line + 1 if error.problem_mark else 1)


def _node(event: yaml.Event, events: Iterator[yaml.Event], keys: tuple[str, ...], depth: int) -> Node:
    line = event.start_mark.line + 1 if event.start_mark else 1
    if depth > MAX_DEPTH:
        raise YamlError(f"nesting may be {MAX_DEPTH} deep", line, keys)
    if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
        raise YamlError("YAML aliases and tags are not supported; write the value out", line, keys)
    if isinstance(event, yaml.ScalarEvent):
        if not event.style and _MISREAD_AS_TEXT.match(event.value):
            raise YamlError(_NO_BREAK_SPACE, line, keys)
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

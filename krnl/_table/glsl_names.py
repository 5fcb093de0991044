"""Keeping the names of two pieces of GLSL apart, since the language has one scope for all the files of a kernel."""

from __future__ import annotations

import re
from collections.abc import Collection

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_QUALIFIERS = ("const", "shared", "precise", "highp", "mediump", "lowp")


def without_comments(text: str) -> str:
    return _COMMENT.sub(" ", text)


def declared(text: str) -> set[str]:
    """The names of its macros, and of the functions, types and variables that it declares outside any brackets."""
    code = without_comments(text)
    names, tokens = set(_MACRO.findall(code)), re.findall(r"\w+|\S", _DIRECTIVE.sub("", code))
    depth, is_in_value = 0, False
    for before, token, after in zip([";", *tokens], tokens, tokens[1:], strict=False):
        depth += (token in "([{") - (token in ")]}")
        if depth == 0 and token in "=,;":
            is_in_value = token == "="
        elif depth == 0 and not is_in_value and token.isidentifier() and after in "([{=,;":
            follows_type = before in "]," or (before.isidentifier() and before not in _QUALIFIERS)
            if follows_type or before + after == "};":
                names.add(token)
    return names


def prefixed(text: str, names: Collection[str], prefix: str) -> str:
    """The text with a prefix before each of these names."""
    return re.sub(r"\w+", lambda word: prefix + word[0] if word[0] in names else word[0], text)

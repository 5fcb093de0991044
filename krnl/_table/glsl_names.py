"""Keeping the names of two pieces of GLSL apart, since the language has one scope for all the files of a kernel."""

from __future__ import annotations

import re
from collections.abc import Collection

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_STRUCT_BODY = re.compile(r"\bstruct\b[^{]*\{([^}]*)\}")
_SWIZZLE = re.compile(r"[xyzw]{1,4}|[rgba]{1,4}|[stpq]{1,4}")
QUALIFIERS = ("const", "shared", "precise", "highp", "mediump", "lowp")


def without_comments(text: str) -> str:
    """The code alone, on the same lines."""
    return _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)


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
            follows_type = before in "]," or (before.isidentifier() and before not in QUALIFIERS)
            if follows_type or before + after == "};":
                names.add(token)
    return names


def foreign_members(text: str) -> set[str]:
    """The names after a dot that it cannot rename: swizzles, and the fields of structs that are not its own."""
    code = without_comments(text)
    fields = set(re.findall(r"\w+", " ".join(_STRUCT_BODY.findall(code))))
    return {name for name in re.findall(r"\.\s*(\w+)", code) if name not in fields or _SWIZZLE.fullmatch(name)}


def prefixed(text: str, names: Collection[str], prefix: str) -> str:
    """The text with a prefix before each of these names."""
    return re.sub(r"\w+", lambda word: prefix + word[0] if word[0] in names else word[0], text)

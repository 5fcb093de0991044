"""The generated parts of the pages in docs/. Each lies between `<!-- begin NAME -->` and `<!-- end -->`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).parent.parent


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "-|" * len(header), *lines[1:]])


def with_parts(page: Path, parts: Mapping[str, str]) -> str:
    """The page's text, with these as its parts."""
    whole = page.read_text(encoding="utf-8")
    for name, text in parts.items():
        pieces = re.split(rf"(?<=<!-- begin {re.escape(name)} -->\n).*?(?=<!-- end -->)", whole, flags=re.DOTALL)
        if len(pieces) != 2:
            raise SystemExit(f"{page} must have one part marked `<!-- begin {name} -->`")
        whole = f"{text}\n".join(pieces)
    return whole


def write_part(page: Path, name: str, text: str) -> None:
    page.write_text(with_parts(page, {name: text}), encoding="utf-8")

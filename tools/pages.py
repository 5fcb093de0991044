"""The generated parts of the pages in docs/. Each lies between `<!-- begin NAME -->` and `<!-- end -->`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parent.parent


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "-|" * len(header), *lines[1:]])


def with_part(page: Path, name: str, text: str) -> str:
    """The page's text, with `text` as that part."""
    marked = re.compile(rf"(<!-- begin {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    changed, count = marked.subn(lambda match: f"{match[1]}{text}\n{match[2]}", page.read_text(encoding="utf-8"))
    if count != 1:
        raise SystemExit(f"{page} must have one part marked `<!-- begin {name} -->`")
    return changed


def write_part(page: Path, name: str, text: str) -> None:
    page.write_text(with_part(page, name, text), encoding="utf-8")

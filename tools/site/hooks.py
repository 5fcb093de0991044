"""MkDocs' hooks. The site has the repository's layout, so that a relative link works in both.

A link to a source file or a folder leads to a page that shows it, and so the site depends on no git host.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from tools.site import reference

LINK = re.compile(r"(?<=\]\()[\w./-]+(?=\))")
LANGUAGES = {".comp": "glsl", ".glsl": "glsl", ".jinja": "jinja", ".py": "python", ".toml": "toml", ".yaml": "yaml"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    root = _root(config)
    paths = set(_pages_in(config.nav))
    for file in [file for file in files if file.src_dir == config.docs_dir]:
        files.remove(file)
        paths.add(Path(config.docs_dir, file.src_uri).relative_to(root).as_posix())
    for path in sorted(paths):
        if path in reference.PAGES:
            files.append(File.generated(config, path, content=reference.page(path)))
        elif (root / path).exists():  # MkDocs reports the others.
            files.append(File(path, str(root), config.site_dir, config.use_directory_urls))
    links = ((file, link) for file in files.documentation_pages() for link in LINK.findall(file.content_string))
    for path in sorted({source for file, link in links if (source := _source(link, file, files, root))}):
        text = _showing(root, path)
        files.append(File.generated(config, f"{path}.md", content=text, inclusion=InclusionLevel.NOT_IN_NAV))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def to_page(link: re.Match[str]) -> str:
        return f"{link[0].rstrip('/')}.md" if _source(link[0], page.file, files, _root(config)) else link[0]

    if page.file.inclusion is InclusionLevel.NOT_IN_NAV:
        return markdown
    if page.file.src_uri in reference.SUMMARIES:
        markdown = reference.with_links(markdown, page.file.src_uri)
    # Unlike a git host, Python-Markdown needs blank lines around a table, and no escape for a bar in its code.
    markdown = re.sub(r"(?m)^<!--.*-->$", "", markdown)
    markdown = re.sub(r"`[^`\n]+`", lambda code: code[0].replace(r"\|", "|"), markdown)
    return LINK.sub(to_page, markdown)


def _root(config: MkDocsConfig) -> Path:
    return Path(config.docs_dir).parent


def _pages_in(nav: Any) -> Iterator[str]:
    if isinstance(nav, str):
        yield nav
    else:
        for item in nav.values() if isinstance(nav, dict) else nav:
            yield from _pages_in(item)


def _source(link: str, file: File, files: Files, root: Path) -> str | None:
    """The path that a link leads to, if that is in the repository and is neither a page nor one of the site's files."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(file.src_uri), link))
    is_outside = path.startswith(("../", "/"))
    return None if is_outside or path.endswith(".md") or path in files.src_uris or not (root / path).exists() else path


def _showing(root: Path, path: str) -> str:
    source = root / path
    if source.is_dir():
        names = sorted(x.relative_to(source).as_posix() for x in source.rglob("*.*") if x.suffix != ".pyc")
        text = "\n".join(names)
    else:
        text = source.read_text(encoding="utf-8")
    language = LANGUAGES.get(source.suffix, "text")
    return f"---\nsearch: {{exclude: true}}\n---\n# `{path}`\n\n````{language}\n{text.rstrip()}\n````\n"

"""The docs' examples run, their links lead somewhere, and what is generated is fresh."""

import re

import pytest

from tests.support import ROOT
from tests.support.docs import examples
from tools import write_docs

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "examples" / "README.md",
    ROOT / "shaders" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def run(page, with_torch=False):
    names = {}
    for example in examples(page, with_torch):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_examples_run(full_device, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(page)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, True) != examples(page)], ids=name_of)
def test_examples_with_pytorch_run(torch, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(page, with_torch=True)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("index", [ROOT / "README.md", ROOT / "docs" / "README.md"], ids=name_of)
def test_the_indexes_list_every_page(index):
    links = re.findall(r"\]\(([^)#]*\.md)\)", index.read_text(encoding="utf-8"))
    assert set(PAGES[1:]) - {index} - {(index.parent / link).resolve() for link in links} == set()


def test_generated_files_are_fresh():
    stale = [path.name for path, text in write_docs.files().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `make docs`"

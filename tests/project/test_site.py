"""The site's API reference is whole, and a broken link fails its build. `.ci/run` builds the site itself."""

import importlib
import inspect
import pkgutil
import re
import subprocess
import sys

import pytest

import krnl
from tests.support import ROOT
from tools.site import reference

MODULES = ["krnl", *(x.name for x in pkgutil.iter_modules(krnl.__path__, "krnl.") if "._" not in x.name)]


@pytest.fixture(scope="module")
def entries():
    """The text under each heading of the reference, by the heading's anchor."""
    navigation = (ROOT / "mkdocs.yml").read_text(encoding="utf-8")
    text = "\n".join(map(reference.page, re.findall(r"docs/api/\S+", navigation)))
    _, *parts = re.split(r"(?m)^#+ .*\{#(.*)\}$", text)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def public(path, value):
    """Each public name in a module or a class, with its value, and so on downwards."""
    for name in getattr(value, "__all__", None) if path != "krnl" and inspect.ismodule(value) else dir(value):
        member = inspect.getattr_static(value, name, None) if inspect.isclass(value) else getattr(value, name)
        if name.startswith("_"):
            continue
        if inspect.isclass(value):
            if inspect.isfunction(member) or isinstance(member, property | classmethod):
                yield f"{path}.{name}", getattr(value, name)
            continue
        if not inspect.ismodule(member):
            yield f"{path}.{name}", member
        if inspect.ismodule(member) or inspect.isclass(member):
            yield from public(f"{path}.{name}", member)


def words(text):
    return set(re.findall(r"[^\W_]+", text)) - {"Args", "Example"}


def assert_described(entries, module):
    found = dict(public(module.__name__, module))
    assert found
    assert found.keys() - entries.keys() == set()
    for path, value in found.items():
        if callable(value) or isinstance(value, property):
            same = re.match(r"\s*The same as \[`(.*?)`", entries[path])
            entry = entries[same[1] if same else path]
            assert words(inspect.getdoc(value) or ""), f"{path} has no docstring"
            assert words(inspect.getdoc(value)) <= words(entry), path
            if inspect.isfunction(value):
                signature = re.search(r"```python\n(.*)", entry)[1]
                assert words(" ".join(inspect.signature(value).parameters)) - {"self"} <= words(signature), path


@pytest.mark.parametrize("name", sorted(set(MODULES) - {"krnl.torch"}))
def test_every_public_name_has_its_signature_and_docstring(entries, name):
    assert_described(entries, importlib.import_module(name))


@pytest.mark.slow
def test_so_has_every_name_of_the_pytorch_device(entries, torch):
    assert_described(entries, krnl.torch)


def test_a_docstring_is_text_and_not_markup(entries):
    assert "- `*operands`: Subscripts such as" in entries["krnl.einsum"]
    assert "```pycon\n>>> x = krnl.asarray([[1, 2], [3, 4]])\n" in entries["krnl.einsum"]
    assert r"\[0, 1\]" in entries["krnl.hardsigmoid"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "complaint"),
    [
        ("../README.md#the-f64-dtype", None),
        ("../README.md#absent", "does not contain an anchor '#absent'"),
        ("absent.md", "'docs/absent.md' is not found"),
        ("../code/absent.py", "'code/absent.py' is not found"),
        ("../absent", "unrecognized relative link '../absent'"),
    ],
)
def test_a_broken_link_fails_the_build(tmp_path, link, complaint):
    files = {
        "mkdocs.yml": f"INHERIT: {ROOT}/mkdocs.yml\nhooks: [{ROOT}/tools/site/hooks.py]\nnav: [README.md, docs/a.md]",
        "README.md": "# The `f64` dtype",
        "code/main.py": "the_source",
        "docs/a.md": f"[file](../code/main.py) [folder](../code/) [other]({link})",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "mkdocs", "build", "--config-file", tmp_path / "mkdocs.yml"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert bool(result.returncode) == bool(complaint), result.stderr
    if complaint:
        assert complaint in result.stderr
    else:
        site = tmp_path / "build" / "site"
        page = (site / "docs" / "a.html").read_text(encoding="utf-8")
        for text, wanted in (("file", "the_source"), ("folder", "main.py")):
            assert wanted in (site / "docs" / re.search(f'href="([^"]*)">{text}<', page)[1]).read_text(encoding="utf-8")

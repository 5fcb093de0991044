"""Public functions and classes document their arguments and give an example, which prints what it shows."""

import doctest
import enum
import inspect
import re

import numpy as np
import pytest

import krnl

SUBMODULES = (krnl.sparse, krnl.random, krnl.fft, krnl.linalg)


def documented():
    """Each public function, class, method and property once, by its path."""
    found = {}
    for module, names in ((krnl, dir(krnl)), *((module, module.__all__) for module in SUBMODULES)):
        for name in names:
            if callable(value := getattr(module, name)):
                found.setdefault(id(value), (f"{module.__name__}.{name}", value))
            if inspect.isclass(value):
                for key in dir(value):
                    member = inspect.getattr_static(value, key, None)
                    if not key.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
                        found.setdefault(id(member), (f"{module.__name__}.{name}.{key}", member))
    return {path: inspect.getdoc(value) or "" for path, value in found.values()}


DOCSTRINGS = documented()
WITH_EXAMPLES = [path for path, text in DOCSTRINGS.items() if ">>>" in text]


def test_examples_are_found():
    assert {"krnl.roll", "krnl.divmod", "krnl.zeros", "krnl.save"} <= set(WITH_EXAMPLES)
    assert {"krnl.Array.mT", "krnl.Graph.replay", "krnl.sparse.Matrix", "krnl.softmax"} <= DOCSTRINGS.keys()


def exported():
    """Each public function and class by its path, apart from exceptions."""
    for module in (krnl, *SUBMODULES):
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
                yield f"{module.__name__}.{name}", value


def described_arguments(docstring):
    """The names before the colons of the `Args:` section."""
    section = docstring.partition("\nArgs:\n")[2].partition("\n\n")[0]
    return {name.strip("* ") for names in re.findall(r"(?m)^    (\S[^:\n]*):", section) for name in names.split(",")}


def test_everything_public_has_an_example():
    assert [path for path, value in exported() if ">>>" not in (inspect.getdoc(value) or "")] == []


def test_every_argument_is_described():
    made_by_krnl = (krnl.Array, krnl.Graph, krnl.Profile, krnl.sparse.Matrix, krnl.random.Generator)
    missing = {
        path: sorted(names)
        for path, value in exported()
        if value not in made_by_krnl and not isinstance(value, enum.EnumMeta)
        if (names := inspect.signature(value).parameters.keys() - described_arguments(inspect.getdoc(value) or ""))
    }
    assert missing == {}


def table_with(tmp_path, example):
    path = tmp_path / "mine.yaml"
    rows = f"  total: {{dtypes: [f32], identity: 0, combine: total1 + total2, example: '{example}'}}\n"
    path.write_text(f"version: 1\nreductions:\n{rows}  other: {{like: total}}\n", encoding="utf-8")
    return path


def test_a_users_example_is_shown_and_neither_run_nor_inherited(tmp_path):
    mine = krnl.load_ops(table_with(tmp_path, "{undefined} ≈ 1 / 0"))
    assert mine.total.__doc__.endswith(">>> total({undefined}).round(3).tolist()\n    1 / 0")
    assert "Example" not in mine.other.__doc__
    assert described_arguments(mine.other.__doc__) == {"x", "axis", "keepdims", "dtype", "out"}


@pytest.mark.parametrize("example", ["", "[1]", "[1] ->", "-> 1", "1 -> 2 -> 3"])
def test_a_malformed_example_is_refused(tmp_path, example):
    with pytest.raises(ValueError, match=r"mine.yaml:3: op 'total': expected arguments, then"):
        krnl.load_ops(table_with(tmp_path, example))


@pytest.mark.slow  # Most examples are in f64, whose kernels are slow to compile.
@pytest.mark.parametrize("path", WITH_EXAMPLES)
def test_the_example_holds(full_device, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(DOCSTRINGS[path], {"krnl": krnl, "np": np}, path, None, 0)
    report = []
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert attempted
    assert not failed, "".join(report)

"""The examples in the docstrings of public functions and classes run, and print what they show."""

import doctest
import inspect

import numpy as np
import pytest

import krnl


def documented():
    """Each public function, class, method and property once, by its path."""
    found = {}
    for module, names in ((krnl, dir(krnl)), (krnl.sparse, krnl.sparse.__all__)):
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


@pytest.mark.parametrize("path", WITH_EXAMPLES)
def test_the_example_holds(full_device, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(DOCSTRINGS[path], {"krnl": krnl, "np": np}, path, None, 0)
    report = []
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert attempted
    assert not failed, "".join(report)

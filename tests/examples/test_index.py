"""Each example is in the index, and has a test."""

import re

from tests.support import ROOT

NAMES = {path.name for path in (ROOT / "examples").glob("*.py")}


def test_the_index_has_a_row_for_each_example():
    index = (ROOT / "examples" / "README.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| \[`.*?`\]\((.*?)\)", index)) == NAMES


def test_each_example_is_run_by_a_test_of_its_name():
    for name in NAMES:
        test = (ROOT / "tests" / "examples" / f"test_{name}").read_text(encoding="utf-8")
        assert name in test
        assert "runpy.run_path(" in test

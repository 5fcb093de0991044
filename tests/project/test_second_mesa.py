"""A test that is renamed or moved must not drop out of the run on the second Mesa."""

import pytest

from tests.support import run_python
from tests.support.second_mesa import PATTERNS


@pytest.mark.slow
def test_each_line_of_the_list_selects_a_test():
    options = ["--collect-only", "-q", "-m", "second_mesa and not slow"]
    selected = run_python(f"import pytest; raise SystemExit(pytest.main({options}))").splitlines()
    assert [line for line, pattern in PATTERNS.items() if not any(map(pattern.match, selected))] == []

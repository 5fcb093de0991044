"""The list in tests/second_mesa.txt, as a pattern of test ids for each line."""

import re

from tests.support import ROOT

_LINES = (ROOT / "tests" / "second_mesa.txt").read_text(encoding="utf-8").splitlines()
PATTERNS = {
    line: re.compile(re.escape(f"tests/{line}").replace(r"\*", ".*"))
    for line in _LINES
    if line and not line.startswith("#")
}

"""SciPy computes on krnl's arrays what it does on NumPy's, and docs/scipy.md has the tally."""

import collections
import re

import pytest
import scipy
from packaging.version import Version

from tests.support import ROOT, run_python
from tests.support.scipy_calls import CALLS

PAGE = (ROOT / "docs" / "scipy.md").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.device
def test_the_calls_agree_as_the_docs_say():
    code = "from tests.support import scipy_calls; scipy_calls.main()"
    lines = run_python(code, environment={"SCIPY_ARRAY_API": "1"}).splitlines()
    rows = [line.split("\t") for line in lines if line.count("\t") == 2]
    outcomes = {f"{module}.{call}": outcome for module, call, outcome in rows}
    failures = {name: outcome for name, outcome in outcomes.items() if outcome.startswith("fails")}
    assert set(failures) == set(re.findall(r"^\| `(\w+\.\w+\(.*\))` \|", PAGE, re.MULTILINE)), failures

    if Version(scipy.__version__) >= Version("1.18"):  # The table is of 1.17, and a line below it has the difference.
        for name in re.findall("`(.*?)`", re.search("^SciPy 1.18 also keeps .*", PAGE, re.MULTILINE)[0]):
            assert outcomes[name] == "device"
            outcomes[name] = "host"
    counts = collections.Counter((name.split(".")[0], outcome.split(":")[0]) for name, outcome in outcomes.items())
    table = {f"`{x}`": [len(CALLS[x]), *(counts[x, kind] for kind in ("device", "host", "fails"))] for x in CALLS}
    table["All"] = [sum(column) for column in zip(*table.values(), strict=True)]
    for name, numbers in table.items():
        assert f"| {' | '.join(map(str, [name, *numbers]))} |" in PAGE

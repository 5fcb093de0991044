import os
import re
import subprocess
import sys

import pytest

import krnl
from tests.support import ROOT
from tools import demo

pytestmark = pytest.mark.device


@pytest.mark.slow
@pytest.mark.toolchain
def test_it_shows_ops_a_product_and_programs_through_kompute():
    environment = {**os.environ, "KRNL_DEVICE": ""}
    arguments = [sys.executable, "-m", "tools.demo"]
    result = subprocess.run(arguments, cwd=ROOT, env=environment, capture_output=True, text=True, check=True)
    only_cpu = all(info.kind == "cpu" for info in krnl.devices())
    assert re.fullmatch(r"krnl found no GPU, .*\.\n" * only_cpu, result.stderr)
    assert "driver  kompute" in result.stdout.splitlines()
    assert re.findall(r"(?m)^(\S+) of ", result.stdout) == [*demo.OPS * 2, "matmul", "k-means", "gravity"]


@pytest.mark.toolchain
@pytest.mark.parametrize("fault", [1.001, float("nan")])
def test_a_wrong_result_ends_it(monkeypatch, fault):
    def wrong(xp, size):
        x = xp.asarray(demo.np.ones(size, "float32"))
        return lambda: [x, x * fault if xp is krnl else x]

    monkeypatch.setattr(demo, "rows", lambda is_small: [demo.program("wrong", wrong, 4)])
    with pytest.raises(SystemExit, match="is wrong"):
        demo.main()

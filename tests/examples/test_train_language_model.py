import math
import runpy
import sys

import pytest

from tests.support import ROOT


@pytest.mark.slow
def test_the_loss_falls(full_device, downloads, monkeypatch, capsys, tmp_path):
    (path := tmp_path / "text.txt").write_text("the quick brown fox jumps over the lazy dog. " * 20)
    monkeypatch.setattr(sys, "argv", ["train_language_model.py", str(path), "--steps", "60"])
    runpy.run_path(str(ROOT / "examples" / "train_language_model.py"), run_name="__main__")
    first, _, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert first == pytest.approx(math.log(256), abs=0.1)
    assert last < 0.5  # Four bytes all but decide the next, and the bytes' frequencies alone give 3.
    assert downloads == [4] * 3  # Only the losses that are printed.

import runpy
import sys

import numpy as np
import pytest
from PIL import Image

from tests.support import ROOT


@pytest.mark.slow
def test_the_stripes_are_gone_from_the_saved_picture(full_device, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys, "argv", ["filter_image.py", str(tmp_path / "out.png"), "--size", "75"])
    runpy.run_path(str(ROOT / "examples" / "filter_image.py"), run_name="__main__")
    before, after = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert before == pytest.approx(0.25, abs=0.001)
    assert after < before / 10
    with Image.open(tmp_path / "out.png") as image:
        spoiled, _, filtered = np.split(np.asarray(image, float), 3, axis=1)
    assert filtered.shape == (75, 75)
    assert spoiled[:8].std() > 10 * filtered[:8].std()  # The fractal is nearly flat there.

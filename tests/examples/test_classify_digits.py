import re

import pytest

from tests.support import run_python


@pytest.mark.slow
def test_the_pipeline_is_as_accurate_as_on_numpy(full_device):
    printed = run_python("import runpy; runpy.run_path('examples/classify_digits.py', run_name='__main__')")
    scores = {kind: float(score) for kind, score in re.findall(r"(\S+): accuracy (\S+)", printed)}
    assert scores["krnl.Array"] > 0.93
    assert scores["krnl.Array"] == pytest.approx(scores["numpy.ndarray"], abs=0.005)

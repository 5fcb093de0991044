"""The Khronos validation layer, with synchronization checks, must have nothing to say."""

import pytest

from tests.support import VALIDATION, run_python
from tests.support.devices import DRIVERS

pytestmark = pytest.mark.toolchain


def messages(driver, profile, prelude=""):
    device = f"krnl.Device(None, {driver!r}, {profile!r})"
    code = f"import krnl\nfrom tests.support import workload\n{prelude}\nworkload.run({device})"
    return run_python(code, environment=VALIDATION)


@pytest.mark.parametrize("profile", ["full", "minimal"])
@pytest.mark.parametrize("driver", DRIVERS)
def test_no_message(driver, profile):
    assert messages(driver, profile) == ""


def test_a_missing_barrier_would_be_seen():
    prelude = "from krnl._runtime.drivers import direct; direct._AFTER_EARLIER_WORK.srcAccessMask = 0"
    assert "SYNC-HAZARD" in messages("direct", "minimal", prelude)

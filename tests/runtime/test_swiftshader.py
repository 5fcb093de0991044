"""A part of the selftest on a second implementation of Vulkan. `make vendors` runs all of it."""

import pytest

from tests.support import run_python
from tools.vendors import packages, swiftshader

# Unless their code is kept short, its compiler stalls on each of these, and takes all memory.
CODE = """
    import resource
    resource.setrlimit(resource.RLIMIT_CPU, (200, 200))
    import krnl, numpy as np, scipy.special
    from krnl._cli.selftest.run import CHECKS

    assert "SwiftShader" in krnl.default_device().name and not krnl.default_device().features.float64
    for name in ("assumed arithmetic", "integers", "casts", "views", "rows"):
        assert list(CHECKS[name]()) == []
    x, y = np.random.default_rng(0).uniform(2, 50, (2, 1000))
    np.testing.assert_allclose(krnl.digamma(x).numpy(), scipy.special.digamma(x), 2e-15)
    np.testing.assert_allclose(krnl.multiply(x + 1j * y, y - 1j).numpy(), (x + 1j * y) * (y - 1j), 2e-15)
    whole = (x // 1).reshape(10, 100)
    assert (krnl.matmul(whole, whole.T).numpy() == whole @ whole.T).all()
    # In KiB. getrusage would count the process that started this one.
    assert int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) < 2 << 20
"""


@pytest.mark.slow
@pytest.mark.toolchain
@pytest.mark.skipif(not packages.is_debian(), reason="SwiftShader comes from Debian's packages")
def test_swiftshader():
    run_python(CODE, environment=swiftshader.environment() | {"KRNL_PROFILE": "full"})

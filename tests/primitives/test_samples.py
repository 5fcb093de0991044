"""Each primitive's samples, in each way that a primitive can be called. A new primitive is tested here unasked."""

import pytest

import krnl
from krnl._base.dtypes import ALL_DTYPES, C128, F32, F64, I16
from krnl._core.primitive import PRIMITIVES
from tests.support import primitives as checks

NAMES = sorted(PRIMITIVES) if krnl.__all__ else []  # The first use of a name loads them all.
# The stated limits, each with the error that it raises.
LIMITS = {
    ("sparse_product", "differentiated"): (TypeError, "has no gradient"),  # Its caller, which has the pattern, does.
    **{(name, "no compiler"): (krnl.CompileError, "glslangValidator") for name in ("custom", "raw", "reduce_runs")},
    **{(name, "differentiated"): (TypeError, "has no gradient") for name in ("custom", "raw")},
    ("jacobi", "differentiated"): (TypeError, "has no gradient"),  # eigh and svd, which repeat it, do.
    ("fft", "differentiated"): (TypeError, "complex"),
}
# A transform makes these, so no plain call binds them.
TRANSFORMS = ("custom_gradient", "fused", "fused_product")
# Each takes many kernels.
SLOW_IN_F64 = ("attention", "attention_gradient", "cholesky", "convolve", "lu", "pool", "solve", "triangular")
SLOW_IN_F64 += ("eigh", "jacobi", "qr", "svd")


def run(name, way, check, dtypes=(F32, I16)):
    primitive = PRIMITIVES[name]
    samples = [sample for dtype in dtypes for sample in primitive.samples(dtype)]
    assert samples or way == "differentiated"
    if (name, way) not in LIMITS:
        return [check(primitive, sample) for sample in samples]
    for sample in samples:
        with pytest.raises(LIMITS[name, way][0], match=LIMITS[name, way][1]):
            check(primitive, sample)


@pytest.mark.parametrize("check", [checks.eagerly, checks.on_views, checks.fused, checks.captured])
@pytest.mark.parametrize("name", NAMES)
def test_samples(full_device, name, check):
    run(name, check.__name__, check)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in TRANSFORMS])
def test_with_out(full_device, name):
    assert all(run(name, "out", checks.with_out)), "a sample does not reach its primitive"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_differentiated(full_device, name):
    run(name, "differentiated", checks.differentiated, [F64])


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_on_the_tiny_device(tiny_device, name):
    run(name, "tiny", checks.eagerly)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_with_no_compiler(no_compiler, name):
    run(name, "no compiler", checks.on_views)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_in_every_dtype(full_device, name):
    run(name, "eagerly", checks.eagerly, ALL_DTYPES)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in NAMES if name not in SLOW_IN_F64])
def test_in_every_dtype_on_a_minimal_device(shared_devices, name):
    with shared_devices["minimal"]:  # Kernels of c128 are slow to compile there, so each family picks a few.
        run(name, "eagerly", checks.eagerly, [dtype for dtype in ALL_DTYPES if dtype is not C128])

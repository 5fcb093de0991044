import numpy as np
import pytest

import krnl
from tests.support import BF16, DTYPES, NUMERIC, assert_same, bits, cast_reference, hard_values, random_bits


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_cast_is_exact(device, source):
    values = hard_values(source)
    x = krnl.asarray(values)
    for target in DTYPES:
        assert_same(krnl.cast(x, target), cast_reference(values, target))


@pytest.mark.slow
@pytest.mark.parametrize("source", NUMERIC[2:], ids=str)
def test_every_cast_over_a_sweep(device, source):
    values = np.arange(1 << 16, dtype=np.uint16).view(source) if source.itemsize == 2 else random_bits(source, 1 << 17)
    if source.kind == "f" and source.itemsize == 8:
        random = np.random.default_rng(1)
        values[::2] = np.ldexp(random.uniform(-1, 1, 1 << 16), random.integers(-155, 135, 1 << 16))
    for target in DTYPES:
        assert_same(krnl.cast(values, target), cast_reference(values, target))


def test_casts_that_broke_other_libraries(device):
    assert np.isnan(krnl.cast(np.uint32(0x7F800001).view(np.float32), "bf16").item())
    assert bits(krnl.cast(1 + 2.0**-11 + 2.0**-40, "f16").numpy()) == 0x3C01
    assert krnl.cast(np.float32(128), "i8").item() == 127
    assert krnl.cast(np.int32(2**24 + 2**16 + 1), BF16).item() == 2**24 + 2**17


def test_cast_into_out(device):
    out = krnl.zeros(3, "u8")
    assert krnl.cast([1.5, 300, -2], "u8", out=out) is out
    assert_same(out, np.uint8([1, 255, 0]))
    with pytest.raises(TypeError, match="int8"):
        krnl.cast([1, 2, 3], "i8", out=out)

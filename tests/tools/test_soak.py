"""Memory under load. tools/soak.py does the same at full length."""

import pytest

import krnl
from krnl._runtime import pool, staging
from tools import soak

MIB = 1 << 20


@pytest.mark.slow
def test_many_ops_of_mixed_sizes_leave_memory_flat(fresh_device):
    rounds = list(soak.churn(fresh_device, 200_000))
    warm, last = rounds[len(rounds) // 2 - 1], rounds[-1]
    assert last.dispatches > 150_000
    assert {now.used for now in rounds} == {0}
    assert max(now.reserved for now in rounds) <= 3 * pool.SLAB_BYTES
    assert last.staging <= staging.CHUNKS * staging.CHUNK_BYTES
    # Over the last 100,000 ops: a leak of one object in 20 ops, or of 200 bytes an op, would show.
    assert last.python_blocks - warm.python_blocks < 5000
    assert last.resident - warm.resident < 16 * MIB


@pytest.mark.parametrize("mib", [0.3, 5.5, 5.9, 7.2, 33, 130])
def test_reserved_memory_is_within_a_tenth_and_a_slab(fresh_device, mib):
    arrays = [krnl.empty(int(mib * MIB), "u8") for _ in range(int(700 / mib))]
    assert fresh_device.memory.reserved <= 1.1 * sum(x.nbytes for x in arrays) + pool.SLAB_BYTES


@pytest.mark.slow
def test_the_check_of_huge_arrays_passes_on_small_segments_and_sees_a_wrong_result(tiny_device, monkeypatch):
    assert list(soak.check_huge(tiny_device, 100_003)) == ["affine", "sum", "cumsum in uint32"]
    monkeypatch.setattr(krnl, "cumsum", lambda x, dtype, real=krnl.cumsum: real(x, dtype=dtype) % 65_536)
    with pytest.raises(SystemExit, match=r"cumsum .* is wrong"):
        list(soak.check_huge(tiny_device, 100_003))

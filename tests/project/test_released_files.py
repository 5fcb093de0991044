"""What krnl 0.1.0 stored still opens. The files in released/ are never written again."""

from pathlib import Path

import numpy as np
import pytest

import krnl
from tests.support import BF16, assert_same, run_python

RELEASED = Path(__file__).parent / "released"
X = np.float32([[-1.5, 0], [2, 3]])


@pytest.mark.slow
@pytest.mark.device
@pytest.mark.parametrize("protocol", [2, 4])
def test_pickles_load_in_a_new_process_and_work(protocol):
    code = f"""
        import gzip, pickle
        with gzip.open({str(RELEASED / f"protocol{protocol}.pickle.gz")!r}) as file:
            stored = pickle.load(file)

        from tests.support.released import check
        print(check(stored))
    """
    assert int(run_python(code).splitlines()[-1]) > 600


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name", "public"),
    [
        ("krnl._manipulation", "take", "krnl.take"),
        ("krnl._fusion.fused", "fuse", "krnl.fuse"),
        ("krnl._functions", "prelu", "krnl.prelu"),
        ("krnl._runtime.device", "Device", "krnl.Device"),
        ("krnl.array_api._creation", "tril", "krnl.array_api.tril"),
    ],
)
def test_an_old_name_may_be_the_first_import(module, name, public):
    code = f"""
        import pickle, sys
        loaded = pickle.loads(b"c{module}\\n{name}\\n.")
        import krnl
        print(loaded is {public}, hasattr(sys.modules["{module}"], "gelu"))
    """
    assert run_python(code) == "True False\n"


def test_other_private_modules_are_not_made_up():
    with pytest.raises(ModuleNotFoundError):
        __import__("krnl._fusion.nonesuch")


def test_saved_arrays(full_device):
    assert_same(krnl.load(RELEASED / "f32.npy"), X)
    assert_same(krnl.load(RELEASED / "bf16.safetensors"), X.astype(BF16))
    arrays = krnl.load(RELEASED / "arrays.safetensors")
    dtypes = {"bool": bool, "i64": np.int64, "bf16": BF16, "f32": np.float32}
    assert arrays.keys() == dtypes.keys()
    for name, dtype in dtypes.items():
        assert_same(arrays[name], X.astype(dtype))


def test_scalars_as_json():
    values = [(-128, "i8"), (2**64 - 1, "u64"), (0.1, "f16"), (0.1, "bf16"), (-0.0, "f32"), (0.1, "f64")]
    for line, value in zip((RELEASED / "scalars.jsonl").read_text(encoding="utf-8").splitlines(), values, strict=True):
        got, wanted = krnl.ScalarElem.from_json(line), krnl.ScalarElem(*value)
        assert (got.dtype, bytes(got), wanted.to_json()) == (wanted.dtype, bytes(wanted), line)


def test_a_table_of_version_1(full_device):
    ops = krnl.load_ops(RELEASED / "ops.yaml")
    assert_same(ops.ratio(X, -3, eps=1), X / 4)
    assert_same(krnl.grad(lambda x: ops.soft_ratio(x, -3, eps=1).sum())(X), np.full_like(X, 0.25))
    assert_same(ops.below(X), X < 0)
    assert_same(ops.shifted(X), X + 1)
    assert_same(ops.shifted(X, 2, times=3), (X + 2) * 3)
    assert_same(ops.spread(X, axis=1), np.ptp(X, axis=1))
    assert ops.spread_per_element(X).item() == np.ptp(X) / X.size
    assert_same(ops.running_total(X, axis=0), X.cumsum(axis=0))

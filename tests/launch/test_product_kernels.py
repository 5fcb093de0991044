"""Each kernel and tile of the products, and the cutting of work, on small whole numbers whose sums are exact."""

import dataclasses
import itertools

import numpy as np
import pytest

import krnl
from krnl._base.dtypes import F16, F32, F64
from krnl._base.layout import contiguous
from krnl._launch.plan import Operand
from krnl._launch.planners import product_config
from krnl._launch.planners.products import plan_product
from krnl._primitives.contract import contract
from tests.support import DTYPES
from tests.support.products import whole


def check(batch, m, k, n, dtype, order="NN"):
    a, b = whole((batch, m, k), dtype), whole((batch, k, n), dtype, 1)
    x, y = (krnl.asarray(v.mT.copy()).mT if t == "T" else krnl.asarray(v) for v, t in zip((a, b), order, strict=True))
    is_exact = np.dtype(dtype).kind in "biu"
    wanted = a @ b if is_exact else (a.astype("f8") @ b.astype("f8")).astype(dtype)
    np.testing.assert_array_equal((x @ y).numpy(), wanted, strict=True)


SIZES = {
    "tiles": (2, 40, 24, 48),
    "tiles with edges": (1, 37, 21, 70),
    "slices": (1, 20, 9001, 20),
    "few columns": (1, 300, 260, 7),
    "few rows": (1, 4, 300, 400),
    "small matrices": (70, 4, 4, 4),
    "one long sum": (1, 1, 70_001, 1),
}


@pytest.mark.parametrize("order", ["NN", "TT"])
@pytest.mark.parametrize("name", SIZES)
def test_each_kernel(full_device, name, order):
    check(*SIZES[name], "f4", order)


@pytest.mark.parametrize("name", ["tiles", "tiles with edges", "slices", "few rows"])
def test_halves(full_device, name):
    check(*SIZES[name], "f2", "NT" if name == "tiles" else "TN")


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_deep_sum_is_not_cut_short(device, dtype):
    """lavapipe ends a shader whose loops run too long."""
    for sizes in ((1, 9, 300_000, 9), (1, 2, 1_000_003, 3)):
        check(*sizes, dtype)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["f4", "f8", "f2"])
def test_every_tile_that_a_gpu_may_choose(open_device, monkeypatch, dtype):
    with open_device("direct", "full") as device:
        caps = device._executor.caps = dataclasses.replace(device._executor.caps, is_cpu=False)
        units = caps.matrix_units(F16) if dtype == "f2" else None
        tiles = product_config._matrix_tiles(caps, units) if units else ()
        tiles = list(tiles or product_config._plain_tiles(caps, F64 if dtype == "f8" else F32))
        assert len(tiles) > 3
        shapes = itertools.cycle([(1, 136, 72, 144), (2, 131, 45, 133)])
        orders = itertools.cycle(["NN", "NT", "TN"])
        for config, _ in tiles if units or dtype != "f2" else tiles[:1]:
            monkeypatch.setattr(product_config, "tiled", lambda caps, sizes, *_, c=config: c.sliced(sizes, 1))
            for _ in range(1 if caps.features.subgroup_size < 16 else 6):  # A CPU takes long to compile each.
                device._executor.plans._made.clear()
                check(*next(shapes), dtype, next(orders))
        monkeypatch.undo()
        for sizes in ((1, 300, 260, 7), (1, 1, 9003, 300), (1, 300, 1027, 2)):
            check(*sizes, dtype)
    device.close()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_many_axes_that_do_not_merge(full_device, seed):
    rng = np.random.default_rng(seed)
    a, b = whole((2, 3, 3, 3, 3, 2, 3), "f4"), whole((2, 2, 3, 3, 4), "f4")
    order = rng.permutation(a.ndim)
    x = krnl.asarray(a.transpose(order).copy()).transpose(*np.argsort(order))
    out = krnl.zeros((4, 3, 3, 3, 3, 3, 2), "f32").transpose(*range(6, -1, -1))
    contract(x, krnl.asarray(b[..., ::-1].copy())[..., ::-1], 1, 2, out=out)
    np.testing.assert_array_equal(out.numpy(), np.einsum("bijklpq,bpqmn->bijklmn", a, b))


@pytest.mark.parametrize(("dtype", "slowdown"), [(F32, 1), (F64, 8)], ids=str)
@pytest.mark.parametrize(("m", "k", "n"), [(4000, 4000, 4000), (16, 1 << 20, 16)])
def test_a_dispatch_is_bounded_by_its_arithmetic(shared_devices, dtype, slowdown, m, k, n):
    caps = dataclasses.replace(shared_devices["full"]._executor.caps, segment_bytes=128 << 20, is_cpu=False)
    shapes = (m, k), (k, n), (m, n)
    plan = plan_product(caps, [Operand(slot, contiguous(x), dtype, True) for slot, x in enumerate(shapes)], 0, 1)
    work = []
    for x in plan.dispatches:
        if x.kernel.template == "product/tiled":
            own = x.specialization
            tile = 16 * own["ROW_THREADS"] * own["ROW_BLOCKS"] * own["COLUMN_THREADS"] * own["COLUMN_BLOCKS"]
            work.append(2 * x.groups * tile * x.constants["slice_depth"])
    assert sum(work) >= 2 * m * k * n
    assert max(work) * slowdown <= 70e9  # A third of a second for a weak integrated GPU.

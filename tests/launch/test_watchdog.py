"""No dispatch is long enough for a display's watchdog, whatever its arithmetic."""

import collections
import re
from functools import partial

import numpy as np
import pytest
import scipy.sparse

import krnl
from krnl._base.cache import BoundedCache
from krnl._launch.executor import Executor
from krnl._launch.pipelines import Pipelines
from krnl._runtime import watchdog
from krnl._runtime.steps import Pipeline
from krnl._table import shaders
from tests.support import assert_same

# A weak integrated GPU runs about this many instructions in half a second.
MAX_INSTRUCTIONS = 1e11
FMA = 150  # The instructions of one in software f64.


def chain(x, length=200):
    for _ in range(length):
        x = krnl.sin(x)
    return x


def sparse_product(x):
    rows, each = x.shape[0], 64
    indices = np.arange(rows * each) % rows
    return krnl.sparse.asarray(scipy.sparse.csr_array((np.ones(len(indices)), indices, np.arange(rows + 1) * each))) @ x


# Each call's operands, and the instructions of its arithmetic.
HEAVY = {
    "digamma": (krnl.digamma, "f64", [(1 << 24,)], 60 * FMA << 24),
    "complex asin": (krnl.asin, "c128", [(1 << 23,)], 200 * FMA << 23),
    "broadcast pow": (krnl.pow, "f64", [(4096, 1), (4096,)], 50 * FMA << 24),
    "fused chain": (krnl.fuse(chain), "f32", [(1 << 25,)], 200 * 30 << 25),
    "fused sum": (krnl.fuse(lambda x: krnl.digamma(x).sum(1)), "f64", [(4096, 4096)], 60 * FMA << 24),
    "sum of pairs": (krnl.fuse(lambda x: chain(x[:, None] - x, 8).sum(1)), "f32", [(1 << 15,)], 8 * 30 << 30),
    "logsumexp": (lambda x: krnl.logsumexp(krnl.broadcast_to(x, (8192, 8192)), 1), "f64", [(8192,)], 20 * FMA << 26),
    "fft": (krnl.fft.fft, "c128", [(1 << 15, 1024)], FMA * 4 * 1024 * 10 << 15),
    "sparse": (sparse_product, "f64", [(1024, 16384)], FMA << 30),
    "stack of qr": (partial(krnl.linalg.qr, mode="r"), "f64", [(16384, 32, 32)], FMA * 16384 * 32**3 * 4 / 3),
    "convolution": (krnl.conv2d, "f64", [(4, 64, 130, 130), (256, 64, 3, 3)], FMA * 9 << 30),
    "stack of solves": (krnl.linalg.solve, "f64", [(16384, 32, 32)] * 2, FMA * 16384 * 32**3 * 4 / 3),
    "product": (krnl.matmul, "f64", [(2048, 2048)] * 2, FMA << 33),
    "attention": (krnl.scaled_dot_product_attention, "f32", [(8, 16384, 64)] * 3, 128 << 31),
    "depthwise": (lambda x, w: krnl.conv2d(x, w, groups=16), "f64", [(1, 16, 512, 512), (16, 1, 31, 31)], FMA * 35e8),
}


@pytest.mark.parametrize(("function", "dtype", "shapes", "instructions"), HEAVY.values(), ids=HEAVY)
def test_heavy_calls_are_cut_short(open_device, monkeypatch, function, dtype, shapes, instructions):
    """Nothing is compiled or run. The kernel with the most workgroups is taken to do all the work."""
    groups = collections.defaultdict(list)

    def note(launches):
        for launch in launches:
            groups[launch.target[0].name].append(launch.groups_x * launch.groups_y)

    with open_device("direct", "minimal") as device:
        monkeypatch.setattr(Pipelines, "get", lambda _, spec, *rest: Pipeline(None, spec.name))
        monkeypatch.setattr(device._engine.stream, "dispatch", note)
        function(*(krnl.empty(shape, dtype) for shape in shapes))
        device.synchronize()
    device.close()
    dearest = max(groups.values(), key=sum)
    assert instructions > MAX_INSTRUCTIONS >= instructions * max(dearest) / sum(dearest)


def in_place(x):
    x = x + 0
    x += 1
    return x


CALLS = {
    "in place": in_place,
    "transposed": lambda x: x.T + 1,
    "sum": lambda x: x.sum(1),
    "cumsum": lambda x: x.cumsum(1),
    "product": lambda x: x @ x.T,
    "bincount": lambda x: np.bincount(x.ravel().astype(np.int32)),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_each_group_of_a_cut_dispatch_runs_once(full_device, monkeypatch, call):
    values = np.random.default_rng(0).integers(0, 9, (301, 500)).astype(np.float32)
    x, link, extra = krnl.asarray(values), Executor.link, []

    def counted(executor, plan, *rest):
        linked = link(executor, plan, *rest)
        extra.append(len(linked.commands) - len(plan.dispatches))
        return linked

    monkeypatch.setattr(watchdog, "dispatch_cost", lambda _: 100_000)
    monkeypatch.setattr(full_device._executor, "plans", BoundedCache(100))
    monkeypatch.setattr(Executor, "link", counted)
    assert_same(call(x), call(values))
    assert max(extra) > 2


def test_no_kernel_looks_at_its_grid():
    """It would not see that its dispatch is one of several. raw.comp only redefines these names."""
    looking = re.compile("gl_WorkGroupID|gl_NumWorkGroups|gl_GlobalInvocationID|group_in_grid")
    found = {file for file, text in shaders.library().files.items() if looking.search(text)}
    assert found == {"lib/prelude.glsl", "lib/base.jinja", "kernels/copy_words.comp", "kernels/raw.comp"}

"""What a profile counts, and the trace that it writes."""

import itertools
import json
import time

import numpy as np
import pytest

import krnl
from krnl._runtime.steps import Launch, Pipeline
from krnl._runtime.timeline import Clock, Timeline


def counts(profile):
    return {kernel.name: (kernel.calls, kernel.bytes) for kernel in profile.kernels}


def test_each_kernel_and_transfer_is_counted_once(fresh_device, tmp_path):
    x = krnl.ones(1024, "f32")
    with krnl.capture() as graph:
        krnl.sqrt(x)
    krnl.sin(x)  # It is still queued.
    began = time.perf_counter()
    with krnl.profile() as p:
        for _ in range(200):
            krnl.exp(x)
        graph.replay()
        krnl.asarray(np.zeros(100, "u1")).numpy()
    elapsed = time.perf_counter() - began
    krnl.cos(x).numpy()

    assert counts(p) == {"exp_f32": (200, 200 * 8192), "sqrt_f32": (1, 8192), "upload": (1, 100), "download": (1, 100)}
    seconds = [kernel.seconds for kernel in p.kernels]
    assert seconds == sorted(seconds, reverse=True)
    assert 0 < sum(seconds) < elapsed
    assert [line.split()[:2] for line in str(p).splitlines()[1::4]] == [["exp_f32", "200"], ["total", "203"]]

    p.save(tmp_path / "trace.json")
    events = [x for x in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if x["ph"] == "X"]
    assert [x["name"] for x in events] == ["exp_f32"] * 200 + ["sqrt_f32", "upload", "download"]
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in itertools.pairwise(events))
    assert sum(x["dur"] + 0.002 for x in events) == pytest.approx(1e6 * sum(seconds), abs=0.002 * len(events))


@pytest.mark.parametrize("to_whole", [int, round])
def test_no_event_overlaps_the_next_in_the_nanoseconds_of_perfetto(fresh_device, tmp_path, to_whole):
    fresh_device._engine.clock = fresh_device._engine.clock._replace(nanoseconds_per_tick=52.083)  # As on Intel's.
    with krnl.profile() as p:
        for _ in range(100):
            krnl.ones(2)
    p.save(tmp_path / "trace.json")
    _, *events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    times = [(to_whole(1000 * x["ts"]), to_whole(1000 * x["dur"])) for x in events]
    assert all(start + length <= following for (start, length), (following, _) in itertools.pairwise(times))


def test_fused_kernels_are_told_apart_and_can_be_read_inside_the_block(full_device):
    x = krnl.ones(8, "f32")
    with krnl.profile() as p:
        krnl.fuse(lambda x: x * x * x + x)(x)
        assert counts(p) == {"fused_multiply_add": (1, 64)}
        krnl.fuse(lambda x: -abs(x))(x)
    assert counts(p) == {"fused_multiply_add": (1, 64), "fused_abs_neg": (1, 64)}


@pytest.mark.parametrize("dtype", ["u8", "f32"])
def test_a_transpose_counts_all_its_bytes(full_device, dtype):
    x = krnl.ones((96, 160), dtype)
    with krnl.profile() as p:
        x.T.copy()
    assert [kernel.bytes for kernel in p.kernels] == [2 * x.nbytes]


def test_a_product_counts_its_bytes_and_not_its_work(full_device):
    x = krnl.ones((256, 256), "f32")
    x @ x
    with krnl.profile() as p:
        x @ x
    assert x.nbytes <= max(kernel.bytes for kernel in p.kernels) <= 16 * x.nbytes


def test_a_clock_may_wrap_around():
    timeline, step = Timeline(Clock(8, 2.0)), Launch((Pipeline(None, "k"), ()), (), 1, 1, 0, [], [])
    timeline.add([step, step], [250, 254, 4])
    assert [round(span.seconds * 1e9) for span in timeline.spans] == [8, 12]


def test_what_cannot_be_profiled_is_refused(fresh_device):
    with krnl.profile() as empty, pytest.raises(RuntimeError, match="do not nest"), krnl.profile():
        pass
    assert (empty.kernels, str(empty).split()[-5:]) == ([], ["total", "0", "0.000", "0.0%", "0.0"])
    with pytest.raises(ZeroDivisionError), krnl.profile() as failed:
        krnl.ones(3).size / 0
    assert len(failed.kernels) == 1
    with krnl.capture(), pytest.raises(krnl.CaptureError), krnl.profile():
        pass
    fresh_device._engine.clock = Clock()
    with pytest.raises(krnl.DeviceError, match="no timestamps"), krnl.profile():
        pass

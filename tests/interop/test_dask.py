import os
import signal
import time

import dask.array as da
import distributed
import numpy as np
import pytest

import krnl
import krnl.dask

pytestmark = pytest.mark.device
HOST = np.random.default_rng(0).uniform(1, 2, (6, 10)).astype(np.float32)
MIB = 1 << 20


@pytest.mark.slow
@pytest.mark.parametrize(
    "expression",
    """np.exp(x) * 2 + x[0]; x.sum(); x.mean(axis=0); x.var(); x.std(axis=1); x.max(axis=1); x.prod(axis=0)
    (x > 1).all(); x.argmax(axis=1); x.argmin(); x.cumsum(axis=1); x.T[::2, 1:].rechunk(4); x.astype("i4")
    np.concatenate([x, x]); np.stack([x, x]); np.where(x > 1.5, x, 0); x[[4, 0, 1]]; np.clip(x, 1.2, 1.8)
    x.reshape(3, 2, 10); np.zeros_like(x); x - x.mean(); np.nansum(x); x + row; row * x
    x @ x.T; x @ row; row @ x.T; np.dot(x.T, x); np.tensordot(x, x); np.tensordot(x, x, (0, 0)); np.outer(x[0], x[1])
    np.einsum("ij,kj,k->i", x, x, x[:, 0]); np.einsum("ij,kj,kl", x, x, x, optimize=True)
    np.einsum("ii", x[:4, :4])""".replace("\n", ";").split(";"),
)
def test_chunks_stay_on_the_device(no_downloads, expression):
    names = {"x": krnl.dask.asarray(HOST, chunks=(4, 5)), "row": krnl.asarray(HOST[0])}
    lazy = eval(expression.strip(), {"np": np, **names})
    with no_downloads(allowed_bytes=200 * ("arg" in expression)):
        got = lazy.compute()
    wanted = eval(expression.strip().removesuffix(".rechunk(4)"), {"np": np, "x": HOST, "row": HOST[0]})
    assert type(got) is krnl.Array
    np.testing.assert_allclose(got.numpy(), wanted, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize(
    "expression",
    """x[x > 1.5]; x[:, x[0] > 1.5]; da.bincount(x.ravel().astype("i4"), x.ravel()); da.topk(x, 2)
    da.argtopk(x, -2); (x.__setitem__(x > 1.5, 0), x)[1]""".replace("\n", ";").split(";"),
)
def test_masks_counts_and_order_read_back_only_sizes_and_checks(downloads, expression):
    def computed(x):
        return eval(expression.strip(), {"da": da, "x": x}).compute()

    got = computed(krnl.dask.asarray(HOST, chunks=(3, 5)))
    assert type(got) is krnl.Array
    assert max(downloads, default=0) <= 32  # A chunk has 60 bytes.
    np.testing.assert_allclose(got.numpy(), computed(da.from_array(HOST.copy(), (3, 5))), rtol=1e-6, strict=True)


@pytest.mark.slow
def test_a_users_op_runs_in_other_processes_without_its_file(tmp_path):
    (tmp_path / "ops.yaml").write_text("{version: 1, ops: {twice: {dtypes: f32, expr: x + x}}}")
    mine = krnl.load_ops(tmp_path / "ops.yaml")
    (tmp_path / "ops.yaml").unlink()
    lazy = krnl.dask.to_host(krnl.dask.asarray(HOST, chunks=3).map_blocks(mine.twice))
    assert lazy.compute(scheduler="processes", num_workers=1).tolist() == (2 * HOST).tolist()


def test_there_and_back():
    x = krnl.dask.asarray(da.from_array(HOST), "bf16", chunks=3).map_blocks(krnl.neg)
    got = krnl.dask.to_host(x).compute()
    assert (type(got), got.dtype, x.numblocks) == (np.ndarray, krnl.bfloat16, (2, 4))
    assert got.tolist() == (-HOST.astype(krnl.bfloat16)).tolist()
    assert da.from_array(krnl.asarray(HOST), 4).max().compute().item() == HOST.max()


@pytest.mark.slow
def test_a_cluster_outlasts_its_memory_and_a_worker(tmp_path):
    limit, chunk, chunks = 16 * MIB, MIB // 4, 96  # Three times what the two devices hold together.
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="2GB", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        krnl.dask.assign_devices(client, memory_limit=limit)
        gate = distributed.Event()

        def held_back_halfway(x):
            assert type(x) is krnl.Array
            assert x.device.memory.limit == limit
            if len(distributed.get_worker().data) >= chunks // 4:
                gate.wait(120)
            return x

        source = krnl.dask.asarray(da.arange(chunk * chunks, chunks=chunk, dtype=np.int32))
        x = (source % 1000).map_blocks(held_back_halfway, meta=source._meta).persist()
        # The victim holds finished chunks, and the gate keeps the rest unfinished.
        deadline = time.monotonic() + 60
        while not (holders := [worker for worker, keys in client.has_what().items() if str(keys).count(x.name) > 4]):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        victim = client.run(os.getpid)[holders[0]]
        os.kill(victim, signal.SIGKILL)
        gate.set()

        wanted = np.arange(chunk * chunks, dtype=np.int32) % 1000
        total, farthest = client.gather(client.compute([x.sum(), (x - x.max()).min()]))
        assert (type(total), total.item(), farthest.item()) == (krnl.Array, wanted.sum(), -999)
        assert np.array_equal(krnl.dask.to_host(x).compute(), wanted)
        # This moves many chunks from one worker to the other.
        assert (x - x[::-1]).max().compute(workers=[*client.nthreads()][:1]).item() == (wanted - wanted[::-1]).max()

        tall, host = (x % 7).reshape(-1, 4)[: 1 << 18], (wanted[: 1 << 20] % 7).reshape(-1, 4)
        for gram in client.compute([tall.T @ tall, da.tensordot(tall, tall, (0, 0)), da.einsum("ki,kj", tall, tall)]):
            assert (type(gram.result()), gram.result().tolist()) == (krnl.Array, (host.T @ host).tolist())

        some, host = x[: chunk + 5000], wanted[: chunk + 5000]
        lazy = [some[some > 997], da.bincount(some % 7), da.topk(some, 3)]
        expected = [host[host > 997], np.bincount(host % 7), np.sort(host)[:-4:-1]]
        for got, each in zip(client.gather(client.compute(lazy)), expected, strict=True):
            assert (type(got), got.tolist()) == (krnl.Array, each.tolist())

        client.wait_for_workers(2, timeout=120)
        assert victim not in client.run(os.getpid).values()
        assert sum(client.run(lambda dask_worker: len(dask_worker.data.disk)).values()) > chunks / 2

"""Dask arrays whose chunks are on devices. Importing this module makes `krnl.Array` a chunk type."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _api  # noqa: F401  It gives Array the public path that Dask's pickles name.
from ._base.dtypes import DTypeLike
from ._base.dtypes import to_dtype as _to_dtype
from ._core import device as _devices
from ._core.array import Array
from ._core.convert import asarray as _upload
from ._runtime.choice import choose_adapter as _choose_adapter

try:
    import dask.array
    import dask.array.dispatch
    import dask.sizeof
    import distributed
except ImportError as error:
    raise ImportError("krnl.dask needs Dask; install it with `pip install 'dask[array,distributed]'`") from error

__all__ = ["asarray", "assign_devices", "to_host"]

# Parts of a device's memory: for finished chunks, and for one message of chunks between workers. With those that
# are arriving and leaving, that leaves three eighths for running tasks.
_KEPT_SHARE = 1 / 4
_MESSAGE_SHARE = 1 / 16
_MESSAGES = 2  # In each direction. Dask sends twice as many within a machine.

dask.array.register_chunk_type(Array)
dask.sizeof.sizeof.register(Array, lambda x: x.nbytes)
dask.array.dispatch.concatenate_lookup.register(Array, np.concatenate)


def __dir__() -> list[str]:
    return __all__


def asarray(data: Any, dtype: DTypeLike | None = None, chunks: Any = None) -> Any:
    """A Dask array whose chunks go to the default device of whichever worker computes them.

    `data` is a Dask array, or anything that `dask.array.from_array` takes. `chunks` is as in Dask.
    """
    if not isinstance(data, dask.array.Array):
        data = dask.array.from_array(data, "auto" if chunks is None else chunks)
    elif chunks is not None:
        data = data.rechunk(chunks)
    resolved = _to_dtype(data.dtype if dtype is None else dtype)
    example = _upload(np.empty((0,) * data.ndim, resolved.numpy))
    return data.map_blocks(_chunk_on_device, resolved.name, dtype=resolved.numpy, meta=example)


def to_host(x: Any) -> Any:
    """Return the same Dask array with NumPy chunks, to store it or to collect more than a device holds."""
    return x.map_blocks(np.asarray, dtype=x.dtype, meta=np.empty((0,) * x.ndim, x.dtype))


def assign_devices(client: Any, devices: Sequence[int | str] | None = None, memory_limit: int | None = None) -> None:
    """Give each present and future worker of a `distributed.Client` a default device. Call it before any work.

    The workers of a machine take turns among `devices`, by default all of the best kind that it has. Each may use
    `memory_limit` bytes of its device, and spills chunks to its disk when they fill a quarter of that.
    """
    if devices is not None and (isinstance(devices, str) or not len(devices)):
        raise ValueError(f"devices must be a list of indices or names, such as [0, 1], not {devices!r}")
    client.register_plugin(_Assignment(devices, memory_limit))


def _chunk_on_device(chunk: Any, dtype: str) -> Array:
    """A function of this module, so that a worker which unpickles it learns the chunk type."""
    return _upload(chunk, dtype)


class _Assignment(distributed.WorkerPlugin):  # type: ignore[misc]
    name = "krnl-devices"

    def __init__(self, devices: Sequence[int | str] | None, memory_limit: int | None) -> None:
        self.devices, self.memory_limit = devices, memory_limit

    async def setup(self, worker: Any) -> None:
        choices = self.devices or _best_devices()
        reply = await worker.scheduler.run_function(
            function=distributed.protocol.pickle.dumps(_turn_of),
            args=distributed.protocol.pickle.dumps((worker.address, len(choices))),
        )
        device = _devices.resolve(choices[reply["result"]])
        os.environ["KRNL_DEVICE"] = str(device._info.index)
        if _devices.default_device() is not device:
            raise ValueError("this worker's process already uses another device; call assign_devices before any work")
        device.memory.limit = self.memory_limit
        _fit(worker, device.memory.limit)


def _fit(worker: Any, limit: int) -> None:
    """Dask sizes these for the host's memory, but what a worker keeps, sends and receives is on its device."""
    state, message = worker.state, int(limit * _MESSAGE_SHARE)
    state.transfer_message_bytes_limit = min(state.transfer_message_bytes_limit, message)
    state.transfer_incoming_bytes_limit = min(state.transfer_incoming_bytes_limit, _MESSAGES * message)
    worker.transfer_outgoing_count_limit = _MESSAGES
    if hasattr(worker.data, "n"):  # A worker with no limit on host memory has nowhere to spill.
        worker.data.n = min(worker.data.n, int(limit * _KEPT_SHARE))


def _best_devices() -> list[int]:
    best = _choose_adapter(None).info
    return [info.index for info in _devices.devices() if info.kind == best.kind]


# Stored task graphs name this function, so its name stays.
def _turn_of(address: str, count: int, dask_scheduler: Any) -> int:
    """Return the choice that the fewest living workers of this one's machine have taken. It runs on the scheduler."""
    worker = dask_scheduler.workers[address]
    taken = [other.extra.get("krnl") for other in dask_scheduler.workers.values() if other.host == worker.host]
    return int(worker.extra.setdefault("krnl", min(range(count), key=taken.count)) % count)

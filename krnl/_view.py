"""View: elements in a device's memory. Ops work on these, and `krnl.Array` is their public face."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _dtypes
from ._dtypes import DType
from ._runtime.device import Device
from ._runtime.pool import Storage


class View:
    __slots__ = ("device", "dtype", "shape", "size", "storage")

    def __init__(self, device: Device, storage: Storage, dtype: DType, shape: tuple[int, ...]) -> None:
        self.device, self.storage, self.dtype, self.shape = device, storage, dtype, shape
        self.size = math.prod(shape)


def empty(device: Device, shape: tuple[int, ...], dtype: DType) -> View:
    with device._engine as engine:
        return View(device, engine.pool.allocate(math.prod(shape) * dtype.size), dtype, shape)


def upload(device: Device, source: npt.NDArray[Any]) -> View:
    view = empty(device, source.shape, _dtypes.resolve(source.dtype))
    with device._engine as engine:
        engine.staging.upload(source, view.storage)
    return view


def download(view: View) -> npt.NDArray[Any]:
    target = np.empty(view.shape, view.dtype.numpy)
    with view.device._engine as engine:
        engine.staging.download(view.storage, 0, target.reshape(-1).view(np.uint8))
    return target

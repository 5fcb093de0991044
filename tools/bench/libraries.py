"""The libraries that are measured, behind the few calls that the cases need."""

from __future__ import annotations

import functools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special

import krnl
from krnl._base.dtypes import F32, DType
from krnl._cli.timing import seconds_per_call
from krnl._functions.table_ops import BUILTIN
from krnl._table.op import Op
from tools import peers

from .device_costs import print_kernels

Run = Callable[[], Any]
NORM_EPS = 1e-5
_SAMPLES = 10_007


def join_background() -> None:
    """Wait until krnl has compiled the kernels that merge repeated calls."""
    while threads := [x for x in threading.enumerate() if x.name == "krnl-background" and not x.daemon]:
        threads[0].join()


class Library(ABC):
    name: str
    module: Any
    prelu: peers.Function | None = None
    sums_in_halves: tuple[str, ...] = ()  # The reductions that do not accumulate in f32.
    uniform: Any  # The same f32 values in [0, 1) in every library.

    def seconds(self, run: Run) -> float:
        """The time of a call as its user meets it: the host's part, the device's, and a share of the wait."""
        return seconds_per_call(run, self.wait)

    def steady_seconds(self, run: Run) -> float:
        """The same for work of many calls, which is slower while krnl compiles their merged kernels."""
        for _ in range(2):
            seconds_per_call(run, self.wait)  # This waits as often as the timing, so it meets the same runs of calls.
            join_background()
        return self.seconds(run)

    def namespace(self) -> SimpleNamespace:
        """The library's own functions, with arrays and draws on its device, and with `erf`, which NumPy lacks."""
        erf = getattr(self.module, "erf", scipy.special.erf)
        return SimpleNamespace(**vars(self.module) | {"asarray": self.upload, "drawing": self.drawing, "erf": erf})

    def random(self, count: int, dtype: DType, interval: tuple[float, float] = (-4, 4), stream: int = 0) -> Any:
        low, high = interval
        return self.cast(self.uniform[1024 * stream :][:count] * float(high - low) + float(low), dtype)

    def sample(self, array: Any) -> Any:
        """Some elements from all over an array, as NumPy f64. Of a complex one it is a mix of the parts."""
        flat = array.reshape(-1)
        some = flat[:: max(len(flat) // _SAMPLES, 1) | 1]
        return self.to_numpy(some.real + 2 * some.imag if "complex" in str(some.dtype) else some).astype(np.float64)

    def permute(self, array: Any, *axes: int) -> Any:
        return array.transpose(*axes)

    def copy(self, array: Any) -> Any:
        return array.copy()

    def cast(self, array: Any, dtype: DType) -> Any:
        return array.astype(dtype.numpy)

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def has(self, dtype: DType) -> bool:
        return True

    def reduction(self, name: str, is_one_row: bool) -> peers.Function | None:
        """A function of an array and an axis."""
        return np.maximum.accumulate if name == "cummax" else lambda x, axis: getattr(x, name)(axis)

    def reducing(self, name: str, x: Any, dtype: DType, axis: int) -> Callable[[], Any] | None:
        """A call of a reduction or a scan, which accumulates in f32 at least."""
        function = self.reduction(name, is_one_row=x.shape[0] == 1)
        if function is None:
            return None
        if dtype.is_half and name in self.sums_in_halves:  # Left to itself, it would get few digits right.
            return lambda: self.cast(function(self.cast(x, F32), axis), dtype)
        return lambda: function(x, axis)

    def softmax(self, name: str, x: Any, axis: int) -> Any:
        """The function of this name, "softmax" or "log_softmax"."""
        return getattr(self.module if hasattr(self.module, name) else scipy.special, name)(x, axis)

    def layer_norm(self, x: Any, weight: Any, bias: Any, axis: int) -> Any:
        """The weight and the bias broadcast along the other axes."""
        return self.rms_norm(x - x.mean(axis, keepdims=True), weight, axis) + bias

    def rms_norm(self, x: Any, weight: Any, axis: int) -> Any:
        return x / np.sqrt((x * x).mean(axis, keepdims=True) + NORM_EPS) * weight

    def take_along_axis(self, x: Any, indices: Any, axis: int) -> Any:
        return self.module.take_along_axis(x, indices, axis)

    def sparse_row_sums(self, data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> Callable[[], Any] | None:
        return None

    def fused(self, formula: peers.Function) -> peers.Function | None:
        return None

    def attention(self, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        scores = q @ k.swapaxes(-1, -2) * q.shape[-1] ** -0.5
        if is_causal:
            scores[..., np.tri(*scores.shape[-2:]) == 0] = -np.inf
        return scipy.special.softmax(scores, -1) @ v

    def conv2d(self, x: Any, weight: Any, stride: int, groups: int) -> Any:
        """Convolve with the padding that keeps the image's size at a stride of 1."""
        side = weight.shape[-1]
        padded = np.pad(x, [(0, 0)] * 2 + [(side // 2, side // 2)] * 2)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (2, 3))[:, :, ::stride, ::stride]
        windows = windows.reshape(len(x), groups, -1, *windows.shape[2:])
        filters = weight.reshape(groups, -1, *weight.shape[1:])
        result = np.einsum("ngchwij,gocij->ngohw", windows, filters, optimize=True)
        return result.reshape(len(x), -1, *result.shape[3:])

    def sparse(self, matrix: scipy.sparse.csr_array) -> Any:
        return matrix

    def upload(self, array: Any) -> Any:
        return array

    def sort(self, x: Any) -> Any:
        return np.sort(x)

    def argsort(self, x: Any) -> Any:
        return np.argsort(x, stable=True)

    def topk(self, x: Any, k: int) -> Any:
        return np.sort(np.partition(x, -k)[..., -k:])[..., ::-1]

    def searchsorted(self, ordered: Any, x: Any) -> Any:
        return np.searchsorted(ordered, x)

    def bincount(self, x: Any) -> Any:
        return np.bincount(x)

    def scatter_add(self, places: int, indices: Any, values: Any) -> Any:
        np.add.at(sums := np.zeros(places, values.dtype), indices, values)
        return sums

    def drawing(self, method: str, count: int) -> Callable[[], Any]:
        """A function that draws so many f32, as this method of NumPy's Generator does."""
        return functools.partial(getattr(np.random.default_rng(0), method), count, np.float32)

    def release(self) -> None:  # noqa: B027 (most have none)
        """Give back the device's memory that it keeps for later arrays."""

    @abstractmethod
    def function(self, op: Op) -> peers.Function | None: ...

    @abstractmethod
    def wait(self) -> None: ...


class Krnl(Library):
    module = krnl

    def __init__(self, uniform: Any, driver: str, shows_kernels: bool = False) -> None:
        self.name, self.device, self._shows_kernels = driver, krnl.Device(driver=driver), shows_kernels
        self.uniform = krnl.asarray(uniform, device=self.device)
        self.prelu = BUILTIN["prelu"]

    def seconds(self, run: Run) -> float:
        seconds = super().seconds(run)
        if self._shows_kernels:
            print_kernels(self.device, run)
        return seconds

    def function(self, op: Op) -> peers.Function | None:
        return BUILTIN[op.name]

    def reduction(self, name: str, is_one_row: bool) -> peers.Function | None:
        return BUILTIN[name]

    def layer_norm(self, x: Any, weight: Any, bias: Any, axis: int) -> Any:
        return krnl.layer_norm(x, weight, bias, NORM_EPS, axis)

    def rms_norm(self, x: Any, weight: Any, axis: int) -> Any:
        return krnl.rms_norm(x, weight, NORM_EPS, axis)

    def fused(self, formula: peers.Function) -> peers.Function:
        namespace = SimpleNamespace(
            **vars(krnl), gelu_backward=lambda grad, x: krnl.vjp(BUILTIN["gelu"], x)[1](grad)[0]
        )
        # As an argument, the whole namespace would be checked for changes at each call.
        return krnl.fuse(lambda *inputs: formula(namespace, *inputs))  # type: ignore[no-any-return]

    def sparse_row_sums(self, data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> Callable[[], Any]:
        matrix = krnl.sparse.asarray(scipy.sparse.csr_array((data.numpy(), indices, indptr), shape), device=self.device)
        return lambda: matrix.sum(1)

    def attention(self, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        return krnl.scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    def conv2d(self, x: Any, weight: Any, stride: int, groups: int) -> Any:
        return krnl.conv2d(x, weight, stride=stride, padding=weight.shape[-1] // 2, groups=groups)

    def sparse(self, matrix: scipy.sparse.csr_array) -> Any:
        return krnl.sparse.asarray(matrix, device=self.device)

    def upload(self, array: Any) -> Any:
        return krnl.asarray(array, device=self.device)

    def sort(self, x: Any) -> Any:
        return krnl.sort(x)

    def argsort(self, x: Any) -> Any:
        return krnl.argsort(x)

    def topk(self, x: Any, k: int) -> Any:
        return krnl.topk(x, k)[0]

    def searchsorted(self, ordered: Any, x: Any) -> Any:
        return krnl.searchsorted(ordered, x)

    def bincount(self, x: Any) -> Any:
        return krnl.bincount(x)

    def scatter_add(self, places: int, indices: Any, values: Any) -> Any:
        krnl.scatter(sums := krnl.zeros(places, values.dtype, device=self.device), indices, values, reduce="add")
        return sums

    def drawing(self, method: str, count: int) -> Callable[[], Any]:
        return functools.partial(getattr(krnl.random.default_rng(0, self.device), method), count, np.float32)

    def release(self) -> None:
        with self.device._engine as engine:
            engine.pool.release_idle(keep=0)

    def wait(self) -> None:
        self.device.synchronize()


class NumPy(Library):
    name = f"NumPy {np.__version__}"
    module = np
    sums_in_halves: tuple[str, ...] = ("sum", "var", "cumsum")

    def __init__(self, uniform: Any) -> None:
        self.uniform = uniform

    def function(self, op: Op) -> peers.Function | None:
        return peers.numpy_function(op)

    def sparse_row_sums(self, data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> Callable[[], Any]:
        matrix = scipy.sparse.csr_array((data, indices, indptr), shape)
        return lambda: matrix.sum(1)

    def wait(self) -> None:
        """Do nothing, as this library's calls return when they are done."""


class Blas(NumPy):
    """NumPy that holds halves as f32, since its own loops for them are slow."""

    sums_in_halves = ()

    def cast(self, array: Any, dtype: DType) -> Any:
        return array.astype(dtype.numpy).astype(np.float32 if dtype.is_half else dtype.numpy, copy=False)


class Precise(Blas):
    """NumPy that holds all floats as f64. Down a long column it adds in order, which leaves f32 few right digits."""

    def cast(self, array: Any, dtype: DType) -> Any:
        return array.astype(dtype.numpy).astype(np.float64 if dtype.is_float else dtype.numpy, copy=False)

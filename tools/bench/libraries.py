"""The libraries that are measured, behind the few calls that the cases need."""

from __future__ import annotations

import functools
import importlib
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special

import krnl
from krnl._base.dtypes import BF16, DType
from krnl._functions.table_ops import BUILTIN
from krnl._table.op import Op
from tools import peers

_SAMPLES = 10_007


class Library(ABC):
    name: str
    prelu: peers.Function | None = None
    sums_in_halves: tuple[str, ...] = ()  # The reductions that do not accumulate in f32.
    uniform: Any  # The same f32 values in [0, 1) in every library.

    def random(self, count: int, dtype: DType, interval: tuple[float, float] = (-4, 4), stream: int = 0) -> Any:
        low, high = interval
        return self.cast(self.uniform[1024 * stream :][:count] * float(high - low) + float(low), dtype)

    def sample(self, array: Any) -> Any:
        """Some elements from all over an array, as NumPy f64."""
        flat = array.reshape(-1)
        return self.to_numpy(flat[:: max(len(flat) // _SAMPLES, 1) | 1]).astype(np.float64)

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
    def __init__(self, uniform: Any, driver: str) -> None:
        self.name, self.device = driver, krnl.Device(driver=driver)
        self.uniform = krnl.asarray(uniform, device=self.device)
        self.prelu = BUILTIN["prelu"]

    def function(self, op: Op) -> peers.Function | None:
        return BUILTIN[op.name]

    def reduction(self, name: str, is_one_row: bool) -> peers.Function | None:
        return BUILTIN[name]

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


class Torch(Library):
    sums_in_halves = ("cumsum",)

    def __init__(self, uniform: Any, torch: Any) -> None:
        self.name, self._torch = f"PyTorch {torch.__version__.partition('+')[0]}", torch
        self.uniform = torch.from_numpy(uniform).cuda()
        self.prelu = torch.prelu
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False  # krnl's f32 is all of f32.
        torch.backends.cudnn.benchmark = True

    def permute(self, array: Any, *axes: int) -> Any:
        return array.permute(*axes)

    def copy(self, array: Any) -> Any:
        return array.clone(memory_format=self._torch.contiguous_format)

    def cast(self, array: Any, dtype: DType) -> Any:
        return array.to(getattr(self._torch, dtype.numpy_name))

    def to_numpy(self, array: Any) -> Any:
        return array.double().cpu().numpy()

    def function(self, op: Op) -> peers.Function | None:
        return peers.torch_function(self._torch, op)

    def reduction(self, name: str, is_one_row: bool) -> peers.Function | None:
        if name == "cummax":  # Its speed falls with the number of rows, and one long row takes too long to wait for.
            return None if is_one_row else lambda x, axis: x.cummax(axis).values
        if name == "var":
            return lambda x, axis: x.var(axis, correction=0)
        return getattr(self._torch, "amax" if name == "max" else name)  # type: ignore[no-any-return]

    def fused(self, formula: peers.Function) -> peers.Function:
        torch, functional = self._torch, self._torch.nn.functional
        namespace = SimpleNamespace(
            **{name: getattr(torch, name) for name in ("sqrt", "tanh", "sigmoid", "softmax")},
            gelu=functional.gelu,
            silu=functional.silu,
            gelu_backward=torch.ops.aten.gelu_backward,
            layer_norm=lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
        )
        return lambda *inputs: formula(namespace, *inputs)

    def attention(self, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        return self._torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    def conv2d(self, x: Any, weight: Any, stride: int, groups: int) -> Any:
        return self._torch.nn.functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2, 1, groups)

    def sparse(self, matrix: scipy.sparse.csr_array) -> Any:
        parts = (self._torch.from_numpy(x).cuda() for x in (matrix.indptr, matrix.indices, matrix.data))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That CSR tensors are in beta.
            return self._torch.sparse_csr_tensor(*parts, size=matrix.shape)

    def upload(self, array: Any) -> Any:
        return self._torch.from_numpy(array).cuda()

    def sort(self, x: Any) -> Any:
        return x.sort().values

    def argsort(self, x: Any) -> Any:
        return x.argsort(stable=True)

    def topk(self, x: Any, k: int) -> Any:
        return x.topk(k).values

    def searchsorted(self, ordered: Any, x: Any) -> Any:
        return self._torch.searchsorted(ordered, x)

    def bincount(self, x: Any) -> Any:
        return x.bincount()

    def scatter_add(self, places: int, indices: Any, values: Any) -> Any:
        return values.new_zeros(places).scatter_add_(0, indices, values)

    def drawing(self, method: str, count: int) -> Callable[[], Any]:
        function = {"standard_normal": self._torch.randn, "random": self._torch.rand}[method]
        return functools.partial(function, count, device=self.uniform.device)

    def release(self) -> None:
        self._torch.cuda.empty_cache()

    def wait(self) -> None:
        self._torch.cuda.synchronize()


class CompiledTorch(Torch):
    """`torch.compile`, for the formulas only: for a single op, it would repeat the eager figure."""

    def __init__(self, uniform: Any, torch: Any) -> None:
        super().__init__(uniform, torch)
        self.name = "torch.compile"

    def fused(self, formula: peers.Function) -> peers.Function:
        self._torch.compiler.reset()
        return self._torch.compile(super().fused(formula), dynamic=False)  # type: ignore[no-any-return]


class CuPy(Library):
    def __init__(self, uniform: Any, cupy: Any) -> None:
        self.name, self._cupy = f"CuPy {cupy.__version__}", cupy
        self.uniform = cupy.asarray(uniform)

    def has(self, dtype: DType) -> bool:
        return dtype is not BF16

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def function(self, op: Op) -> peers.Function | None:
        return None if op.parameters else peers.by_name(op, self._cupy, importlib.import_module("cupyx.scipy.special"))

    def reduction(self, name: str, is_one_row: bool) -> peers.Function | None:
        return None if name == "cummax" else super().reduction(name, is_one_row)

    def sparse_row_sums(self, data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> Callable[[], Any]:
        parts = data, self._cupy.asarray(indices), self._cupy.asarray(indptr)
        matrix = importlib.import_module("cupyx.scipy.sparse").csr_matrix(parts, shape)
        return lambda: matrix.sum(1)

    def wait(self) -> None:
        self._cupy.cuda.runtime.deviceSynchronize()


class NumPy(Library):
    name = f"NumPy {np.__version__}"
    sums_in_halves = ("sum", "var", "cumsum")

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
    """NumPy for products. It holds halves as f32, since its own loops for them are slow."""

    def cast(self, array: Any, dtype: DType) -> Any:
        return array.astype(dtype.numpy).astype(dtype.compute.numpy)

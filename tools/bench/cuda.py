"""The peers that run on CUDA."""

from __future__ import annotations

import functools
import importlib
import warnings
from collections.abc import Callable, Collection
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse

from krnl._base.dtypes import BF16, DType
from krnl._table.op import Op
from tools import peers

from .libraries import NORM_EPS, Library


class Torch(Library):
    sums_in_halves = ("cumsum",)

    def __init__(self, uniform: Any, torch: Any) -> None:
        self.name, self.module = f"PyTorch {torch.__version__.partition('+')[0]}", torch
        self.uniform = torch.from_numpy(uniform).cuda()
        self.prelu = torch.prelu
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False  # krnl's f32 is all of f32.
        torch.backends.cudnn.benchmark = True

    def permute(self, array: Any, *axes: int) -> Any:
        return array.permute(*axes)

    def copy(self, array: Any) -> Any:
        return array.clone(memory_format=self.module.contiguous_format)

    def cast(self, array: Any, dtype: DType) -> Any:
        return array.to(getattr(self.module, dtype.numpy_name))

    def to_numpy(self, array: Any) -> Any:
        return array.double().cpu().numpy()

    def function(self, op: Op) -> peers.Function | None:
        return peers.torch_function(self.module, op)

    def reduction(self, name: str, is_one_row: bool) -> peers.Function | None:
        if name == "cummax":  # Its speed falls with the number of rows, and one long row takes too long to wait for.
            return None if is_one_row else lambda x, axis: x.cummax(axis).values
        if name == "var":
            return lambda x, axis: x.var(axis, correction=0)
        return getattr(self.module, "amax" if name == "max" else name)  # type: ignore[no-any-return]

    def layer_norm(self, x: Any, weight: Any, bias: Any, axis: int) -> Any:
        norm = self.module.nn.functional.layer_norm
        return _along_last(lambda x: norm(x, x.shape[-1:], weight.ravel(), bias.ravel(), NORM_EPS), x, axis)

    def rms_norm(self, x: Any, weight: Any, axis: int) -> Any:
        norm = self.module.nn.functional.rms_norm
        return _along_last(lambda x: norm(x, x.shape[-1:], weight.ravel(), NORM_EPS), x, axis)

    def take_along_axis(self, x: Any, indices: Any, axis: int) -> Any:
        return x.gather(axis, indices)

    def fused(self, formula: peers.Function) -> peers.Function:
        torch, functional = self.module, self.module.nn.functional
        namespace = SimpleNamespace(
            **{name: getattr(torch, name) for name in ("sqrt", "tanh", "sigmoid", "softmax")},
            gelu=functional.gelu,
            silu=functional.silu,
            gelu_backward=torch.ops.aten.gelu_backward,
            layer_norm=lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
        )
        return lambda *inputs: formula(namespace, *inputs)

    def attention(self, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        return self.module.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    def conv2d(self, x: Any, weight: Any, stride: int, groups: int) -> Any:
        return self.module.nn.functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2, 1, groups)

    def sparse(self, matrix: scipy.sparse.csr_array) -> Any:
        parts = (self.module.from_numpy(x).cuda() for x in (matrix.indptr, matrix.indices, matrix.data))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That CSR tensors are in beta.
            return self.module.sparse_csr_tensor(*parts, size=matrix.shape)

    def upload(self, array: Any) -> Any:
        return self.module.from_numpy(array).cuda()

    def sort(self, x: Any) -> Any:
        return x.sort().values

    def argsort(self, x: Any) -> Any:
        return x.argsort(stable=True)

    def topk(self, x: Any, k: int) -> Any:
        return x.topk(k).values

    def searchsorted(self, ordered: Any, x: Any) -> Any:
        return self.module.searchsorted(ordered, x)

    def bincount(self, x: Any) -> Any:
        return x.bincount()

    def scatter_add(self, places: int, indices: Any, values: Any) -> Any:
        return values.new_zeros(places).scatter_add_(0, indices, values)

    def drawing(self, method: str, count: int) -> Callable[[], Any]:
        function = {"standard_normal": self.module.randn, "random": self.module.rand}[method]
        return functools.partial(function, count, device=self.uniform.device)

    def release(self) -> None:
        self.module.cuda.empty_cache()

    def wait(self) -> None:
        self.module.cuda.synchronize()


def _along_last(norm: peers.Function, x: Any, axis: int) -> Any:
    """PyTorch's norms take no axis, so its users move theirs to the end."""
    return norm(x) if axis == x.ndim - 1 else norm(x.movedim(axis, -1)).movedim(-1, axis)


class CompiledTorch(Torch):
    """`torch.compile`, for the formulas only: for a single op, it would repeat the eager figure."""

    def __init__(self, uniform: Any, torch: Any) -> None:
        super().__init__(uniform, torch)
        self.name = "torch.compile"

    def fused(self, formula: peers.Function) -> peers.Function:
        self.module.compiler.reset()
        return self.module.compile(super().fused(formula), dynamic=False)  # type: ignore[no-any-return]


class CuPy(Library):
    def __init__(self, uniform: Any, cupy: Any) -> None:
        self.name, self.module = f"CuPy {cupy.__version__}", cupy
        self.uniform = cupy.asarray(uniform)

    def namespace(self) -> SimpleNamespace:
        namespace = super().namespace()
        namespace.erf = importlib.import_module("cupyx.scipy.special").erf
        return namespace

    def has(self, dtype: DType) -> bool:
        return dtype is not BF16

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def function(self, op: Op) -> peers.Function | None:
        return None if op.parameters else peers.by_name(op, self.module, importlib.import_module("cupyx.scipy.special"))

    def reduction(self, name: str, is_one_row: bool) -> peers.Function | None:
        return None if name == "cummax" else super().reduction(name, is_one_row)

    def sparse_row_sums(self, data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> Callable[[], Any]:
        parts = data, self.module.asarray(indices), self.module.asarray(indptr)
        matrix = importlib.import_module("cupyx.scipy.sparse").csr_matrix(parts, shape)
        return lambda: matrix.sum(1)

    def upload(self, array: Any) -> Any:
        return self.module.asarray(array)

    def drawing(self, method: str, count: int) -> Callable[[], Any]:
        return functools.partial(getattr(self.module.random.default_rng(0), method), count, dtype=np.float32)

    def release(self) -> None:
        self.module.get_default_memory_pool().free_all_blocks()

    def wait(self) -> None:
        self.module.cuda.runtime.deviceSynchronize()


def open_peers(wanted: Collection[str], uniform: Any) -> list[Library]:
    """Those of "torch", "compile" and "cupy" that are wanted and have a device."""
    found: list[Library] = []
    if "torch" in wanted and (torch := peers.cuda_torch()):
        found.append(Torch(uniform, torch))
    if "compile" in wanted and (torch := peers.cuda_torch()):
        found.append(CompiledTorch(uniform, torch))
    if "cupy" in wanted and (cupy := peers.cuda_cupy()):
        found.append(CuPy(uniform, cupy))
    return found

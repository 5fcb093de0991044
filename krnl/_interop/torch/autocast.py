"""`torch.autocast("krnl")`: products run in a half, and what needs the range of f32 in that."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import torch

from . import schemas
from .private import Overload
from .shortcuts import Kernel
from .tensors import NAME

_IN_HALF = """
    mm bmm mv addmm addmv addbmm baddbmm matmul linear einsum prelu scaled_dot_product_attention lstm_cell gru_cell
    conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding convolution
    conv_transpose1d conv_transpose2d.input conv_transpose3d.input
"""
_IN_F32 = """
    exp expm1 log log1p log2 log10 reciprocal rsqrt pow.Tensor_Scalar pow.Tensor_Tensor softplus logsumexp
    softmax.int log_softmax.int sum sum.dim_IntList cumsum prod linalg_vector_norm layer_norm group_norm rms_norm
    cross_entropy_loss nll_loss nll_loss2d mse_loss l1_loss smooth_l1_loss huber_loss kl_div cosine_similarity
    binary_cross_entropy_with_logits cdist grid_sampler
"""


def kernels() -> Iterator[tuple[Overload, Kernel]]:
    for names, is_half in ((_IN_HALF, True), (_IN_F32, False)):
        for op in filter(None, map(schemas.named, names.split())):
            yield op, functools.partial(_run, op, is_half)


def _run(op: Overload, is_half: bool, *arguments: Any, **keywords: Any) -> Any:
    dtype = torch.get_autocast_dtype(NAME) if is_half else torch.float32

    def cast(x: Any) -> Any:
        if isinstance(x, list):
            return list(map(cast, x))
        is_cast = isinstance(x, torch.Tensor) and x.is_floating_point() and x.dtype is not torch.float64
        return x.to(dtype) if is_cast and x.device.type == NAME else x

    torch.set_autocast_enabled(NAME, False)
    try:
        return op(*map(cast, arguments), **keywords)
    finally:
        torch.set_autocast_enabled(NAME, True)

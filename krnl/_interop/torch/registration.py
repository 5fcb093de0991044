"""Registering the device and its kernels with PyTorch."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import torch

from . import autocast, composites, device_module, eager, fallback, memory, optimizers, private, schemas, tensors
from .aten import TABLE
from .aten.table import TRACED_ONLY
from .private import Overload, untraced
from .shortcuts import Kernel
from .tensors import NAME

_KEY = "PrivateUse1"


@functools.cache
def register() -> tuple[object, ...]:
    """Return the libraries, which the cache keeps: their kernels last only as long as they do."""
    private.claim_backend(NAME, device_module)
    own, aten, others = (torch.library.Library(*each) for each in ((NAME, "DEF"), ("aten", "IMPL"), ("_", "IMPL")))
    composites.define_attention(own)
    for op, kernel in dict(_kernels()).items():
        (own if op.namespace == NAME else aten).impl(op, untraced(kernel), _KEY)
    for name, kernel in composites.kernels().items():
        for key in (_KEY, f"Autograd{_KEY}"):
            aten.impl(name, untraced(kernel), key)
    for op, kernel in autocast.kernels():
        aten.impl(op, untraced(kernel), f"Autocast{_KEY}")
    # The device has become PyTorch's accelerator, for which a DataLoader may pin. Uploads take any memory.
    aten.impl("_pin_memory", lambda tensor, device=None: tensor.clone(), "CPU")
    others.fallback(untraced(fallback.run), _KEY)
    others.fallback(torch.library.fallthrough_kernel, f"Autocast{_KEY}")

    private.offer_compiler(NAME, "krnl.torch:_compile_graph")
    private.adapt_accelerator(device_module.synchronize, device_module.memory_allocated)
    private.adapt_storages(NAME, tensors.as_bytes)
    # Priority 19 comes before PyTorch's own way, which needs an allocator in C++.
    torch.serialization.register_package(19, lambda storage: None, memory.restore)
    # Autograd's own thread would run Python while the interpreter exits, and see no `krnl.capture`.
    torch.autograd.set_multithreading_enabled(False)
    # That path of nn.Transformer needs nested tensors, and kernels that only the CPU and CUDA have.
    torch.backends.mha.set_fastpath_enabled(False)
    return own, aten, others


def _kernels() -> Iterator[tuple[Overload, Kernel]]:
    for name, entry in TABLE.items():
        if name in TRACED_ONLY or (op := schemas.named(name)) is None:
            continue
        if not private.is_composite(op):
            yield op, eager.functional(op, entry)
        if (other := schemas.in_place_form(op)) and not private.is_composite(other):
            yield other, eager.in_place(other, entry)
    for op in map(schemas.named, ("native_batch_norm", "_native_batch_norm_legit")):
        yield op, eager.updating_batch_norm(op)
    put = torch.ops.aten._index_put_impl_.default
    yield put, eager.in_place(put, TABLE["index_put"])
    for name, kernel in (memory.kernels() | optimizers.kernels()).items():
        yield schemas.named(name), kernel

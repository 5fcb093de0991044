"""`torch.krnl`: what PyTorch asks of a device's module, as it does of `torch.cuda`."""

from __future__ import annotations

import contextlib
from typing import Any

import torch

from ..._base.errors import DeviceError
from . import tensors
from .aten import random

# Without it, `torch.utils.checkpoint` would not restore the generator, and dropout would get a wrong gradient.
_initialized = True


def is_available() -> bool:
    """Whether a Vulkan device can be opened."""
    try:
        tensors.device()
    except DeviceError:
        return False
    return True


def is_initialized() -> bool:
    return tensors.state.device is not None


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def device(device: Any) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext()


def synchronize(device: Any = None) -> None:
    """Wait for all work on the device."""
    tensors.device().synchronize()


def memory_allocated(device: Any = None) -> int:
    """The bytes that tensors and Arrays hold."""
    return tensors.device().memory.used


def manual_seed_all(seed: int) -> None:
    """Seed the device's generator, as `torch.manual_seed` does too."""
    random.seed(seed)


manual_seed = manual_seed_all


def get_rng_state(device: Any = None) -> torch.Tensor:
    with tensors.device():
        return tensors.downloaded(random.words()._view).view(torch.uint8)


def set_rng_state(new_state: torch.Tensor, device: Any = None) -> None:
    with tensors.device():
        random.words()[...] = new_state.cpu().numpy().view("uint64")


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


def _is_in_bad_fork() -> bool:
    return False

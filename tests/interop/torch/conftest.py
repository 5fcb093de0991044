"""PyTorch is there only for the slow tests, so it is imported by a fixture."""

import pytest


@pytest.fixture
def torch(full_device, monkeypatch):
    """PyTorch, with its krnl tensors on the device of the test's last such fixture."""
    import torch

    import krnl.torch  # noqa: F401
    from krnl._interop.torch import tensors

    monkeypatch.setattr(tensors.state, "device", None)
    monkeypatch.delenv("KRNL_TORCH_FALLBACK", raising=False)
    torch.compiler.reset()
    torch.manual_seed(0)
    return torch

"""The PyTorch device "krnl", which importing this module registers. docs/torch.md describes it."""

from . import _api  # noqa: F401
from ._interop.torch import registration as _registration
from ._interop.torch.compiler import compile_graph as _compile_graph  # noqa: F401  # The entry point's target.
from ._interop.torch.tensors import to_array, to_tensor
from ._pickling import publish as _publish

__all__ = ["to_array", "to_tensor"]

_publish(__name__, globals())
_registration.register()

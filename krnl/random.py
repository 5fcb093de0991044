"""Random numbers that are drawn on the device, with the methods of NumPy's Generator."""

from . import _api  # noqa: F401  It gives Array its public path, and the functions that Generator calls.
from ._functions.random.generator import Generator, default_rng
from ._pickling import publish as _publish

__all__ = ["Generator", "default_rng"]

_publish(__name__, globals())

"""Array operations on any Vulkan GPU. The functions of the ops come from the rows of ops.yaml."""

# Importing krnl loads nothing: the first use of a name loads `_api`, and with it NumPy and the table of ops.
import sys as _sys
from importlib import import_module as _import_module

__version__ = "0.1.0"

_SUBMODULES = ("array_api", "dask", "fft", "linalg", "random", "sparse")
# `from krnl import *` leaves Python's own: its `divmod` takes Arrays too, and its `random` is another module.
_NOT_STARRED = ("divmod", "random")


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return _import_module(f"krnl.{name}")
    if name == "bfloat16":  # Apart from the rest, as it imports ml_dtypes.
        return _import_module("krnl._base.dtypes").BF16.numpy
    if name == "__all__" or not name.startswith("_"):
        api = _import_module("krnl._api")
        if "__all__" not in globals():
            globals().update({export: getattr(api, export) for export in api.__all__})
            starred = {*api.__all__, "array_api", "bfloat16", "fft", "linalg", "sparse"}
            globals()["__all__"] = sorted(starred - {*_NOT_STARRED})
        if name in globals():
            return globals()[name]
        if name in api.UNLISTED:
            return api.UNLISTED[name]
    raise AttributeError(f"module 'krnl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), *_NOT_STARRED, "__version__"]  # type: ignore[misc]


class _OldNameFinder:
    """A finder that lets stored pickles import the private modules that they name."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> object:
        if name.startswith("krnl.") and "._" in name and name != "krnl._old_names":
            return _import_module("krnl._old_names").find_spec(name, path)
        return None


_sys.meta_path.insert(0, _OldNameFinder)  # type: ignore[arg-type]

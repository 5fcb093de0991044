"""Array operations on any Vulkan GPU. The functions of the ops come from the rows of ops.yaml."""

# Importing krnl loads nothing: the first use of a name loads `_api`, and with it NumPy and the table of ops.
from importlib import import_module as _import_module

__version__ = "0.1.0"

_SUBMODULES = ("array_api", "dask", "sparse")


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return _import_module(f"krnl.{name}")
    if name == "bfloat16":  # Apart from the rest, as it imports ml_dtypes.
        return _import_module("krnl._base.dtypes").BF16.numpy
    if name == "__all__" or not name.startswith("_"):
        api = _import_module("krnl._api")
        if "__all__" not in globals():
            globals().update({export: getattr(api, export) for export in api.__all__})
            globals()["__all__"] = sorted([*api.__all__, "array_api", "bfloat16", "sparse"])
        if name in globals():
            return globals()[name]
    raise AttributeError(f"module 'krnl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]  # type: ignore[misc]

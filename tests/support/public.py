"""Ways to the objects that users meet, through public names alone."""

import enum
import importlib
import math
import pkgutil

import numpy as np
import scipy.sparse

import krnl


def raised(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return error
    raise AssertionError(f"{function} raised nothing")


def reachable(device):
    """The variables of the expressions that name those objects."""
    x = krnl.asarray([[-1.5, 0.0], [2.0, 3.0]], "f32", device)
    return {
        "krnl": krnl,
        "enum": enum,
        "inf": math.inf,
        "nan": math.nan,
        "raised": raised,
        "device": device,
        "x": x,
        "matrix": krnl.sparse.asarray(scipy.sparse.csr_array(x.numpy()), device=device),
        "problem": krnl.Problem({"x": "f32"}, "f32", "f16", "x * a + 1", {"a": "f32"}),
    }


def dispatches(ufunc, method):
    """Whether it gives an Array for some dtypes. The operands are empty, so no kernel is built."""
    for dtypes in (["f32"] * 3, ["i32"] * 3, ["f32", "i32"]):
        operands = [krnl.empty((0, 2), dtype) for dtype in dtypes[: ufunc.nin]]
        try:
            result = getattr(ufunc, method)(*([operands[0], 1] if method in ("reduce", "accumulate") else operands))
        except (TypeError, ValueError, RuntimeError):
            continue
        return not isinstance(result, np.ndarray)
    return False


def public_modules(package=krnl):
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_") and found.name != "torch":  # Only the slow tests have PyTorch.
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))

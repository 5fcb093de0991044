"""Functions of dtypes: their limits, kinds, promotion and casts."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from .._base.dtypes import BF16, DType, DTypeLike, can_cast_same_kind, common_dtype, promote, to_dtype
from .._base.scalar import ScalarElem
from .._base.traced_numbers import example_of
from .._core.array import Array, ArrayBase
from .._core.convert import asarray
from .._core.device import DeviceLike

Kind: TypeAlias = DTypeLike | tuple[DTypeLike, ...]

_KINDS = {
    "bool": ("bool",),
    "signed integer": ("signed",),
    "unsigned integer": ("unsigned",),
    "integral": ("signed", "unsigned"),
    "real floating": ("float",),
    "complex floating": ("complex",),
    "numeric": ("signed", "unsigned", "float", "complex"),
}


def dtype_of(x: Any) -> DType:
    """Return the dtype that `x` has, if it is an array or a typed scalar, or else the one that it names."""
    return to_dtype(x.dtype if isinstance(x, ArrayBase | np.ndarray | np.generic | ScalarElem) else x)


def astype(x: Any, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None) -> Array:
    """Convert an array to a dtype, by the rules of `cast`.

    Args:
        x: An array.
        dtype: The result's dtype.
        copy: With False, an Array that has that dtype and device is returned as it is.
        device: The result's device, by default that of `x`.

    Example:
        >>> krnl.astype(np.float32([1.9, -1.9]), "i32").tolist()
        [1, -1]
    """
    return asarray(x, to_dtype(dtype).name, device, copy or None)


def can_cast(
    from_: DTypeLike | Array, to: DTypeLike, casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe"
) -> bool:
    """Return whether a rule allows the cast from one dtype to another.

    Args:
        from_: A dtype, or an array that has it.
        to: The dtype to cast to.
        casting: "safe" allows what promotion does, "same_kind" what `out=` does, "unsafe" all, and "no" and "equiv"
            only the same dtype.

    Example:
        >>> krnl.can_cast("i16", "f32"), krnl.can_cast("f64", "f32"), krnl.can_cast("f64", "f32", "same_kind")
        (True, False, True)
    """
    source, target = dtype_of(from_), to_dtype(to)
    allowed = {
        "no": source is target,
        "equiv": source is target,
        "safe": promote(source, target) is target,
        "same_kind": can_cast_same_kind(source, target),
        "unsafe": True,
    }
    if casting not in allowed:
        raise ValueError(f"casting must be one of {', '.join(map(repr, allowed))}, not {casting!r}")
    return allowed[casting]


def finfo(dtype: DTypeLike | Array) -> np.finfo[Any]:
    """Return the limits of a float dtype, bf16 included, as a `numpy.finfo`.

    Args:
        dtype: A float dtype, or an array that has it. A complex one stands for that of its parts.

    Example:
        >>> float(krnl.finfo("f16").max)
        65504.0
    """
    resolved = dtype_of(dtype)
    if not resolved.is_inexact:
        raise ValueError(f"{resolved.numpy} is no float dtype; use iinfo for integers")
    if resolved is BF16:
        import ml_dtypes  # Slow to import, so only bf16 pays for it.

        return ml_dtypes.finfo(resolved.numpy)
    return np.finfo(resolved.numpy)


def iinfo(int_type: DTypeLike | Array) -> np.iinfo[Any]:
    """Return the limits of an integer dtype, as a `numpy.iinfo`.

    Args:
        int_type: An integer dtype, or an array that has it.

    Example:
        >>> krnl.iinfo("i8").max
        127
    """
    resolved = dtype_of(int_type)
    if not resolved.is_integer:
        raise ValueError(f"{resolved.numpy} is no integer dtype; use finfo for floats")
    return np.iinfo(resolved.numpy)


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Return whether a dtype is of a kind.

    Args:
        dtype: A dtype.
        kind: A dtype that is no string; "bool", "signed integer", "unsigned integer", "integral", "real floating",
            "complex floating" or "numeric"; or a tuple of these, of which any will do.

    Example:
        >>> krnl.isdtype("bf16", "real floating")
        True
    """
    if isinstance(kind, tuple):
        return any([isdtype(dtype, each) for each in kind])  # noqa: C419  Each is checked.
    if not isinstance(kind, str):
        return to_dtype(dtype) is to_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"kind must be a dtype or one of {', '.join(map(repr, _KINDS))}, not {kind!r}")
    return to_dtype(dtype).kind in _KINDS[kind]


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """Return the dtype to which operands promote.

    Args:
        *arrays_and_dtypes: Arrays, dtypes and scalars. Python's numbers are weak.

    Example:
        >>> krnl.result_type("i8", "u8", 1)
        dtype('int16')
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    operands = map(example_of, arrays_and_dtypes)
    return common_dtype([x if type(x) in (bool, int, float, complex) else dtype_of(x) for x in operands]).numpy

"""The methods through which Python and other libraries use an array."""

from __future__ import annotations

import operator
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import numpy.typing as npt

from .._base import dlpack
from .printing import represented
from .registry import hooks, ops
from .view import View

if TYPE_CHECKING:
    from .array import Array

ARRAY_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class NumPyOverrides:
    """NEP 13 and NEP 18."""

    __slots__ = ()
    __array_priority__ = 1.0  # Above an ndarray's. Dask compares those of the chunks in a product.

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **keywords: Any) -> Any:
        return hooks.array_ufunc(ufunc, method, inputs, keywords)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        arguments: tuple[Any, ...],
        keywords: Mapping[str, Any],
    ) -> Any:
        return hooks.array_function(self, function, types, arguments, keywords)


class Conversions:
    """Array's conversions to numbers, text, pickles and other libraries' arrays."""

    __slots__ = ()
    _view: View

    @abstractmethod
    def numpy(self) -> npt.NDArray[Any]: ...

    @abstractmethod
    def copy(self) -> Array: ...

    @abstractmethod
    def __getitem__(self, key: Any) -> Array: ...

    def item(self) -> Any:
        """Return the only element, as a Python number. This waits for the device.

        Example:
            >>> krnl.arange(4).sum().item()
            6
        """
        if self._view.size != 1:
            raise ValueError(f"only an array of one element is a number, and this has {self._view.size}; use numpy()")
        return self.numpy().item()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers. This waits for the device.

        Example:
            >>> krnl.arange(4).reshape(2, 2).tolist()
            [[0, 1], [2, 3]]
        """
        return self.numpy().tolist()

    def tobytes(self) -> bytes:
        """Return the elements' bytes, in C order. This waits for the device.

        Example:
            >>> krnl.asarray([104, 105], "u8").tobytes()
            b'hi'
        """
        return self.numpy().tobytes()

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        if not self._view.shape:
            raise TypeError("a 0-d array has no length")
        return self._view.shape[0]

    def __contains__(self, value: object) -> bool:
        equal: Any = self == value  # Python gives False for what is neither a number nor an array.
        return equal is not False and bool(equal.any())

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __round__(self, ndigits: int | None = None) -> Any:
        """A 0-d array stands where NumPy gives a scalar, as in `round(x.mean(), 2)`."""
        if self._view.shape:
            raise TypeError("round() takes only a 0-d array; use x.round(decimals) for others")
        return round(self.item(), ndigits)

    def __index__(self) -> int:
        if self._view.shape or not self._view.dtype.is_integer:
            raise TypeError("only a 0-d array of integers is an index")
        return operator.index(self.item())

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return ops.asarray, (self.numpy(),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if copy is False:
            raise ValueError("a krnl.Array is on its device, so NumPy can only have a copy of it")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in ARRAY_API_VERSIONS:
            raise ValueError(f"api_version must be one of {', '.join(ARRAY_API_VERSIONS)}, not {api_version!r}")
        return cast(ModuleType, hooks.array_namespace())

    def __dlpack_device__(self) -> tuple[dlpack.DeviceType, int]:
        return dlpack.DeviceType.VULKAN, self._view.device._info.index

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A capsule that holds a copy on the host: DLPack gives no meaning to a handle of Vulkan's.

        By the standard, no `dl_device` means the array's own. But PyTorch names none even when it wants the CPU.
        """
        if stream not in (None, -1):
            raise ValueError("the copy is complete when this returns, so no stream applies; pass stream=None")
        if copy is False:
            raise BufferError("copy=False, but a krnl.Array leaves its device only as a copy; pass copy=None")
        if dl_device is not None and dl_device[0] != dlpack.DeviceType.CPU:
            raise BufferError('a krnl.Array can be exported only to the host; pass device="cpu"')
        return dlpack.export(self.numpy(), max_version)

    def __format__(self, specification: str) -> str:
        return super().__format__(specification) if self._view.shape else format(self.item(), specification)

    def __repr__(self) -> str:
        return represented(self._view)

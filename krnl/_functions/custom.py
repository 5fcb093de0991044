"""ElementwiseKernel: a user's expression as a kernel. RawKernel takes its arguments in the same way."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._base import host
from .._base.dtypes import DType
from .._base.layout import Layout, Shape, to_integers, to_shape
from .._base.traced_numbers import TracedNumber, decided
from .._core.array import Array, wrap
from .._core.bind import bind
from .._core.convert import asarray, device_of, on_device, out_view
from .._core.device import Device, default_device
from .._core.view import View, check_writeable
from .._launch.planners.elementwise import DEFAULT_POLICY, Policy
from .._primitives.custom import CUSTOM, CustomParams
from .._primitives.fill import full
from .problem import Problem


class ElementwiseKernel:
    """A Problem that can be called. It compiles at first use, so it needs glslangValidator.

    Args:
        problem: What it computes.
        policy: How it divides its work, by default as krnl's own kernels do.

    Example:
        >>> kernel = krnl.ElementwiseKernel(krnl.Problem({"x": "f32"}, operation="x * x + c", params=["c"]))
        >>> kernel([2, 3], c=1).tolist()
        [5.0, 10.0]
    """

    def __init__(self, problem: Problem, policy: Policy | None = None) -> None:
        if not isinstance(problem, Problem) or not isinstance(policy, Policy | None):
            raise TypeError("ElementwiseKernel takes a krnl.Problem, and a krnl.Policy or None")
        self._problem, self._policy = problem, policy or DEFAULT_POLICY
        self._params = CustomParams(problem._function, self._policy, tuple(problem._parameters))
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        names = (*problem._inputs, *problem._parameters)
        self._signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])

    @property
    def problem(self) -> Problem:
        """What the kernel computes."""
        return self._problem

    @property
    def policy(self) -> Policy:
        """How it divides its work."""
        return self._policy

    @property
    def block_size(self) -> int:
        """The invocations in a workgroup, on the default device."""
        return min(self._policy.block_size, default_device().limits.workgroup_invocations)

    def is_supported_argument(self, lens: Sequence[int]) -> bool:
        """Whether `launch` takes these lengths. Any shape is supported: none need fill a vector or a block."""
        try:
            to_shape(lens)
        except (TypeError, ValueError):
            return False
        return True

    def __call__(self, /, *arguments: Any, out: Array | None = None, **keywords: Any) -> Array:
        """Run on inputs that broadcast together, followed by the parameters; either may be given by name."""
        given = bound_arguments(self._signature, arguments, keywords)
        device = device_of([*given.values(), out])
        inputs = [input_view(name, given[name], dtype, device) for name, dtype in self._problem._inputs.items()]
        result = self._run(inputs, given, None if out is None else self._checked_out(out, device))
        return wrap(result) if out is None else out

    def launch(
        self,
        /,
        lens: Sequence[int],
        input_strides: Sequence[int] | Sequence[Sequence[int]],
        output_strides: Sequence[int],
        inputs: Sequence[Array],
        out: Array,
        **params: Any,
    ) -> Array:
        """Run over `lens`, stepping through contiguous arrays from their first elements.

        Args:
            lens: The length of each axis.
            input_strides: Steps in elements: one sequence for all inputs, or one for each.
            output_strides: The steps through `out`.
            inputs: The arrays to read.
            out: The array to write to.
            **params: The problem's parameters.

        Example:
            >>> kernel = krnl.ElementwiseKernel(krnl.Problem({"x": "f32"}, operation="x * x + c", params=["c"]))
            >>> x, out = krnl.arange(4, dtype="f32"), krnl.zeros(2, "f32")
            >>> kernel.launch([2], [2], [1], [x], out, c=1).tolist()
            [1.0, 5.0]
        """
        shape, declared = to_shape(lens), self._problem._inputs
        if not isinstance(inputs, list | tuple) or len(inputs) != len(declared):
            raise TypeError(f"inputs must be a list of the arrays {', '.join(declared)}")
        each: Sequence[Any] = input_strides
        if not (np.iterable(input_strides) and any(map(np.iterable, input_strides))):
            each = [input_strides] * len(declared)
        if len(each) != len(declared):
            raise ValueError(f"input_strides must be one sequence, or {len(declared)} of them")
        given, device = bound_arguments(self._signature, inputs, params), device_of([*inputs, out])
        views = [
            _strided(name, input_view(name, given[name], dtype, device), shape, strides)
            for (name, dtype), strides in zip(declared.items(), each, strict=True)
        ]
        target = _strided("out", self._checked_out(out, device), shape, output_strides)
        if target.size and target.layout.may_repeat_elements:
            raise ValueError(f"output_strides {target.layout.strides} could write an element twice")
        self._run(views, given, target)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return ElementwiseKernel, (self._problem, self._policy)

    def __repr__(self) -> str:
        return f"ElementwiseKernel({self._problem!r}, {self._policy!r})"

    def _checked_out(self, out: object, device: Device) -> View:
        view = out_view(out, device)
        if view.dtype is not self._problem._function.result.dtype:
            raise TypeError(f"out must have the dtype {self._problem.output}, not {view.dtype.numpy}")
        check_writeable(view)
        return view

    def _run(self, inputs: Sequence[View], given: Mapping[str, Any], out: View | None) -> View:
        scalars = tuple(given[name] for name in self._problem._parameters)
        return bind(CUSTOM, inputs[0].device, inputs, self._params, scalars, (out,) if out else ())[0]


def bound_arguments(
    signature: inspect.Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Mapping[str, Any]:
    try:
        return signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise TypeError(f"the kernel takes {signature}: {error}") from None


def input_view(name: str, operand: Any, dtype: DType, device: Device) -> View:
    """Return an input's view. Python's numbers and lists take the input's dtype, and an array must have it."""
    if type(operand) is TracedNumber:
        if dtype.is_inexact and not host.scalar_dtype(operand):
            return full(device, (), operand, dtype)
        operand = decided(operand)  # Each value needs the checks below.
    if isinstance(operand, list | tuple) or (host.is_scalar(operand) and not host.scalar_dtype(operand)):
        data = host.to_numpy(operand, dtype)
        if not dtype.is_inexact and not np.array_equal(data.astype(dtype.numpy), operand):
            raise ValueError(f"input {name} has the dtype {dtype.numpy}, which cannot hold these numbers exactly")
        return asarray(data, dtype.name, device)._view
    view = on_device(operand, device)
    if view.dtype is not dtype:
        raise TypeError(f"input {name} must have the dtype {dtype.numpy}, not {view.dtype.numpy}; use astype")
    return view


def _strided(name: str, array: View, shape: Shape, strides: Any) -> View:
    layout = Layout(shape, to_integers(strides, "a stride"), array.layout.offset)
    if len(layout.strides) != len(shape):
        raise ValueError(f"{name} needs {len(shape)} strides, one for each of lens, not {layout.strides}")
    if not array.layout.is_contiguous:
        raise ValueError(f"{name} must be contiguous for launch; call the kernel itself on a view")
    low, high = (end - layout.offset for end in layout.extent)
    if 0 not in shape and (low < 0 or high >= array.size):
        raise IndexError(f"lens and strides reach elements {low} to {high} of {name}, which has {array.size}")
    return array.with_layout(layout)

"""RawKernel: a user's own GLSL."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _table
from .._base.dtypes import DType, DTypeLike, to_dtype
from .._base.layout import to_integers
from .._codegen.raw_kernels import ARRAY_DTYPES, PARAMETER_DTYPES, PREFIX, VISIBLE, raw_kernel
from .._core.array import Array
from .._core.bind import bind
from .._core.convert import device_of, on_device
from .._core.device import Device
from .._core.registry import hooks
from .._core.view import View, check_writeable
from .._primitives.raw import RAW, RawParams
from .._table.checks import name_problem
from .custom import bound_arguments, input_view

MAX_GROUPS = 1 << 30


class RawKernel:
    """A compute shader of your own. It compiles at first use, so it needs glslangValidator.

    Nothing checks its indices: out of bounds, it reads or overwrites other arrays.

    Args:
        glsl: The source of `main()` and its helpers. krnl declares the arrays and the parameters before it.
        inputs: A mapping from the names of the arrays that it only reads to their dtypes, of 32 bits or more.
        outputs: The same for those that it writes in place, and may read too.
        params: The same for the scalars that are passed at each call.
        workgroup: The invocations in a workgroup, along up to three axes.

    Example:
        >>> source = "void main() { uint i = gl_GlobalInvocationID.x; if (i < y.length()) y[i] = x[i] << n; }"
        >>> kernel = krnl.RawKernel(source, inputs={"x": "u32"}, outputs={"y": "u32"}, params={"n": "u32"})
        >>> kernel([1, 2], y := krnl.empty(2, "u32"), n=3, grid=(1,))
        >>> y.tolist()
        [8, 16]
    """

    def __init__(
        self,
        glsl: str,
        inputs: Mapping[str, DTypeLike] | None = None,
        outputs: Mapping[str, DTypeLike] | None = None,
        params: Mapping[str, DTypeLike] | None = None,
        workgroup: int | Sequence[int] = (64,),
    ) -> None:
        if not isinstance(glsl, str):
            raise TypeError(f"glsl must be the text of a shader, not {type(glsl).__name__}")
        declared = [_declared("inputs", inputs), _declared("outputs", outputs), _declared("params", params)]
        if not outputs:
            raise TypeError('a raw kernel needs at least one output, as in outputs={"y": "f32"}')
        names = [name for some in declared for name, _ in some]
        _check_names(names)
        self._glsl, self._spec = glsl, _cached_kernel(glsl, *declared, _three_axes(workgroup, "workgroup", least=1))
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self._signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])

    def __call__(self, /, *arguments: Any, grid: int | Sequence[int], **keywords: Any) -> None:
        """Run `grid` workgroups on the inputs, the outputs and the parameters, each given by position or by name."""
        spec, given = self._spec, bound_arguments(self._signature, arguments, keywords)
        groups = _three_axes(grid, "grid", least=0)
        if math.prod(groups) > MAX_GROUPS:
            raise ValueError(f"a grid may have {MAX_GROUPS:,} workgroups, not {math.prod(groups):,}")
        device = device_of([*given.values()])
        outputs = {name: _output_view(name, given[name], dtype, device) for name, dtype in spec.outputs.items()}
        for first, second in itertools.combinations(outputs, 2):
            if outputs[first].size and outputs[second].size and outputs[first].may_overlap(outputs[second]):
                raise ValueError(f"the outputs {first} and {second} overlap; pass that memory as one output")
        targets = list(outputs.values())
        inputs = [input_view(name, given[name], dtype, device) for name, dtype in spec.inputs.items()]
        if 0 not in groups:
            inputs = [hooks.copy(x) if any(map(x.may_overlap, targets)) else x for x in inputs]
            scalars = tuple(given[name] for name in spec.parameters)
            bind(RAW, device, [*targets, *inputs], RawParams(spec, groups), scalars, targets)

    def __reduce__(self) -> tuple[Any, ...]:
        return RawKernel, (self._glsl, *self._arguments().values())

    def __repr__(self) -> str:
        return f"RawKernel(..., {', '.join(f'{name}={value!r}' for name, value in self._arguments().items())})"

    def _arguments(self) -> dict[str, object]:
        """Return those after the source that make this kernel again."""
        spec = self._spec
        declared = {"inputs": spec.inputs, "outputs": spec.outputs, "params": spec.parameters}
        named = {role: {name: dtype.name for name, dtype in some.items()} for role, some in declared.items()}
        return {**named, "workgroup": spec.workgroup}


# Plans are kept by kernel, so one that is made or unpickled again should be the same.
_cached_kernel = functools.lru_cache(maxsize=256)(raw_kernel)


def _declared(role: str, given: Mapping[str, DTypeLike] | None) -> tuple[tuple[str, DType], ...]:
    if not isinstance(given, Mapping | None):
        raise TypeError(f'{role} must map names to dtypes, as in {{"x": "f32"}}')
    declared = tuple((name, to_dtype(dtype)) for name, dtype in (given or {}).items())
    if len(declared) > _table.MAX_ARGUMENTS:
        raise ValueError(f"a raw kernel may have {_table.MAX_ARGUMENTS} {role}, not {len(declared)}")
    allowed = PARAMETER_DTYPES if role == "params" else ARRAY_DTYPES
    for name, dtype in declared:
        if dtype not in allowed:
            remedy = "" if role == "params" else '; use astype, or pass its words with view("u32")'
            raise TypeError(
                f"{name} cannot be {dtype.numpy}: a raw kernel's {role} are {', '.join(map(str, allowed))}{remedy}"
            )
    return declared


def _check_names(names: list[str]) -> None:
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"a name is a str, not {name!r}")
        if problem := name_problem(name):
            raise ValueError(problem)
        if names.count(name) > 1 or name in ("grid", *VISIBLE) or name.startswith((PREFIX, "gl_")):
            raise ValueError(f"the name {name!r} is taken; choose another")


def _three_axes(given: int | Sequence[int], what: str, least: int) -> tuple[int, ...]:
    lengths = to_integers(given, what)
    if not 1 <= len(lengths) <= 3 or min(lengths) < least:
        raise ValueError(f"{what} has one to three lengths of at least {least}, not {lengths}")
    return (*lengths, 1, 1)[:3]


def _output_view(name: str, array: object, dtype: DType, device: Device) -> View:
    if not isinstance(array, Array):
        raise TypeError(f"output {name} must be a krnl.Array, not {type(array).__name__}")
    view = on_device(array, device)
    if view.dtype is not dtype:
        raise TypeError(f"output {name} must have the dtype {dtype.numpy}, not {view.dtype.numpy}")
    check_writeable(view)
    if view.size and not (view.is_whole or view.layout.is_contiguous):
        raise ValueError(f"output {name} must be contiguous, in C order; write to a copy, and assign that to the view")
    return view

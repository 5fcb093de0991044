"""Primitive: one definition of an operation, from which eager, fused and differentiated calls all follow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy.typing as npt

from .._base.dtypes import DType, can_cast_same_kind
from .._base.layout import Shape, broadcast_shapes
from .._codegen.kernel import KernelSpec
from .._launch.plan import Capabilities, KernelPlan, Operand
from .array import Array

P = TypeVar("P")
Scalars: TypeAlias = tuple[Any, ...]


class Spec(NamedTuple):
    shape: Shape
    dtype: DType


class Shaped(Protocol):
    """A Spec, or anything else that has a shape and a dtype."""

    @property
    def shape(self) -> Shape: ...

    @property
    def dtype(self) -> DType: ...


class Applied(NamedTuple):
    """One traced call of a primitive, as its gradient's rule sees it."""

    inputs: Sequence[Array]
    outputs: Sequence[Array]
    params: Any
    scalars: Scalars


class Sample:
    """A call that reaches a primitive: `function` of some arrays gives what `reference` does, with NumPy alone.

    The two agree exactly, or to so many `roundings` of a result's largest element.
    """

    def __init__(
        self, function: Callable[..., Any], reference: Callable[..., Any], *inputs: npt.NDArray[Any], roundings: int = 0
    ) -> None:
        self.function, self.reference, self.inputs, self.roundings = function, reference, inputs, roundings


class Primitive(Generic[P]):
    """A pure function from arrays to arrays. Only `infer`, `samples`, and one of `plan` and `decompose` are required.

    A call has `params`, which are hashable and choose its plan, and `scalars`, numbers that may change freely.
    """

    name: str
    # How the planner of `fuse` treats it: computed within other kernels, passed through, or run by itself.
    fusion: ClassVar[Literal["map", "reduce", "identity", "none"]] = "none"
    takes_views: ClassVar[bool] = False  # Otherwise `plan` gets only whole arrays, and others are copied.
    takes_segments: ClassVar[bool] = False  # Otherwise `plan` gets no array that spans several.
    is_elementwise: ClassVar[bool] = False  # Its inputs broadcast to an `out`, and its plan casts to that.
    works_in_place: ClassVar[bool] = False  # Its plan may be given an output that is one of its inputs.
    is_queued: ClassVar[bool] = False  # Plain calls of it may share a kernel with their neighbours.
    # Its outputs are its first inputs with some elements changed, so its plan always gets each pair as the same memory.
    updates: ClassVar[bool] = False
    # It updates one array. Its params have a `window`: None, or the view that it works on of that, then contiguous.
    has_window: ClassVar[bool] = False
    passes_gradient: ClassVar[bool] = True

    def __init__(self) -> None:
        PRIMITIVES[self.name] = self

    def __repr__(self) -> str:
        return self.name

    def infer(self, inputs: Sequence[Shaped], params: P) -> Sequence[Spec]:
        """The shape and dtype of each output. It raises for inputs that do not fit."""
        raise NotImplementedError

    def plan(
        self, caps: Capabilities, inputs: Sequence[Operand], outputs: Sequence[Operand], params: P
    ) -> KernelPlan | None:
        """The dispatches for these layouts, or None to decompose. Some output has elements."""
        return None

    def pack(self, params: P, scalars: Scalars) -> bytes:
        """The scalars as the last push constants of its kernels. It raises for values that do not fit."""
        return b""

    def decompose(self, inputs: Sequence[Array], params: P, scalars: Scalars) -> Sequence[Array] | None:
        """Compute the same outputs from other primitives, or return None if there is no such way."""
        return None

    def vjp(
        self, call: Applied, cotangents: Sequence[Array | None], needed: Sequence[bool]
    ) -> Sequence[Array | None] | None:
        """The gradient of each input that is `needed`, by ordinary ops; or None to take that of the decomposition.

        An output that no gradient reaches has the cotangent None.
        """
        return None

    def samples(self, dtype: DType) -> Iterator[Sample]:
        """Calls for the tests, with edge cases, or none if it does not take this dtype."""
        raise NotImplementedError

    def prebuilt(self) -> Iterator[tuple[str, KernelSpec]]:
        """The kernels that a wheel carries, each with the name by which `make shaders OPS=...` picks it."""
        return iter(())

    def label(self, params: P) -> str:
        """What errors and `explain` call it."""
        return self.name

    def check_out(self, params: P, result: Spec, out: Shaped) -> None:
        """Raise unless `out` can take an output."""
        shape = broadcast_shapes([result.shape, out.shape]) if self.is_elementwise else result.shape
        check_out(self.label(params), Spec(shape, result.dtype), out, "use astype")


PRIMITIVES: dict[str, Primitive[Any]] = {}


def check_out(name: str, result: Shaped, out: Shaped, remedy: str = "pass dtype=") -> None:
    """Raise unless `out` has the result's shape, and a dtype of its kind or a higher one."""
    if out.shape != result.shape:
        raise ValueError(f"{name}: out has the shape {out.shape}, but the result has {result.shape}")
    if not can_cast_same_kind(result.dtype, out.dtype):
        raise TypeError(f"{name} gives {result.dtype.numpy}, which out cannot hold as {out.dtype.numpy}; {remedy}")

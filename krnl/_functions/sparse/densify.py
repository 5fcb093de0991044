"""Making a matrix dense, and saying why if there is no room for that."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..._base.dtypes import DType
from ..._base.errors import OutOfMemoryError
from ..._base.layout import Shape
from ..._core.array import Array, wrap
from ..._core.bind import bind
from ..._core.primitive import Primitive, Sample, Scalars, Shaped, Spec
from ..._core.view import View
from ..._primitives.samples import numbers
from ..._primitives.scatter import scattered
from .pattern import Pattern


@contextlib.contextmanager
def explained(shape: Shape, reason: str) -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError as error:
        size = " x ".join(f"{length:,}" for length in shape)
        raise OutOfMemoryError(f"a sparse matrix of {size} was densified, because {reason}: {error}") from None


class Densify(Primitive[tuple[Shape, str]]):
    """A scatter that knows why it is needed, since under `fuse` it runs long after that was decided."""

    name = "densify"
    takes_views = True

    def infer(self, inputs: Sequence[Shaped], params: tuple[Shape, str]) -> Sequence[Spec]:
        return [Spec(params[0], inputs[2].dtype)]

    def decompose(self, inputs: Sequence[Array], params: tuple[Shape, str], scalars: Scalars) -> Sequence[Array]:
        gap, places, data = (x._view for x in inputs)
        with explained(*params):
            return [wrap(scattered(gap, params[0], places, data))]

    def samples(self, dtype: DType) -> Iterator[Sample]:
        def function(*inputs: Array) -> Array:
            return wrap(bind(self, inputs[0].device, [x._view for x in inputs], ((70, 90), "a test asked"))[0])

        def reference(background: Any, places: Any, values: Any) -> Any:
            np.put(x := np.full((70, 90), background), places, values)
            return x

        yield Sample(function, reference, numbers(dtype), np.array([6299, 0, 4100]), numbers(dtype, 3))


DENSIFY = Densify()


def densified(pattern: Pattern, gap: View, data: View, reason: str) -> View:
    inputs = (gap, pattern.flattened.on_device("indices"), data)
    return bind(DENSIFY, pattern.device, inputs, (pattern.shape, reason))[0]

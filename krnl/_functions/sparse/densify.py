"""Making a matrix dense, and saying why if there is no room for that."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..._base.errors import OutOfMemoryError
from ..._base.layout import Shape
from ..._core.view import View, unfused
from ..._primitives import gather
from .pattern import Pattern


@contextlib.contextmanager
def explained(shape: Shape, reason: str) -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError as error:
        size = " x ".join(f"{length:,}" for length in shape)
        raise OutOfMemoryError(f"a sparse matrix of {size} was densified, because {reason}: {error}") from None


def densified(pattern: Pattern, gap: View, data: View, reason: str) -> View:
    shape = pattern.shape

    def run(gap: View, places: View, data: View) -> View:
        with explained(shape, reason):
            return gather.scattered(gap, shape, places, data)

    return unfused("scatter", run, [gap, pattern.flattened.on_device("indices"), data], shape, data.dtype)

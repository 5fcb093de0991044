"""Bindings: pipelines with their buffers, as the driver has them."""

from __future__ import annotations

from .drivers.interface import Buffer, Driver, Handle
from .steps import Target


class Bindings(dict[Target, Handle]):
    """Each is made when it is first looked up."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def __missing__(self, target: Target) -> Handle:
        pipeline, buffers = target
        binding = self[target] = self._driver.bind(pipeline.handle, buffers)
        return binding

    def free(self, buffer: Buffer | None = None) -> None:
        """Free those of a buffer, or all. No unfinished command may use them."""
        for target in [target for target in self if buffer is None or buffer in target[1]]:
            self._driver.unbind(self.pop(target))

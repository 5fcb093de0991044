"""Running a generated function over views."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from .._codegen import kernel
from .._codegen.function import Function
from .._runtime.engine import Engine
from .._view import View


class Plan:
    """A function made ready for one device."""

    def __init__(self, engine: Engine, name: str, function: Function) -> None:
        self.output_dtype = function.outputs[0].dtype
        self._pipeline = engine.pipeline(kernel.dense(name, function))
        self._lanes = kernel.lanes(function)
        self._uses_index = function.uses_index
        sizes = [operand.dtype.size for operand in (*function.inputs, *function.outputs)]
        self._element_bytes = sum(sizes)
        # A dispatch covers at most this many elements, so each operand stays within one of its segments.
        self._step = engine.pool.segment_bytes // max(sizes)
        self._pack_layout = struct.Struct(f"{1 + len(sizes)}I").pack

    def run(self, engine: Engine, operands: Sequence[View], parameters: bytes) -> None:
        """`operands` are the inputs and then the outputs, all of one size."""
        size, lanes, segment_bytes = operands[-1].size, self._lanes, engine.pool.segment_bytes
        for start in range(0, size, self._step):
            count = min(size - start, self._step)
            buffers, first_packets = [], []
            for operand in operands:
                segment, offset = divmod(start * operand.dtype.size, segment_bytes)
                block = operand.storage.blocks[segment]
                buffers.append(block.buffer)
                first_packets.append((block.offset + offset) // (lanes * operand.dtype.size))
            packets = -(-count // lanes)
            push_constants = self._pack_layout(packets, *first_packets)
            if self._uses_index:
                push_constants += struct.pack("Q", start)
            groups = -(-packets // self._pipeline.block_size)
            engine.stream.dispatch(
                self._pipeline,
                tuple(buffers),
                push_constants + parameters,
                groups,
                count * self._element_bytes,
            )

"""The direct driver: Vulkan called from Python, so that krnl runs where Kompute is not built."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._base.shader_interface import Signature
from ..capabilities import Features
from . import memory_types, vk
from .adapters import Adapter
from .feature_chain import Chain
from .interface import COMMANDS_PER_BATCH, Buffer, Command, failure
from .pipeline_cache import PipelineCache
from .vk import NULL, ffi, lib

_COMPUTE = lib.VK_PIPELINE_BIND_POINT_COMPUTE
_COMPUTE_SHADER = lib.VK_SHADER_STAGE_COMPUTE_BIT
_STORAGE_BUFFER, _UNIFORM_BUFFER = lib.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, lib.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
_USAGE = (
    lib.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
    | lib.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
    | lib.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
    | lib.VK_BUFFER_USAGE_TRANSFER_DST_BIT
)

_MAX_TIMESTAMPS = 1024  # Far more than a batch has commands.

_WORK = lib.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | lib.VK_PIPELINE_STAGE_TRANSFER_BIT
_AFTER_ALL = lib.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
_WRITES = lib.VK_ACCESS_SHADER_WRITE_BIT | lib.VK_ACCESS_TRANSFER_WRITE_BIT
_READS = lib.VK_ACCESS_SHADER_READ_BIT | lib.VK_ACCESS_UNIFORM_READ_BIT | lib.VK_ACCESS_TRANSFER_READ_BIT
_AFTER_EARLIER_WORK = vk.struct("MemoryBarrier", srcAccessMask=_WRITES, dstAccessMask=_READS | _WRITES)
_BEFORE_HOST_READS = vk.struct("MemoryBarrier", srcAccessMask=_WRITES, dstAccessMask=lib.VK_ACCESS_HOST_READ_BIT)
_ONE_TIME = vk.struct("CommandBufferBeginInfo", flags=lib.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)
_REUSABLE = vk.struct("CommandBufferBeginInfo", flags=lib.VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)


@dataclass(frozen=True, slots=True)
class _Pipeline:
    handle: Any
    layout: Any
    set_layout: Any
    descriptor_types: list[int]


@dataclass(frozen=True, slots=True)
class _Binding:
    pipeline: _Pipeline
    pool: Any
    sets: Any
    uniform: Any  # Its uniform buffer, or None.


class DirectDriver:
    commands_per_batch = COMMANDS_PER_BATCH
    has_uniform_buffers = True

    def __init__(self, adapter: Adapter, features: Features) -> None:
        priority = ffi.new("float[]", [1.0])
        queue = vk.struct(
            "DeviceQueueCreateInfo",
            queueFamilyIndex=adapter.queue_family,
            queueCount=1,
            pQueuePriorities=priority,
        )
        chain = Chain(features.enabled)
        extensions = vk.Strings(adapter.extensions(features))
        self.device = vk.create(
            "Device",
            adapter.handle,
            pNext=chain.pointer,
            queueCreateInfoCount=1,
            pQueueCreateInfos=queue,
            enabledExtensionCount=len(extensions.pointer),
            ppEnabledExtensionNames=extensions.pointer,
        )
        self.queue = ffi.new("VkQueue *")
        lib.vkGetDeviceQueue(self.device, adapter.queue_family, 0, self.queue)
        self._memory = vk.struct("PhysicalDeviceMemoryProperties")
        lib.vkGetPhysicalDeviceMemoryProperties(adapter.handle, self._memory)
        self._alive: dict[tuple[str, Any], None] = {}  # (destructor, handle), in order of creation.
        self.command_pool = self.create(
            "CommandPool",
            flags=lib.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
            queueFamilyIndex=adapter.queue_family,
        )
        self._cache = PipelineCache(adapter.handle, self.device)

    def create(self, kind: str, **fields: Any) -> Any:
        return self._own(f"vkDestroy{kind}", vk.create(kind, self.device, **fields))

    def _own(self, destructor: str, handle: Any) -> Any:
        self._alive[destructor, handle] = None
        return handle

    def _destroy(self, destructor: str, handle: Any) -> None:
        del self._alive[destructor, handle]
        getattr(lib, destructor)(self.device, handle, NULL)

    def allocate(self, size: int, on_host: bool) -> Buffer:
        buffer = self.create("Buffer", size=size, usage=_USAGE)
        needs = vk.struct("MemoryRequirements")
        lib.vkGetBufferMemoryRequirements(self.device, buffer, needs)
        offered = [kind.propertyFlags for kind in self._memory.memoryTypes[0 : self._memory.memoryTypeCount]]
        memory_type = memory_types.choose(offered, needs.memoryTypeBits, on_host)
        request = vk.struct("MemoryAllocateInfo", allocationSize=needs.size, memoryTypeIndex=memory_type)
        memory = ffi.new("VkDeviceMemory *")
        try:
            vk.call("vkAllocateMemory", self.device, request, NULL, memory)
        except MemoryError:
            self._destroy("vkDestroyBuffer", buffer)
            raise
        self._own("vkFreeMemory", memory[0])
        vk.call("vkBindBufferMemory", self.device, buffer, memory[0], 0)
        if not on_host:
            return Buffer((buffer, memory[0]), size)
        address = ffi.new("void **")
        vk.call("vkMapMemory", self.device, memory[0], 0, size, 0, address)
        return Buffer((buffer, memory[0]), size, np.frombuffer(ffi.buffer(address[0], size), np.uint8))

    def free(self, buffer: Buffer) -> None:
        self._destroy("vkDestroyBuffer", buffer.handle[0])
        self._destroy("vkFreeMemory", buffer.handle[1])

    def create_pipeline(self, spirv: bytes, signature: Signature, constants: Sequence[int]) -> _Pipeline:
        types = [_STORAGE_BUFFER] * signature.buffers + [_UNIFORM_BUFFER] * signature.has_uniform
        slots = ffi.new(
            "VkDescriptorSetLayoutBinding[]", [(i, kind, 1, _COMPUTE_SHADER) for i, kind in enumerate(types)]
        )
        set_layout = ffi.new(
            "VkDescriptorSetLayout *", self.create("DescriptorSetLayout", bindingCount=len(slots), pBindings=slots)
        )
        push_range = vk.struct("PushConstantRange", stageFlags=_COMPUTE_SHADER, size=4 * signature.push_words)
        layout = self.create(
            "PipelineLayout",
            setLayoutCount=1,
            pSetLayouts=set_layout,
            pushConstantRangeCount=1,
            pPushConstantRanges=push_range,
        )

        entries = ffi.new("VkSpecializationMapEntry[]", [(i, 4 * i, 4) for i in range(len(constants))])
        values = ffi.new("uint32_t[]", list(constants))
        specialization = vk.struct(
            "SpecializationInfo",
            mapEntryCount=len(entries),
            pMapEntries=entries,
            dataSize=4 * len(values),
            pData=values,
        )
        code, entry_point = ffi.from_buffer("uint32_t[]", spirv), ffi.new("char[]", b"main")
        module = self.create("ShaderModule", codeSize=len(spirv), pCode=code)
        stage = vk.struct(
            "PipelineShaderStageCreateInfo",
            stage=_COMPUTE_SHADER,
            module=module,
            pName=entry_point,
            pSpecializationInfo=specialization,
        )
        if signature.subgroup_size:
            size = vk.struct(
                "PipelineShaderStageRequiredSubgroupSizeCreateInfo", requiredSubgroupSize=signature.subgroup_size
            )
            stage.flags, stage.pNext = lib.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT, size
        request = vk.struct("ComputePipelineCreateInfo", stage=stage[0], layout=layout)
        pipeline = ffi.new("VkPipeline *")
        try:
            result = lib.vkCreateComputePipelines(self.device, self._cache.handle, 1, request, NULL, pipeline)
        finally:
            self._destroy("vkDestroyShaderModule", module)
        if result < 0 or not pipeline[0]:  # A driver may give no pipeline with a result that is no error.
            raise failure("vkCreateComputePipelines", result)
        return _Pipeline(self._own("vkDestroyPipeline", pipeline[0]), layout, set_layout, types)

    def bind(self, pipeline: _Pipeline, buffers: Sequence[Buffer]) -> _Binding:
        sizes = ffi.new("VkDescriptorPoolSize[]", [(kind, 1) for kind in pipeline.descriptor_types])
        pool = self.create("DescriptorPool", maxSets=1, poolSizeCount=len(sizes), pPoolSizes=sizes)
        request = vk.struct(
            "DescriptorSetAllocateInfo",
            descriptorPool=pool,
            descriptorSetCount=1,
            pSetLayouts=pipeline.set_layout,
        )
        sets = ffi.new("VkDescriptorSet *")
        vk.call("vkAllocateDescriptorSets", self.device, request, sets)
        for slot, buffer in enumerate(buffers):
            whole = vk.struct("DescriptorBufferInfo", buffer=buffer.handle[0], range=buffer.size)
            write = vk.struct(
                "WriteDescriptorSet",
                dstSet=sets[0],
                dstBinding=slot,
                descriptorCount=1,
                descriptorType=pipeline.descriptor_types[slot],
                pBufferInfo=whole,
            )
            lib.vkUpdateDescriptorSets(self.device, 1, write, 0, NULL)
        has_uniform = pipeline.descriptor_types[-1] == _UNIFORM_BUFFER
        return _Binding(pipeline, pool, sets, buffers[-1].handle[0] if has_uniform else None)

    def unbind(self, binding: _Binding) -> None:
        self._destroy("vkDestroyDescriptorPool", binding.pool)

    def create_batch(self) -> DirectBatch:
        return DirectBatch(self)

    def create_recording(self, commands: list[Command]) -> _CommandBuffer:
        recording = _CommandBuffer(self)
        recording.record(commands, _REUSABLE)
        return recording

    def free_recording(self, recording: _CommandBuffer) -> None:
        lib.vkFreeCommandBuffers(self.device, self.command_pool, 1, recording.handles)

    def close(self) -> None:
        lib.vkDeviceWaitIdle(self.device)  # It can fail only on a lost device, which is idle.
        for destructor, handle in reversed(self._alive):
            getattr(lib, destructor)(self.device, handle, NULL)
        self._cache.close()
        lib.vkDestroyDevice(self.device, NULL)


class _CommandBuffer:
    def __init__(self, driver: DirectDriver) -> None:
        self.handles = ffi.new("VkCommandBuffer *")
        request = vk.struct("CommandBufferAllocateInfo", commandPool=driver.command_pool, commandBufferCount=1)
        vk.call("vkAllocateCommandBuffers", driver.device, request, self.handles)
        self.submission = vk.struct("SubmitInfo", commandBufferCount=1, pCommandBuffers=self.handles)

    def record(self, commands: list[Command], usage: Any, queries: Any = None) -> None:
        handle, bound = self.handles[0], None
        barrier, push, dispatch = lib.vkCmdPipelineBarrier, lib.vkCmdPushConstants, lib.vkCmdDispatch
        vk.call("vkBeginCommandBuffer", handle, usage)
        if queries:
            lib.vkCmdResetQueryPool(handle, queries, 0, len(commands) + 1)
        for at, command in enumerate(commands):
            if queries:
                lib.vkCmdWriteTimestamp(handle, _AFTER_ALL, queries, at)
            if len(command) == 3 or command[4]:
                barrier(handle, _WORK, _WORK, 0, 1, _AFTER_EARLIER_WORK, 0, NULL, 0, NULL)
            if len(command) == 5:
                binding, constants, groups_x, groups_y, _ = command
                pipeline = binding.pipeline
                if binding is not bound:
                    lib.vkCmdBindPipeline(handle, _COMPUTE, pipeline.handle)
                    lib.vkCmdBindDescriptorSets(handle, _COMPUTE, pipeline.layout, 0, 1, binding.sets, 0, NULL)
                    bound = binding
                if binding.uniform is None:
                    push(handle, pipeline.layout, _COMPUTE_SHADER, 0, len(constants), constants)
                else:
                    lib.vkCmdUpdateBuffer(handle, binding.uniform, 0, len(constants), constants)
                    barrier(handle, _WORK, _WORK, 0, 1, _AFTER_EARLIER_WORK, 0, NULL, 0, NULL)
                dispatch(handle, groups_x, groups_y, 1)
            else:
                source, target, region = command
                lib.vkCmdCopyBuffer(handle, source.handle[0], target.handle[0], 1, ffi.new("VkBufferCopy *", region))
                if target.mapped is not None:
                    barrier(handle, _WORK, lib.VK_PIPELINE_STAGE_HOST_BIT, 0, 1, _BEFORE_HOST_READS, 0, NULL, 0, NULL)
        if queries:
            lib.vkCmdWriteTimestamp(handle, _AFTER_ALL, queries, len(commands))
        vk.call("vkEndCommandBuffer", handle)


class DirectBatch:
    def __init__(self, driver: DirectDriver) -> None:
        self._device, self._queue = driver.device, driver.queue[0]
        self._fence = ffi.new("VkFence *", driver.create("Fence"))
        self._own, self._create, self._queries = _CommandBuffer(driver), driver.create, None
        self._outcome: list[int] = []  # The VkResult of a submit that was not yet waited for.

    def record(self, commands: list[Command], is_timed: bool) -> None:
        if is_timed and not self._queries:
            kind = lib.VK_QUERY_TYPE_TIMESTAMP
            self._queries = self._create("QueryPool", queryType=kind, queryCount=_MAX_TIMESTAMPS)
        self._own.record(commands, _ONE_TIME, self._queries if is_timed else None)

    def timestamps(self, count: int) -> list[int]:
        ticks, flags = ffi.new("uint64_t[]", count), lib.VK_QUERY_RESULT_64_BIT | lib.VK_QUERY_RESULT_WAIT_BIT
        vk.call("vkGetQueryPoolResults", self._device, self._queries, 0, count, 8 * count, ticks, 8, flags)
        return list(ticks)

    def submit(self) -> None:
        self.submit_recording(self._own)

    def submit_recording(self, recording: _CommandBuffer) -> None:
        vk.call("vkResetFences", self._device, 1, self._fence)
        arguments = (self._queue, 1, recording.submission, self._fence[0])
        # C code makes the call and notes its result, so that Ctrl-C cannot come between the two.
        self._outcome.extend(itertools.starmap(lib.vkQueueSubmit, [arguments]))
        if self._outcome[0] < 0:
            raise failure("vkQueueSubmit", self._outcome.pop())

    def is_running(self) -> bool:
        return self._outcome == [0]

    def wait(self, nanoseconds: int) -> bool:
        result = lib.vkWaitForFences(self._device, 1, self._fence, True, nanoseconds)
        if result < 0:
            raise failure("vkWaitForFences", result)
        if result == 0:
            self._outcome.clear()
        return bool(result == 0)

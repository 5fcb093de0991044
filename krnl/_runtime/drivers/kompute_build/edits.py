"""krnl's edits to Kompute 0.9.0. Each puts our lines at a short anchor, which must occur exactly once.

Anything longer than a line or two is in support.hpp and bindings.hpp.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...._base.errors import CompileError


@dataclass(frozen=True)
class Edit:
    file: str
    anchor: str
    text: str  # Replaces the anchor, for which `@` stands.
    through: str = ""  # If given, what is replaced runs on to the end of the next such text.


def _checked(file: str, call: str, name: str) -> Edit:
    return Edit(file, call, f'krnl::Checked{{"{name}"}} = @')


_MANAGER, _SEQUENCE, _TENSOR, _ALGORITHM = (
    f"src/{name}.cpp" for name in ("Manager", "Sequence", "Tensor", "Algorithm")
)
_MODULE = "python/src/main.cpp"

EDITS = (
    # Our bindings reach private members through one friend, and are added last to the module.
    *(
        Edit(f"src/include/kompute/{name}.hpp", "  private:", "@ friend struct krnl::Access;")
        for name in ("Manager", "Algorithm", "Sequence")
    ),
    Edit(_MODULE, "PYBIND11_MODULE(", '#include "bindings.hpp"\n@'),
    Edit(_MODULE, "auto atexit =", "krnl::bind(m); @"),
    # A library must not configure its host's logging.
    Edit(_MODULE, 'logging.attr("basicConfig")();', ""),
    # Enabled features and a later Vulkan: without them, a shader that uses f64 or SPIR-V 1.6 is invalid.
    Edit(_MANAGER, "this->mDevice = std::make_shared", "deviceCreateInfo.pNext = krnl::featureChain; @"),
    Edit(_MANAGER, "vk::InstanceCreateInfo ", "applicationInfo.apiVersion = krnl::instanceVersion; @"),
    # MoltenVK is listed only for an instance with the portability flag.
    Edit(_MANAGER, "this->mInstance = std::make_shared", "krnl::allowPortability(computeInstanceCreateInfo); @"),
    # Real barriers: the stock one orders a dispatch after transfers only, so chained dispatches race.
    Edit(
        "src/OpAlgoDispatch.cpp",
        "for (const std::shared_ptr<Tensor>& tensor",
        "krnl::beforeDispatch(commandBuffer);",
        through="}",
    ),
    # A Sequence is recorded again and again, which its pool must allow.
    Edit(_SEQUENCE, "vk::CommandPoolCreateFlags()", "vk::CommandPoolCreateFlagBits::eResetCommandBuffer"),
    # One fence for a Sequence's life: a new one for each submit costs half a millisecond on NVIDIA.
    Edit(_SEQUENCE, "this->mFence = ", "if (mFence) mDevice->resetFences(mFence); else @"),
    Edit(_SEQUENCE, "if (this->mFreeCommandBuffer)", "mDevice->destroyFence(mFence); mFence = nullptr; @"),
    # A wait that times out leaves the Sequence running, so that it can be tried again.
    Edit(
        _SEQUENCE,
        "VK_TRUE, waitFor);",
        '@ krnl::Checked{"vkWaitForFences"} = result; if (result == vk::Result::eTimeout) return shared_from_this();',
        through="nullptr);",
    ),
    # Tensors: no initial data, copies to and from storage, cached host memory, and no leak on failure.
    Edit(_TENSOR, "this->mapRawData();", "@ if (data)"),
    Edit(_TENSOR, "eStorageBuffer;", "eStorageBuffer | krnl::moreUsages;"),
    Edit(
        _TENSOR,
        "uint32_t memoryTypeIndex = -1;",
        "@ krnl::preferCached(memoryPropertyFlags, memoryProperties, memoryRequirements);",
    ),
    Edit(
        _TENSOR,
        "this->rebuild(",
        "try { rebuild(data, elementTotalCount, elementMemorySize); } catch (...) { destroy(); throw; }",
        through=";",
    ),
    Edit(_TENSOR, "this->unmapRawData();", ""),  # Freeing unmaps, and a failed Tensor has nothing mapped.
    # An Algorithm's last tensor may be a uniform buffer.
    Edit("src/include/kompute/Algorithm.hpp", "Workgroup mWorkgroup;", "@ bool mHasUniform = false;"),
    Edit(_ALGORITHM, "vk::DescriptorPoolCreateInfo ", "descriptorPoolSizes.emplace_back(krnl::uniform, 1); @"),
    Edit(
        _ALGORITHM,
        "vk::DescriptorSetLayoutCreateInfo ",
        "if (mHasUniform) descriptorSetBindings.back().descriptorType = krnl::uniform; @",
    ),
    Edit(
        _ALGORITHM,
        "this->mDevice->updateDescriptorSets(",
        "computeWriteDescriptorSets[0].descriptorType = descriptorSetBindings[i].descriptorType; @",
    ),
    # An Algorithm may require a subgroup size.
    Edit("src/include/kompute/Algorithm.hpp", "void createPipeline();", "@ uint32_t mSubgroupSize = 0;"),
    Edit(_ALGORITHM, "vk::ComputePipelineCreateInfo ", "krnl::FullSubgroups full(shaderStage, mSubgroupSize); @"),
    # Checked results: unchecked, lack of memory and a lost device crash or pass unseen.
    _checked(_MANAGER, "vk::createInstance(", "vkCreateInstance"),
    _checked(_MANAGER, "physicalDevice.createDevice(", "vkCreateDevice"),
    _checked(_SEQUENCE, "this->mComputeQueue->submit(", "vkQueueSubmit"),
    _checked(_SEQUENCE, "this->mDevice->createCommandPool(", "vkCreateCommandPool"),
    _checked(_SEQUENCE, "this->mDevice->allocateCommandBuffers(", "vkAllocateCommandBuffers"),
    _checked(_TENSOR, "this->mDevice->createBuffer(", "vkCreateBuffer"),
    _checked(_TENSOR, "this->mDevice->allocateMemory(", "vkAllocateMemory"),
    *(
        _checked(_ALGORITHM, f"this->mDevice->{call}(", f"vk{call[0].upper()}{call[1:]}")
        for call in (
            "createDescriptorPool",
            "createDescriptorSetLayout",
            "allocateDescriptorSets",
            "createShaderModule",
            "createPipelineLayout",
            "createPipelineCache",
        )
    ),
)


def apply(root: Path, edits: tuple[Edit, ...] = EDITS) -> None:
    for edit in edits:
        path = root / edit.file
        source = path.read_text(encoding="utf-8")
        if source.count(edit.anchor) != 1:
            raise CompileError(f"{edit.file} has {edit.anchor!r} {source.count(edit.anchor)} times, not once")
        before, _, after = source.partition(edit.anchor)
        if edit.through:
            after = after[after.index(edit.through) + len(edit.through) :]
        path.write_text(before + edit.text.replace("@", edit.anchor) + after, encoding="utf-8")

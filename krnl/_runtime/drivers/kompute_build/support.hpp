// What the edits in edits.py call. It is compiled before all of Kompute.
#pragma once

#include <cstring>
#include <utility>
#include <vulkan/vulkan.hpp>

namespace krnl {

struct Access;

// `Checked{"vkName"} = call(...)` throws if the call failed. An edit need only put it in front.
struct Checked {
    const char* call;
    void operator=(vk::Result result) const {
        if (static_cast<int>(result) < 0) throw vk::SystemError(vk::make_error_code(result), call);
    }
};

// For the Manager that is being constructed. The chain starts with a VkPhysicalDeviceFeatures2, and is Python's memory.
inline thread_local uint32_t instanceVersion = VK_API_VERSION_1_1;
inline thread_local const void* featureChain = nullptr;

// Makes a stage's subgroups full and of this size, unless that is 0. It must live until the pipeline is made.
// By value, since headers before 1.3 know these by other names.
struct FullSubgroups {
    VkStructureType type = static_cast<VkStructureType>(1000225001);  // A ...RequiredSubgroupSizeCreateInfo.
    void* next = nullptr;
    uint32_t size;

    FullSubgroups(vk::PipelineShaderStageCreateInfo& stage, uint32_t size) : size(size) {
        if (size != 0) stage.setFlags(static_cast<vk::PipelineShaderStageCreateFlagBits>(2)).setPNext(this);
    }
};

inline const vk::BufferUsageFlags moreUsages =
    vk::BufferUsageFlagBits::eUniformBuffer | vk::BufferUsageFlagBits::eTransferSrc | vk::BufferUsageFlagBits::eTransferDst;

inline const vk::DescriptorType uniform = vk::DescriptorType::eUniformBuffer;

inline void allowPortability(vk::InstanceCreateInfo& request) {
    // By value, since headers before 1.3.208 lack both.
    static const char* const extension = "VK_KHR_portability_enumeration";
    const auto flag = static_cast<vk::InstanceCreateFlagBits>(1);
    for (const vk::ExtensionProperties& offered : vk::enumerateInstanceExtensionProperties()) {
        if (std::strcmp(offered.extensionName, extension) == 0) {
            request.setFlags(flag).setEnabledExtensionCount(1).setPpEnabledExtensionNames(&extension);
        }
    }
}

// Reading uncached memory is very slow for the host.
inline void preferCached(vk::MemoryPropertyFlags& wanted, const vk::PhysicalDeviceMemoryProperties& memory,
                         const vk::MemoryRequirements& needs) {
    if (!(wanted & vk::MemoryPropertyFlagBits::eHostVisible)) return;
    const vk::MemoryPropertyFlags cached = wanted | vk::MemoryPropertyFlagBits::eHostCached;
    for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
        if ((needs.memoryTypeBits >> type & 1) && (memory.memoryTypes[type].propertyFlags & cached) == cached) {
            wanted = cached;
        }
    }
}

inline const vk::PipelineStageFlags work =
    vk::PipelineStageFlagBits::eComputeShader | vk::PipelineStageFlagBits::eTransfer;
inline const vk::AccessFlags writes = vk::AccessFlagBits::eShaderWrite | vk::AccessFlagBits::eTransferWrite;
inline const vk::AccessFlags reads =
    vk::AccessFlagBits::eShaderRead | vk::AccessFlagBits::eUniformRead | vk::AccessFlagBits::eTransferRead;

inline void afterEarlierWork(const vk::CommandBuffer& commands) {
    commands.pipelineBarrier(work, work, {}, vk::MemoryBarrier(writes, reads | writes), nullptr, nullptr);
}

// Set for one dispatch that conflicts with no earlier one. Kompute's own callers always get the barrier.
inline thread_local bool skipsBarrier = false;

inline void beforeDispatch(const vk::CommandBuffer& commands) {
    if (!std::exchange(skipsBarrier, false)) afterEarlierWork(commands);
}

inline void beforeHostReads(const vk::CommandBuffer& commands) {
    const vk::MemoryBarrier barrier(writes, vk::AccessFlagBits::eHostRead);
    commands.pipelineBarrier(work, vk::PipelineStageFlagBits::eHost, {}, barrier, nullptr, nullptr);
}

}  // namespace krnl

// A Vulkan layer that makes the real device answer as others do. Both of krnl's drivers go through it.
//
//   STAND_IN_PIPELINE=result  creating a pipeline fails with this VkResult
//   STAND_IN_MODULE=result    so does creating a shader module
//   STAND_IN_MOLTENVK=10211   the driver is MoltenVK, of this version
//   STAND_IN_TYPE=1           the VkPhysicalDeviceType, with heaps like those of AMD's integrated GPUs on Windows
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#define SETTING(name) (getenv("STAND_IN_" name) ? atoi(getenv("STAND_IN_" name)) : 0)
#define ON_INSTANCE(name) ((PFN_vk##name)next_of_instance(instance, "vk" #name))
#define ON_DEVICE(name) ((PFN_vk##name)next_of_device(device, "vk" #name))

enum { LOCAL = 1, MAPPED = 2 | 4, CACHED = 8, MIB = 1 << 20, MOST_ALLOCATIONS = 256 };
static const VkPhysicalDeviceMemoryProperties heaps = {
    4, {{LOCAL, 0}, {MAPPED, 1}, {LOCAL | MAPPED, 2}, {MAPPED | CACHED, 1}},
    3, {{128 * MIB, LOCAL}, {384 * MIB, 0}, {64 * MIB, LOCAL}},
};
static struct { VkDeviceMemory memory; VkDeviceSize size; uint32_t heap; } allocations[MOST_ALLOCATIONS];
static uint32_t real_type;

static VkInstance instance;
static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
// Looked up early: once an instance is made, the loader may answer with the top of the chain.
static PFN_vkGetPhysicalDeviceProperties next_properties;
static PFN_vkGetPhysicalDeviceProperties2 next_properties2;
static PFN_vkGetPhysicalDeviceMemoryProperties next_memory;

static VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *host, VkInstance *made) {
    VkLayerInstanceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO) {
        link = (void *)link->pNext;
    }
    next_of_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    instance = NULL;
    VkResult result = ON_INSTANCE(CreateInstance)(info, host, made);
    if (result != VK_SUCCESS) return result;
    instance = *made;
    next_properties = ON_INSTANCE(GetPhysicalDeviceProperties);
    next_properties2 = ON_INSTANCE(GetPhysicalDeviceProperties2);
    next_memory = ON_INSTANCE(GetPhysicalDeviceMemoryProperties);
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *host,
                             VkDevice *made) {
    VkLayerDeviceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO) {
        link = (void *)link->pNext;
    }
    next_of_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    PFN_vkCreateDevice create = (void *)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(NULL, "vkCreateDevice");
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkPhysicalDeviceMemoryProperties real;
    next_memory(gpu, &real);
    for (real_type = 0; (real.memoryTypes[real_type].propertyFlags & MAPPED) != MAPPED;) real_type++;
    return create(gpu, info, host, made);
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *found) {
    next_properties(gpu, found);
    if (SETTING("TYPE")) found->deviceType = SETTING("TYPE");
    if (SETTING("MOLTENVK")) found->driverVersion = SETTING("MOLTENVK");
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *found) {
    next_properties2(gpu, found);
    for (VkBaseOutStructure *part = found->pNext; part && SETTING("MOLTENVK"); part = part->pNext) {
        if (part->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES) {
            ((VkPhysicalDeviceDriverProperties *)part)->driverID = VK_DRIVER_ID_MOLTENVK;
        }
    }
}

static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties *found) {
    next_memory(gpu, found);
    if (SETTING("TYPE")) *found = heaps;
}

static void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
    ON_DEVICE(GetBufferMemoryRequirements)(device, buffer, needs);
    if (SETTING("TYPE")) needs->memoryTypeBits = (1 << heaps.memoryTypeCount) - 1;
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *host,
                               VkDeviceMemory *made) {
    if (!SETTING("TYPE")) return ON_DEVICE(AllocateMemory)(device, info, host, made);
    uint32_t heap = heaps.memoryTypes[info->memoryTypeIndex].heapIndex;
    VkDeviceSize taken = info->allocationSize;
    int vacant = -1;
    for (int at = 0; at < MOST_ALLOCATIONS; at++) {
        if (!allocations[at].memory) vacant = at;
        else if (allocations[at].heap == heap) taken += allocations[at].size;
    }
    if (vacant < 0 || taken > heaps.memoryHeaps[heap].size) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkMemoryAllocateInfo real = *info;
    real.memoryTypeIndex = real_type;
    VkResult result = ON_DEVICE(AllocateMemory)(device, &real, host, made);
    allocations[vacant].memory = result == VK_SUCCESS ? *made : VK_NULL_HANDLE;
    allocations[vacant].size = info->allocationSize;
    allocations[vacant].heap = heap;
    return result;
}

static void FreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *host) {
    for (int at = 0; at < MOST_ALLOCATIONS; at++) {
        if (allocations[at].memory == memory) allocations[at].memory = VK_NULL_HANDLE;
    }
    ON_DEVICE(FreeMemory)(device, memory, host);
}

static VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                                   const VkAllocationCallbacks *host, VkShaderModule *made) {
    return SETTING("MODULE") ? SETTING("MODULE") : ON_DEVICE(CreateShaderModule)(device, info, host, made);
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *host,
                                       VkPipeline *made) {
    if (!SETTING("PIPELINE")) return ON_DEVICE(CreateComputePipelines)(device, cache, count, infos, host, made);
    memset(made, 0, count * sizeof *made);
    return SETTING("PIPELINE");
}

#define OFFER(function) if (!strcmp(name, "vk" #function)) return (PFN_vkVoidFunction)function

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    OFFER(GetDeviceProcAddr);
    OFFER(GetBufferMemoryRequirements);
    OFFER(AllocateMemory);
    OFFER(FreeMemory);
    OFFER(CreateShaderModule);
    OFFER(CreateComputePipelines);
    return next_of_device(device, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance asked, const char *name) {
    OFFER(GetInstanceProcAddr);
    OFFER(CreateInstance);
    OFFER(CreateDevice);
    OFFER(GetPhysicalDeviceProperties);
    OFFER(GetPhysicalDeviceProperties2);
    OFFER(GetPhysicalDeviceMemoryProperties);
    return next_of_instance ? next_of_instance(asked, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    return VK_SUCCESS;
}

/// Vulkan's functions, loaded at run time so that a program starts, and translates shaders, with no driver installed.
#pragma once

#define VK_NO_PROTOTYPES
#define VK_ENABLE_BETA_EXTENSIONS  // VK_KHR_portability_subset is still provisional.
#include <vulkan/vulkan.h>

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "planish/result.h"

namespace planish::backend::vulkan {

// clang-format off
#define PLANISH_VULKAN_GLOBAL_FUNCTIONS(X) X(vkCreateInstance) X(vkEnumerateInstanceExtensionProperties)

#define PLANISH_VULKAN_INSTANCE_FUNCTIONS(X)                                                                         \
    X(vkDestroyInstance) X(vkEnumeratePhysicalDevices) X(vkEnumerateDeviceExtensionProperties)                       \
    X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2)               \
    X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceQueueFamilyProperties)                               \
    X(vkGetPhysicalDeviceFormatProperties) X(vkGetPhysicalDeviceImageFormatProperties) X(vkCreateDevice)             \
    X(vkGetDeviceProcAddr) X(vkCreateDebugUtilsMessengerEXT) X(vkDestroyDebugUtilsMessengerEXT)                      \
    X(vkSetDebugUtilsObjectNameEXT) X(vkCmdBeginDebugUtilsLabelEXT) X(vkCmdEndDebugUtilsLabelEXT)                      \
    X(vkDestroySurfaceKHR) X(vkGetPhysicalDeviceSurfaceSupportKHR) X(vkGetPhysicalDeviceSurfaceCapabilitiesKHR)      \
    X(vkGetPhysicalDeviceSurfaceFormatsKHR)

#define PLANISH_VULKAN_DEVICE_FUNCTIONS(X)                                                                           \
    X(vkDestroyDevice) X(vkGetDeviceQueue) X(vkQueueSubmit2) X(vkQueueWaitIdle)                                      \
    X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory)                                                               \
    X(vkFlushMappedMemoryRanges) X(vkInvalidateMappedMemoryRanges)                                                   \
    X(vkCreateBuffer) X(vkDestroyBuffer) X(vkGetBufferMemoryRequirements) X(vkBindBufferMemory)                      \
    X(vkCreateBufferView) X(vkDestroyBufferView)                                                                     \
    X(vkCreateImage) X(vkDestroyImage) X(vkGetImageMemoryRequirements) X(vkBindImageMemory)                          \
    X(vkCreateImageView) X(vkDestroyImageView) X(vkCreateSampler) X(vkDestroySampler)                                \
    X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreateGraphicsPipelines) X(vkCreateComputePipelines)        \
    X(vkDestroyPipeline) X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout)                                        \
    X(vkCreatePipelineCache) X(vkDestroyPipelineCache) X(vkGetPipelineCacheData)                                     \
    X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) X(vkCreateDescriptorPool)                         \
    X(vkDestroyDescriptorPool) X(vkResetDescriptorPool) X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets)        \
    X(vkCreateSemaphore) X(vkDestroySemaphore) X(vkWaitSemaphores) X(vkGetSemaphoreCounterValue)                     \
    X(vkCreateQueryPool) X(vkDestroyQueryPool) X(vkGetQueryPoolResults)                                              \
    X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkResetCommandPool) X(vkAllocateCommandBuffers)                 \
    X(vkBeginCommandBuffer) X(vkEndCommandBuffer) X(vkCmdPipelineBarrier2)                                           \
    X(vkCmdCopyBuffer) X(vkCmdFillBuffer) X(vkCmdCopyBufferToImage) X(vkCmdCopyImageToBuffer) X(vkCmdCopyImage)      \
    X(vkCmdResolveImage) X(vkCmdBlitImage) X(vkCmdClearColorImage) X(vkCmdClearDepthStencilImage)                    \
    X(vkCmdBeginRendering) X(vkCmdEndRendering) X(vkCmdBindPipeline) X(vkCmdBindDescriptorSets)                      \
    X(vkCmdBindVertexBuffers2) X(vkCmdBindIndexBuffer) X(vkCmdSetViewportWithCount) X(vkCmdSetScissorWithCount)      \
    X(vkCmdSetCullMode) X(vkCmdSetFrontFace) X(vkCmdSetDepthBiasEnable) X(vkCmdSetDepthBias)                         \
    X(vkCmdSetDepthTestEnable) X(vkCmdSetDepthWriteEnable) X(vkCmdSetDepthCompareOp) X(vkCmdSetStencilTestEnable)    \
    X(vkCmdSetStencilOp) X(vkCmdSetStencilCompareMask) X(vkCmdSetStencilWriteMask) X(vkCmdSetStencilReference)       \
    X(vkCmdSetBlendConstants) X(vkCmdDraw) X(vkCmdDrawIndexed) X(vkCmdDrawIndirect) X(vkCmdDrawIndexedIndirect)      \
    X(vkCmdDispatch) X(vkCmdDispatchIndirect) X(vkCmdResetQueryPool) X(vkCmdBeginQuery) X(vkCmdEndQuery)             \
    X(vkCmdWriteTimestamp2) X(vkCreateFence) X(vkDestroyFence) X(vkResetFences) X(vkWaitForFences)                   \
    X(vkCreateSwapchainKHR) X(vkDestroySwapchainKHR) X(vkGetSwapchainImagesKHR) X(vkAcquireNextImageKHR)             \
    X(vkQueuePresentKHR) X(vkGetMemoryFdKHR) X(vkCmdDrawMultiEXT) X(vkCmdDrawMultiIndexedEXT)                      \
    X(vkCmdSetVertexInputEXT) X(vkCmdSetDepthClipEnableEXT) X(vkCmdSetColorBlendEnableEXT)                           \
    X(vkCmdSetColorBlendEquationEXT) X(vkCmdSetColorWriteMaskEXT)
// clang-format on

/// The functions of an extension that is not enabled are null.
struct Api {
    PFN_vkGetInstanceProcAddr vkGetInstanceProcAddr = nullptr;
#define PLANISH_MEMBER(name) PFN_##name name = nullptr;
    PLANISH_VULKAN_GLOBAL_FUNCTIONS(PLANISH_MEMBER)
    PLANISH_VULKAN_INSTANCE_FUNCTIONS(PLANISH_MEMBER)
    PLANISH_VULKAN_DEVICE_FUNCTIONS(PLANISH_MEMBER)
#undef PLANISH_MEMBER

    /// Opens the system's Vulkan loader, which then stays open.
    Result<> load_global();
    void load_instance(VkInstance instance);
    void load_device(VkDevice device);
};

/// The named error for a failed call. `doing` completes "while ...": "creating a buffer".
Error failure(VkResult result, std::string_view doing);

inline Result<> checked(VkResult result, std::string_view doing) {
    if (result < 0) return failure(result, doing);
    return {};
}

/// Makes both calls of a function that first counts, then fills. Empty if either fails.
template <typename T, typename Function, typename... Arguments>
std::vector<T> enumerate(Function function, Arguments... arguments) {
    uint32_t count = 0;
    const auto call = [&](T* items) {
        if constexpr (std::is_void_v<decltype(function(arguments..., &count, items))>) {
            function(arguments..., &count, items);
        } else if (function(arguments..., &count, items) < 0) {
            count = 0;
        }
    };
    call(nullptr);
    std::vector<T> items(count);
    if (count) call(items.data());
    items.resize(count);
    return items;
}

/// Puts `next` at the front of the chain of structures that extend `head`.
template <typename Head, typename Next>
void extend(Head& head, Next& next) {
    next.pNext = const_cast<void*>(head.pNext);
    head.pNext = &next;
}

}  // namespace planish::backend::vulkan

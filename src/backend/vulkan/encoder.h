/// Turns a batch's commands into a Vulkan command buffer.
#pragma once

#include <array>

#include "backend/commands.h"
#include "backend/vulkan/descriptor_cache.h"
#include "backend/vulkan/image_layouts.h"
#include "backend/vulkan/wide_depth.h"

namespace planish::backend::vulkan {

struct CommandBuffer : backend::CommandBuffer {
    explicit CommandBuffer(const Gpu& owner) : gpu(owner) {}
    ~CommandBuffer() override;

    struct Counters {
        VkQueryPool pool = VK_NULL_HANDLE;
        uint32_t capacity = 0;
    };

    const Gpu& gpu;
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer handle = VK_NULL_HANDLE;
    std::array<Counters, 2> counters;  ///< By QueryType.
};

Created<backend::CommandBuffer> create_command_buffer(const Gpu& gpu);

/// Records the batch into its own command buffer.
Result<> encode(const Gpu& gpu, DescriptorCache& descriptors, WideDepth& wide_depth, LayoutChanges& layouts,
                const Batch& batch);

}  // namespace planish::backend::vulkan

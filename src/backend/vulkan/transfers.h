#pragma once

#include "backend/commands.h"
#include "backend/vulkan/image_layouts.h"

namespace planish::backend::vulkan {

/// A colour in the type that its format is cleared with, or a depth and a stencil value.
VkClearValue to_clear_value(Format format, const Color& given);

/// Encodes the commands that need no pipeline.
class TransferEncoder {
public:
    TransferEncoder(const Gpu& gpu, VkCommandBuffer commands, LayoutChanges& layouts)
        : gpu_(gpu), commands_(commands), layouts_(layouts) {}

    void operator()(const Barrier& barrier) const;
    void operator()(const Activate& activate) const;
    void operator()(const HandOver& hand_over) const;
    void operator()(const ClearTexture& clear) const;
    void operator()(const FillBuffer& fill) const;
    void operator()(const CopyBuffer& copy) const;
    void operator()(const CopyToTexture& copy) const;
    void operator()(const CopyFromTexture& copy) const;
    void operator()(const CopyTexture& copy) const;
    void operator()(const Resolve& resolve) const;
    void operator()(const GenerateMips& generate) const;

protected:
    /// Makes the writes of some stages visible to others.
    void memory_barrier(VkPipelineStageFlags2 after, VkPipelineStageFlags2 before) const;
    /// Fills in the image and all its subresources.
    void image_barrier(const backend::Texture* texture, VkImageMemoryBarrier2 barrier) const;
    /// Records the change of layout that a transfer needs, and returns the layout to name.
    VkImageLayout enter(const backend::Texture* texture, const ImageRange& range, VkImageLayout layout) const;
    VkImageLayout enter(const TextureRegion& region, VkImageLayout layout) const;

    const Gpu& gpu_;
    VkCommandBuffer commands_;
    LayoutChanges& layouts_;
};

}  // namespace planish::backend::vulkan

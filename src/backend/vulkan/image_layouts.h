/// Image layouts, for the GPUs that compress a target only outside VK_IMAGE_LAYOUT_GENERAL. Other images stay in that.
/// One thread at a time may use all this, in the order of the queue.
#pragma once

#include <vector>

#include "backend/commands.h"
#include "backend/vulkan/resources.h"

namespace planish::backend::vulkan {

/// The layout in which a shader finds a view.
VkImageLayout shader_layout_of(const Object* view);

/// Gathers the changes that a command needs, for one barrier before it. Each `need` returns the layout to name.
class LayoutChanges {
public:
    VkImageLayout need(const Texture& texture, const ImageRange& range, VkImageLayout layout);
    /// A null view needs nothing.
    VkImageLayout need_target(const backend::View* view, bool read_only);
    void need_sampled(const Object* view);

    /// Records the barrier, if there is any change.
    void record(const Gpu& gpu, VkCommandBuffer commands);

private:
    std::vector<VkImageMemoryBarrier2> barriers_;
};

/// Records what puts a texture in the general layout for good.
void stop_tracking(const Texture& texture, VkCommandBuffer commands);

}  // namespace planish::backend::vulkan

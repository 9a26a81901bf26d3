#include "backend/vulkan/image_layouts.h"

#include "backend/texels.h"
#include "backend/vulkan/enums.h"

namespace planish::backend::vulkan {
namespace {

/// Depth that is tested and not written has the layout in which it is sampled, since a pass may do both.
VkImageLayout read_only_layout(Format format) {
    return has_depth(format) ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL
                             : VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
}

}  // namespace

VkImageLayout shader_layout_of(const Object* view) {
    const Texture* texture = view ? static_cast<const View*>(view)->texture : nullptr;
    return texture && !texture->layouts.empty() ? read_only_layout(texture->desc.format) : VK_IMAGE_LAYOUT_GENERAL;
}

VkImageLayout LayoutChanges::need(const Texture& texture, const ImageRange& range, VkImageLayout layout) {
    if (texture.layouts.empty()) return VK_IMAGE_LAYOUT_GENERAL;
    for (uint32_t mip = range.first_mip; mip < range.first_mip + range.mips; ++mip) {
        VkImageLayout* const by_layer = &texture.layouts[size_t{mip} * texture.desc.layers];
        const uint32_t end = range.first_layer + range.layers;
        for (uint32_t layer = range.first_layer; layer < end;) {
            const uint32_t first = layer;
            const VkImageLayout before = by_layer[first];
            while (layer < end && by_layer[layer] == before) by_layer[layer++] = layout;
            if (before == layout) continue;
            barriers_.push_back({.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                 .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                 .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                 .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                 .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
                                 .oldLayout = before,
                                 .newLayout = layout,
                                 .image = texture.handle,
                                 .subresourceRange = {aspects_of(texture.desc.format), mip, 1, first, layer - first}});
        }
    }
    return layout;
}

VkImageLayout LayoutChanges::need_target(const backend::View* view, bool read_only) {
    if (!view) return VK_IMAGE_LAYOUT_GENERAL;
    const auto& target = *static_cast<const View*>(view);
    const Format format = target.texture->desc.format;
    const VkImageLayout written =
        has_depth(format) ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    return need(*target.texture, target.range, read_only ? read_only_layout(format) : written);
}

void LayoutChanges::need_sampled(const Object* view) {
    const auto* sampled = static_cast<const View*>(view);
    if (sampled) need(*sampled->texture, sampled->range, shader_layout_of(view));
}

void LayoutChanges::record(const Gpu& gpu, VkCommandBuffer commands) {
    if (barriers_.empty()) return;
    const VkDependencyInfo dependency{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                      .imageMemoryBarrierCount = static_cast<uint32_t>(barriers_.size()),
                                      .pImageMemoryBarriers = barriers_.data()};
    gpu.vkCmdPipelineBarrier2(commands, &dependency);
    barriers_.clear();
}

void stop_tracking(const Texture& texture, VkCommandBuffer commands) {
    LayoutChanges changes;
    changes.need(texture, {0, texture.desc.mips, 0, texture.desc.layers}, VK_IMAGE_LAYOUT_GENERAL);
    changes.record(texture.heap.gpu, commands);
    texture.layouts.clear();
    ++texture.heap.destroyed;  // Descriptor sets name its old layout.
}

}  // namespace planish::backend::vulkan

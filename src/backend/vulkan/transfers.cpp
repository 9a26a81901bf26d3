#include "backend/vulkan/transfers.h"

#include "backend/texels.h"
#include "backend/vulkan/enums.h"
#include "backend/vulkan/resources.h"

namespace planish::backend::vulkan {
namespace {

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageLayout as_source = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout as_destination = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
constexpr VkAccessFlags2 any_access = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT;

const TextureDesc& desc_of(const backend::Texture* texture) {
    return static_cast<const Texture*>(texture)->desc;
}

VkImageSubresourceLayers layers_of(const TextureRegion& region) {
    return {aspects_of(desc_of(region.texture).format), region.mip, region.layer, 1};
}

VkOffset3D offset_of(const Box& box) {
    return {static_cast<int32_t>(box.x), static_cast<int32_t>(box.y), static_cast<int32_t>(box.z)};
}

VkExtent3D extent_of(const Box& box) {
    return {box.width, box.height, box.depth};
}

VkBufferImageCopy describe_copy(const BufferRegion& buffer, const TextureRegion& texture) {
    const FormatInfo& block = info(desc_of(texture.texture).format);
    VkImageSubresourceLayers layers = layers_of(texture);
    layers.aspectMask &= ~VK_IMAGE_ASPECT_STENCIL_BIT;
    return {buffer.offset,
            buffer.row_pitch / block.block_bytes * block.block_edge,
            buffer.slice_pitch / buffer.row_pitch * block.block_height,
            layers,
            offset_of(texture.box),
            extent_of(texture.box)};
}

/// VkImageCopy and VkImageResolve have the same members.
template <typename Region>
Region describe_copy(const TextureRegion& to, const TextureRegion& from) {
    return {layers_of(from), offset_of(from.box), layers_of(to), offset_of(to.box), extent_of(from.box)};
}

}  // namespace

VkClearValue to_clear_value(Format format, const Color& given) {
    const Color color = representable(format, given);
    VkClearValue value{};
    if (has_depth(format)) {
        value.depthStencil = {static_cast<float>(color[0]), static_cast<uint32_t>(color[1])};
        return value;
    }
    for (size_t i = 0; i < color.size(); ++i) {
        switch (scalar_of(format)) {
        case ScalarType::uint32: value.color.uint32[i] = static_cast<uint32_t>(color[i]); break;
        case ScalarType::int32: value.color.int32[i] = static_cast<int32_t>(color[i]); break;
        default: value.color.float32[i] = static_cast<float>(color[i]);
        }
    }
    return value;
}

void TransferEncoder::memory_barrier(VkPipelineStageFlags2 after, VkPipelineStageFlags2 before) const {
    const VkMemoryBarrier2 barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, after,
                                   VK_ACCESS_2_MEMORY_WRITE_BIT,       before,  any_access};
    const VkDependencyInfo dependency{
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &barrier};
    gpu_.vkCmdPipelineBarrier2(commands_, &dependency);
}

void TransferEncoder::operator()(const Barrier& barrier) const {
    VkPipelineStageFlags2 after = 0;
    if (barrier.after & transfer_work) after |= VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT;
    if (barrier.after & compute_work)
        after |= VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT;
    if (barrier.after & render_work) after |= VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT;
    memory_barrier(after, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
}

void TransferEncoder::image_barrier(const backend::Texture* texture, VkImageMemoryBarrier2 barrier) const {
    barrier.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2;
    barrier.image = handle_of<Texture>(texture);
    barrier.subresourceRange = {aspects_of(desc_of(texture).format), 0, VK_REMAINING_MIP_LEVELS, 0,
                                VK_REMAINING_ARRAY_LAYERS};
    const VkDependencyInfo dependency{
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier};
    gpu_.vkCmdPipelineBarrier2(commands_, &dependency);
}

VkImageLayout TransferEncoder::enter(const backend::Texture* texture, const ImageRange& range,
                                     VkImageLayout layout) const {
    const VkImageLayout entered = layouts_.need(*static_cast<const Texture*>(texture), range, layout);
    layouts_.record(gpu_, commands_);
    return entered;
}

VkImageLayout TransferEncoder::enter(const TextureRegion& region, VkImageLayout layout) const {
    return enter(region.texture, {region.mip, 1, region.layer, 1}, layout);
}

void TransferEncoder::operator()(const Activate& activate) const {
    if (!activate.texture || !static_cast<const Texture*>(activate.texture)->layouts.empty()) return;
    image_barrier(
        activate.texture,
        {.dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, .dstAccessMask = any_access, .newLayout = general});
}

void TransferEncoder::operator()(const HandOver& hand_over) const {
    // Not GENERAL, since the validation layer learns an imported image's layout only from a barrier that changes it.
    constexpr VkImageLayout between_devices = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    VkImageMemoryBarrier2 barrier{.srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                  .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                  .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                  .dstAccessMask = any_access,
                                  .oldLayout = general,
                                  .newLayout = general,
                                  .srcQueueFamilyIndex = gpu_.queue_family,
                                  .dstQueueFamilyIndex = gpu_.queue_family};
    const uint32_t other_side = gpu_.exports_frames() ? VK_QUEUE_FAMILY_EXTERNAL : gpu_.queue_family;
    switch (hand_over.passage) {
    case Passage::to_device:
        barrier.dstQueueFamilyIndex = other_side;
        barrier.newLayout = between_devices;
        break;
    case Passage::from_device:
        barrier.srcQueueFamilyIndex = other_side;
        barrier.oldLayout = between_devices;
        break;
    case Passage::to_display: barrier.newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR; break;
    }
    image_barrier(hand_over.texture, barrier);
}

void TransferEncoder::operator()(const ClearTexture& clear) const {
    const Format format = desc_of(clear.texture).format;
    const VkClearValue value = to_clear_value(format, clear.color);
    const VkImageSubresourceRange range{aspects_of(format), clear.first_mip, clear.mips, clear.first_layer,
                                        clear.layers};
    VkImage image = handle_of<Texture>(clear.texture);
    const VkImageLayout layout =
        enter(clear.texture, {clear.first_mip, clear.mips, clear.first_layer, clear.layers}, as_destination);
    if (has_depth(format)) {
        gpu_.vkCmdClearDepthStencilImage(commands_, image, layout, &value.depthStencil, 1, &range);
    } else {
        gpu_.vkCmdClearColorImage(commands_, image, layout, &value.color, 1, &range);
    }
}

void TransferEncoder::operator()(const FillBuffer& fill) const {
    gpu_.vkCmdFillBuffer(commands_, handle_of<Buffer>(fill.buffer), fill.offset, fill.size, fill.word);
}

void TransferEncoder::operator()(const CopyBuffer& copy) const {
    const VkBufferCopy range{copy.from_offset, copy.to_offset, copy.size};
    gpu_.vkCmdCopyBuffer(commands_, handle_of<Buffer>(copy.from), handle_of<Buffer>(copy.to), 1, &range);
}

void TransferEncoder::operator()(const CopyToTexture& copy) const {
    const VkBufferImageCopy region = describe_copy(copy.from, copy.to);
    gpu_.vkCmdCopyBufferToImage(commands_, handle_of<Buffer>(copy.from.buffer), handle_of<Texture>(copy.to.texture),
                                enter(copy.to, as_destination), 1, &region);
}

void TransferEncoder::operator()(const CopyFromTexture& copy) const {
    const VkBufferImageCopy region = describe_copy(copy.to, copy.from);
    gpu_.vkCmdCopyImageToBuffer(commands_, handle_of<Texture>(copy.from.texture), enter(copy.from, as_source),
                                handle_of<Buffer>(copy.to.buffer), 1, &region);
}

void TransferEncoder::operator()(const CopyTexture& copy) const {
    const auto region = describe_copy<VkImageCopy>(copy.to, copy.from);
    const bool within_one =
        copy.to.texture == copy.from.texture && copy.to.mip == copy.from.mip && copy.to.layer == copy.from.layer;
    const VkImageLayout from = enter(copy.from, within_one ? general : as_source);
    const VkImageLayout to = enter(copy.to, within_one ? general : as_destination);
    gpu_.vkCmdCopyImage(commands_, handle_of<Texture>(copy.from.texture), from, handle_of<Texture>(copy.to.texture), to,
                        1, &region);
}

void TransferEncoder::operator()(const Resolve& resolve) const {
    const auto region = describe_copy<VkImageResolve>(resolve.to, resolve.from);
    const VkImageLayout from = enter(resolve.from, as_source);
    const VkImageLayout to = enter(resolve.to, as_destination);
    gpu_.vkCmdResolveImage(commands_, handle_of<Texture>(resolve.from.texture), from,
                           handle_of<Texture>(resolve.to.texture), to, 1, &region);
}

void TransferEncoder::operator()(const GenerateMips& generate) const {
    const TextureDesc& desc = desc_of(generate.texture);
    VkImage image = handle_of<Texture>(generate.texture);
    const auto far_corner = [&](uint32_t mip) {
        const Box box = mip_box(desc, mip);
        return offset_of({box.width, box.height, box.depth});
    };
    for (uint32_t mip = 1; mip < desc.mips; ++mip) {
        if (mip > 1) memory_barrier(VK_PIPELINE_STAGE_2_BLIT_BIT, VK_PIPELINE_STAGE_2_BLIT_BIT);
        const VkImageBlit halve{{VK_IMAGE_ASPECT_COLOR_BIT, mip - 1, 0, desc.layers},
                                {{}, far_corner(mip - 1)},
                                {VK_IMAGE_ASPECT_COLOR_BIT, mip, 0, desc.layers},
                                {{}, far_corner(mip)}};
        const VkImageLayout from = enter(generate.texture, {mip - 1, 1, 0, desc.layers}, as_source);
        const VkImageLayout to = enter(generate.texture, {mip, 1, 0, desc.layers}, as_destination);
        gpu_.vkCmdBlitImage(commands_, image, from, image, to, 1, &halve, VK_FILTER_LINEAR);
    }
}

}  // namespace planish::backend::vulkan

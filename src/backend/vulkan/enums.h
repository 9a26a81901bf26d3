/// Planish's enumerations in Vulkan's terms.
#pragma once

#include "backend/vulkan/api.h"
#include "planish/reflection.h"
#include "planish/state.h"

namespace planish::backend::vulkan {

VkFormat to_vulkan(Format format);
VkCompareOp to_vulkan(Compare compare);
VkStencilOp to_vulkan(StencilOp op);
VkBlendFactor to_vulkan(BlendFactor factor);
VkBlendOp to_vulkan(BlendOp op);
VkPipelineColorBlendAttachmentState to_vulkan(const TargetBlend& blend);
VkPrimitiveTopology to_vulkan(Topology topology);
VkSamplerAddressMode to_vulkan(Address address);
VkImageViewType to_vulkan(TextureShape shape);
VkShaderStageFlagBits to_vulkan(Stage stage);

/// Every aspect that the format has.
VkImageAspectFlags aspects_of(Format format);

}  // namespace planish::backend::vulkan

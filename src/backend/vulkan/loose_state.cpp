#include "backend/vulkan/loose_state.h"

#include <algorithm>

#include "backend/vulkan/enums.h"
#include "backend/vulkan/shader.h"

namespace planish::backend::vulkan {
namespace {

bool has_output(const backend::Shader* pixel, uint32_t target) {
    if (!pixel) return false;
    const std::vector<Varying>& outputs = static_cast<const Shader*>(pixel)->reflection->outputs;
    return std::ranges::find(outputs, target, &Varying::location) != outputs.end();
}

}  // namespace

PipelineDesc without_loose_state(const Gpu& gpu, PipelineDesc desc) {
    if (!gpu.features.has_loose_state()) return desc;
    desc.inputs.clear();
    desc.vertex_variant.depth_clamp = false;
    for (uint32_t target = 0; target < max_targets; ++target) {
        TargetBlend& blend = desc.blend.targets[target];
        blend = {.logic = blend.logic};
        // The driver ignores this mask, but the validation layer warns of a target that has one and no output.
        if (!has_output(desc.pixel, target)) blend.write_mask = 0;
    }
    return desc;
}

Digest digest_of_inputs(const PipelineDesc& desc) {
    Hasher hasher;
    for (const VertexInput& each : desc.inputs)
        hasher.add(each.location, each.format, each.slot, each.offset, each.instance_step);
    return hasher.finish();
}

LooseState::LooseState(const PipelineDesc& desc)
    : inputs(digest_of_inputs(desc)), clips_depth(!desc.vertex_variant.depth_clamp) {
    attributes.reserve(desc.inputs.size());
    for (const VertexInput& input : desc.inputs) {
        attributes.push_back({VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT, nullptr, input.location,
                              input.slot, to_vulkan(input.format), input.offset});
        if (std::ranges::count(streams, input.slot, &VkVertexInputBindingDescription2EXT::binding) != 0) continue;
        streams.push_back({VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, nullptr, input.slot, 0,
                           input.instance_step ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX,
                           std::max(input.instance_step, 1U)});
    }

    for (uint32_t target = 0; target < max_targets; ++target) {
        if (desc.targets.colors[target] != Format::none) targets = target + 1;
        const VkPipelineColorBlendAttachmentState given = to_vulkan(desc.blend.targets[target]);
        blends[target] = given.blendEnable;
        equations[target] = {given.srcColorBlendFactor, given.dstColorBlendFactor, given.colorBlendOp,
                             given.srcAlphaBlendFactor, given.dstAlphaBlendFactor, given.alphaBlendOp};
        write_masks[target] = given.colorWriteMask;
    }
    blend = Hasher().add(desc.blend, targets).finish();
}

void LooseState::record_changes(const Gpu& gpu, VkCommandBuffer commands, const LooseState* before) const {
    if (!before || clips_depth != before->clips_depth) gpu.vkCmdSetDepthClipEnableEXT(commands, clips_depth);
    if (before && blend == before->blend) return;
    // Each must have been called even for a draw with no colour target.
    const uint32_t count = std::max(targets, 1U);
    gpu.vkCmdSetColorBlendEnableEXT(commands, 0, count, blends.data());
    gpu.vkCmdSetColorBlendEquationEXT(commands, 0, count, equations.data());
    gpu.vkCmdSetColorWriteMaskEXT(commands, 0, count, write_masks.data());
}

}  // namespace planish::backend::vulkan

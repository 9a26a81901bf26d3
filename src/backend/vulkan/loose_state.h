/// The state that commands set in place of a pipeline, with Features::has_loose_state. A change of it then needs
/// neither a compile nor a bind.
#pragma once

#include <array>
#include <vector>

#include "backend/vulkan/gpu.h"

namespace planish::backend::vulkan {

/// What is left of a pipeline for the driver to compile.
PipelineDesc without_loose_state(const Gpu& gpu, PipelineDesc desc);

Digest digest_of_inputs(const PipelineDesc& desc);

struct LooseState {
    explicit LooseState(const PipelineDesc& desc);

    /// Records the clipping and blending that differ from `before`, which may be null.
    void record_changes(const Gpu& gpu, VkCommandBuffer commands, const LooseState* before) const;

    Digest inputs;
    std::vector<VkVertexInputBindingDescription2EXT> streams;  ///< Without their strides.
    std::vector<VkVertexInputAttributeDescription2EXT> attributes;
    bool clips_depth = true;

    Digest blend;
    uint32_t targets = 0;
    std::array<VkBool32, max_targets> blends{};
    std::array<VkColorBlendEquationEXT, max_targets> equations{};
    std::array<VkColorComponentFlags, max_targets> write_masks{};
};

}  // namespace planish::backend::vulkan

/// Pipelines: whole, or linked from the four libraries of VK_EXT_graphics_pipeline_library.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "backend/vulkan/shader.h"

namespace planish::backend::vulkan {

struct Part : backend::Part {
    explicit Part(const Gpu& owner) : gpu(owner) {}
    ~Part() override { gpu.vkDestroyPipeline(gpu.device, handle, nullptr); }

    const Gpu& gpu;
    VkPipeline handle = VK_NULL_HANDLE;
    /// Version 1.3.239 of the validation layer reads these again at each link, from where they first were.
    std::vector<Constant> constants;
};

/// What the encoder sets for a pipeline, with Features::has_loose_state.
struct LooseState {
    LooseState(const PipelineDesc& desc, bool linked);

    Digest rest;  ///< Of all else about the pipeline. Those that agree in it stand in for each other.
    Digest inputs;
    std::vector<VkVertexInputBindingDescription2EXT> streams;  ///< Without their strides.
    std::vector<VkVertexInputAttributeDescription2EXT> attributes;
    bool clips_depth = true;
};

struct Pipeline : backend::Pipeline {
    explicit Pipeline(const Gpu& owner) : gpu(owner) {}
    ~Pipeline() override { gpu.vkDestroyPipeline(gpu.device, handle, nullptr); }

    VkPipeline handle = VK_NULL_HANDLE;
    VkPipelineBindPoint bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    StageSets sets{};
    uint32_t used_sets = 0;  ///< A bit for each that has descriptors, by SetLayout::index.
    bool dynamic_strides = false;
    std::optional<LooseState> loose;
    bool joins_draws = false;  ///< Into a DrawRun.
    const Gpu& gpu;
};

/// The libraries, other than the shaders', of linked pipelines. Few are distinct, and making them costs more than the
/// link.
class SharedLibraries {
public:
    /// `create` runs, with no lock held, only if the key is new.
    Result<VkPipeline> find(const Gpu& gpu, const Digest& key, const std::function<VkResult(Part&)>& create);

private:
    std::mutex mutex_;
    std::unordered_map<Digest, std::unique_ptr<Part>> libraries_;
};

Created<backend::Part> compile_part(const Gpu& gpu, Layouts& layouts, const Shader& shader, const Variant& variant,
                                    VkPipelineCache cache);
Created<backend::Pipeline> compile_whole(const Gpu& gpu, Layouts& layouts, const PipelineDesc& desc,
                                         VkPipelineCache cache);
Created<backend::Pipeline> compile_compute(const Gpu& gpu, Layouts& layouts, const Shader& shader,
                                           VkPipelineCache cache);
Created<backend::Pipeline> link(const Gpu& gpu, Layouts& layouts, SharedLibraries& shared, const PipelineDesc& desc,
                                const Part& vertex, const Part* pixel);

}  // namespace planish::backend::vulkan

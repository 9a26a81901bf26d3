/// Pipelines: whole, or linked from the four libraries of VK_EXT_graphics_pipeline_library.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "backend/driver_cache.h"
#include "backend/vulkan/loose_state.h"
#include "backend/vulkan/shader.h"
#include "base/weak_cache.h"

namespace planish::backend::vulkan {

struct Part : backend::Part {
    explicit Part(const Gpu& owner) : gpu(owner) {}
    ~Part() override { gpu.vkDestroyPipeline(gpu.device, handle, nullptr); }

    const Gpu& gpu;
    VkPipeline handle = VK_NULL_HANDLE;
    /// Version 1.3.239 of the validation layer reads these again at each link, from where they first were.
    std::vector<Constant> constants;
};

struct Pipeline : backend::Pipeline {
    std::shared_ptr<Part> compiled;  ///< Those that differ only in their LooseState share one.
    VkPipelineBindPoint bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    StageSets sets{};
    uint32_t used_sets = 0;  ///< A bit for each that has descriptors, by SetLayout::index.
    bool dynamic_strides = false;
    std::optional<LooseState> loose;
    bool joins_draws = false;  ///< Into a DrawRun.
};

/// The libraries, other than the shaders', of linked pipelines. Few are distinct, and making them costs more than the
/// link.
class SharedLibraries {
public:
    /// `create` runs, with no lock held, only if the key is new.
    Result<VkPipeline> find(const Gpu& gpu, const Digest& key, const std::function<VkResult(Part&)>& create);

    /// The pipelines that are in use, by all that the driver compiled into them.
    WeakCache<Part> pipelines;

private:
    std::mutex mutex_;
    std::unordered_map<Digest, std::unique_ptr<Part>> libraries_;
};

Created<backend::Part> compile_part(const Gpu& gpu, Layouts& layouts, const Shader& shader, const Variant& variant,
                                    VkPipelineCache cache);
Created<backend::Pipeline> compile_whole(const Gpu& gpu, Layouts& layouts, SharedLibraries& shared,
                                         const PipelineDesc& desc, DriverCache* kept);
Created<backend::Pipeline> compile_compute(const Gpu& gpu, Layouts& layouts, const Shader& shader,
                                           VkPipelineCache cache);
/// Makes the layout, which may take far longer than the link. A failure is left for that to report.
void prepare_link(const Gpu& gpu, Layouts& layouts, const PipelineDesc& desc);
Created<backend::Pipeline> link(const Gpu& gpu, Layouts& layouts, SharedLibraries& shared, const PipelineDesc& desc,
                                const Part& vertex, const Part* pixel);

}  // namespace planish::backend::vulkan

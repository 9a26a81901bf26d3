/// What the driver compiled for one pipeline, kept between runs.
#pragma once

#include <string>

#include "backend/driver_cache.h"
#include "backend/vulkan/gpu.h"

namespace planish::backend::vulkan {

/// A VkPipelineCache for one compile. With one for each, entries are checked and evicted singly, processes have nothing
/// to merge, and no compile waits on a driver's lock around a shared cache.
class PipelineCache {
public:
    /// Reads the disk. Without `kept` it does nothing, and its handle is null.
    PipelineCache(const Gpu& gpu, DriverCache* kept, const Digest& key);
    PipelineCache(const PipelineCache&) = delete;
    PipelineCache& operator=(const PipelineCache&) = delete;
    ~PipelineCache() { gpu_.vkDestroyPipelineCache(gpu_.device, handle_, nullptr); }

    VkPipelineCache handle() const { return handle_; }
    /// Stores what the compile added, if anything.
    void save() const;

private:
    const Gpu& gpu_;
    DriverCache* kept_;
    Digest key_;
    VkPipelineCache handle_ = VK_NULL_HANDLE;
    size_t loaded_bytes_ = 0;
};

/// It covers all that VkPipelineCacheHeaderVersionOne does, so no driver is given another's data.
std::string driver_identity(const Gpu& gpu);

/// Turns off the disk caches of Mesa's and NVIDIA's drivers, which read these variables as they load.
void bypass_drivers_own_caches();

}  // namespace planish::backend::vulkan

#include "backend/vulkan/pipeline_cache.h"

#include <fmt/core.h>

#include <cstdlib>

namespace planish::backend::vulkan {

PipelineCache::PipelineCache(const Gpu& gpu, DriverCache* kept, const Digest& key) : gpu_(gpu), kept_(kept), key_(key) {
    if (!kept) return;
    const std::vector<std::byte> data = kept->load(key).value_or(std::vector<std::byte>());
    const VkPipelineCacheCreateInfo create{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                           .initialDataSize = data.size(),
                                           .pInitialData = data.data()};
    gpu.make(gpu.vkCreatePipelineCache, create, handle_);
    loaded_bytes_ = data.size();
}

void PipelineCache::save() const {
    size_t size = 0;
    if (!handle_ || gpu_.vkGetPipelineCacheData(gpu_.device, handle_, &size, nullptr) != VK_SUCCESS) return;
    // A software rasteriser gives a header and nothing else.
    if (size == loaded_bytes_ || size <= sizeof(VkPipelineCacheHeaderVersionOne)) return;
    std::vector<std::byte> data(size);
    if (gpu_.vkGetPipelineCacheData(gpu_.device, handle_, &size, data.data()) != VK_SUCCESS) return;
    data.resize(size);
    if (size != loaded_bytes_) kept_->store(key_, std::move(data));
}

std::string driver_identity(const Gpu& gpu) {
    const VkPhysicalDeviceProperties& device = gpu.properties;
    const Digest build =
        Hasher().add(device.vendorID, device.deviceID, device.driverVersion, device.pipelineCacheUUID).finish();
    return fmt::format("{}, {} ({:016x})", gpu.info.name, gpu.info.driver, build.low);
}

void bypass_drivers_own_caches() {
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    setenv("__GL_SHADER_DISK_CACHE", "0", 1);
}

}  // namespace planish::backend::vulkan

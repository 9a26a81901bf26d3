#include "backend/driver_cache.h"
#include "backend/vulkan/device.h"
#include "cache/fixture.h"

namespace planish::test {
namespace {

/// A software rasteriser keeps nothing in a VkPipelineCache, so this stands in for a driver that does: a cache that
/// starts empty gains some bytes once a pipeline is made with it.
struct KeepingDriver {
    static inline std::vector<std::byte> data;
    static inline int hits = 0, misses = 0;
    static inline backend::vulkan::Api real;

    static void install(backend::vulkan::Api& api) {
        real = api;
        api.vkCreatePipelineCache = [](VkDevice device, const VkPipelineCacheCreateInfo* create,
                                       const VkAllocationCallbacks*, VkPipelineCache* cache) {
            const auto* bytes = static_cast<const std::byte*>(create->pInitialData);
            data.assign(bytes, bytes + create->initialDataSize);
            const VkPipelineCacheCreateInfo empty{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
            return real.vkCreatePipelineCache(device, &empty, nullptr, cache);
        };
        api.vkGetPipelineCacheData = [](VkDevice, VkPipelineCache, size_t* size, void* out) {
            *size = data.size();
            if (out) std::memcpy(out, data.data(), data.size());
            return VK_SUCCESS;
        };
        api.vkCreateGraphicsPipelines = [](VkDevice device, VkPipelineCache cache, auto... rest) {
            return compile(cache), real.vkCreateGraphicsPipelines(device, cache, rest...);
        };
        api.vkCreateComputePipelines = [](VkDevice device, VkPipelineCache cache, auto... rest) {
            return compile(cache), real.vkCreateComputePipelines(device, cache, rest...);
        };
    }

    static void compile(VkPipelineCache cache) {
        if (!cache) return;
        ++(data == noise(0, 5000) ? hits : misses);
        data = noise(0, 5000);
    }
};

class VulkanDriverData : public CacheTest {
protected:
    /// Compiles a part, two whole pipelines and a compute shader, and gives the driver's hits and misses.
    std::pair<int, int> run_on_driver(uint32_t version) {
        auto gpu = std::make_unique<backend::vulkan::Gpu>();
        gpu->open({.on_error = [](const Error& error) { ADD_FAILURE() << error.message; }, .driver_validation = true})
            .value();
        gpu->properties.driverVersion = version;
        KeepingDriver::install(*gpu);
        KeepingDriver::hits = KeepingDriver::misses = 0;
        backend::vulkan::Device device(std::move(gpu));
        cache::Cache cache(desc_, device, {});
        cache.flush().value();

        const ShaderCode vertex_code = compile(cover_hlsl, Stage::vertex),
                         compute_code = compile("[numthreads(1, 1, 1)] void main() {}", Stage::compute);
        const auto vertex = device.create_shader(vertex_code, {}).value();
        const auto compute = device.create_shader(compute_code, {}).value();
        vertex->digest = {1};
        compute->digest = {2};
        backend::PipelineDesc desc{.vertex = vertex.get(), .targets = {.depth = Format::d32_float}};
        device.compile(desc).value();
        desc.topology = Topology::lines;
        device.compile(desc).value();
        device.compile_compute(*compute).value();
        if (vertex->linkable) {
            const auto part = device.compile_part(*vertex, {}).value();
            device.link(desc, *part, nullptr).value();
        }
        compiles_ = 3 + vertex->linkable;
        return {KeepingDriver::hits, KeepingDriver::misses};
    }

    int compiles_ = 0;
};

TEST_F(VulkanDriverData, EachCompileHitsInTheNextRunOfTheSameDriver) {
    const auto cold = run_on_driver(1);
    EXPECT_EQ(cold, std::pair(0, compiles_));
    EXPECT_EQ(run_on_driver(1), std::pair(compiles_, 0));
    EXPECT_EQ(run_on_driver(2), cold);
    EXPECT_EQ(cache_stats(desc_.folder).value().drivers.size(), 2U);
}

}  // namespace
}  // namespace planish::test

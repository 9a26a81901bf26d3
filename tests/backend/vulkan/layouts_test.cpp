#include <fmt/core.h>

#include <map>

#include "backend/altered_vulkan.h"

namespace planish::test {
namespace {

/// Numbers dynamic buffers as RADV does, through the sets of a layout in order and with none for a null set. A part has
/// its numbers compiled in, so on that driver they must be those of each pipeline that it is linked into.
class DynamicBufferNumbers : public AlteredVulkan, public testing::WithParamInterface<VkDriverId> {
protected:
    using Starts = std::map<uint32_t, uint32_t>;  ///< Each set's first number, for the sets that have any.

    DynamicBufferNumbers() {
        desc_.linking = Linking::fast;
        layouts_.clear();
        checked_links_ = 0;
        alter_ = [](Gpu& gpu) {
            gpu.limits.v12.driverID = GetParam();
            gpu.vkCreateDescriptorSetLayout = create_set_layout;
            gpu.vkCreatePipelineLayout = create_pipeline_layout;
            gpu.vkCreateGraphicsPipelines = create_pipeline;
        };
    }

    static VkResult create_set_layout(VkDevice device, const VkDescriptorSetLayoutCreateInfo* create,
                                      const VkAllocationCallbacks* /*allocator*/, VkDescriptorSetLayout* made) {
        const VkResult result = real_.vkCreateDescriptorSetLayout(device, create, nullptr, made);
        const std::lock_guard lock(mutex_);
        counts_[*made] = 0;
        for (const VkDescriptorSetLayoutBinding& binding : std::span(create->pBindings, create->bindingCount)) {
            if (binding.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC)
                counts_[*made] += binding.descriptorCount;
        }
        return result;
    }

    static VkResult create_pipeline_layout(VkDevice device, const VkPipelineLayoutCreateInfo* create,
                                           const VkAllocationCallbacks* /*allocator*/, VkPipelineLayout* made) {
        const VkResult result = real_.vkCreatePipelineLayout(device, create, nullptr, made);
        const std::lock_guard lock(mutex_);
        Starts& starts = layouts_[*made];
        for (uint32_t set = 0, next = 0; set < create->setLayoutCount; ++set) {
            const uint32_t count = counts_[create->pSetLayouts[set]];
            if (count) starts[set] = next;
            next += count;
        }
        return result;
    }

    static VkResult create_pipeline(VkDevice device, VkPipelineCache cache, uint32_t count,
                                    const VkGraphicsPipelineCreateInfo* create,
                                    const VkAllocationCallbacks* /*allocator*/, VkPipeline* made) {
        const VkResult result = real_.vkCreateGraphicsPipelines(device, cache, count, create, nullptr, made);
        const std::lock_guard lock(mutex_);
        const Starts& own = pipelines_[*made] = create->layout ? layouts_.at(create->layout) : Starts();
        const auto* link = static_cast<const VkPipelineLibraryCreateInfoKHR*>(create->pNext);
        if (link->sType != VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR) return result;
        for (VkPipeline part : std::span(link->pLibraries, link->libraryCount)) {
            if (GetParam() != VK_DRIVER_ID_MESA_RADV) continue;
            EXPECT_THAT(pipelines_.at(part), testing::IsSubsetOf(own));
        }
        ++checked_links_;
        return result;
    }

    /// Declares and binds resources of known values, and gives HLSL that adds them up.
    std::string add_resources(Stage stage, uint32_t buffers, uint32_t kinds, std::string& declarations, float& sum) {
        std::string terms = "0";
        for (uint32_t slot = 0; slot < buffers; ++slot) {
            declarations += fmt::format("cbuffer B{0} : register(b{0}) {{ float c{0}; }};", slot);
            terms += fmt::format(" + {0} * c{1}", slot + 1, slot);
            Buffer& constants = constants_[{stage, slot}];
            if (!constants) constants = buffer({.size = 4, .memory = Memory::dynamic});
            gpu().map(constants, Map::discard).write(++value_);
            gpu().set_constant_buffer(stage, slot, constants);
            sum += static_cast<float>(slot + 1) * value_;
        }
        if (kinds > 0) {
            declarations += "Texture2D<float> image : register(t0);";
            terms += " + image.Load(0)";
            gpu().set_texture(stage, 0, texture({.format = Format::r32_float, .data = ++value_}));
            sum += value_;
        }
        if (kinds > 1) {
            declarations += "ByteAddressBuffer words : register(t1);";
            terms += " + asfloat(words.Load(0))";
            gpu().set_buffer(stage, 1, buffer({.data = ++value_}));
            sum += value_;
        }
        return terms;
    }

    static inline std::mutex mutex_;
    static inline std::map<VkDescriptorSetLayout, uint32_t> counts_;
    static inline std::map<VkPipelineLayout, Starts> layouts_;
    static inline std::map<VkPipeline, Starts> pipelines_;
    static inline std::atomic<uint32_t> checked_links_ = 0;
    std::map<std::pair<Stage, uint32_t>, Buffer> constants_;
    float value_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Drivers, DynamicBufferNumbers,
                         testing::Values(VK_DRIVER_ID_MESA_RADV, VK_DRIVER_ID_NVIDIA_PROPRIETARY));

TEST_P(DynamicBufferNumbers, AreRightInAPartAndInEachPipelineThatLinksIt) {
    struct Case {
        uint32_t vertex_buffers, vertex_kinds, pixel_buffers, pixel_kinds;
    };
    const std::vector<Case> cases{{1, 0, 1, 0}, {0, 0, 1, 0}, {3, 0, 1, 0}, {2, 1, 0, 0},
                                  {6, 0, 6, 1}, {1, 2, 2, 2}, {0, 1, 2, 2}, {4, 0, 0, 1}};
    const Texture out = target(cases.size(), 1, Format::rg32_float);
    gpu().set_target(out);
    std::vector<float> expected;
    for (const Case& each : cases) {
        std::string vertex, pixel;
        float vertex_sum = 0, pixel_sum = 0;
        const std::string vertex_terms =
            add_resources(Stage::vertex, each.vertex_buffers, each.vertex_kinds, vertex, vertex_sum);
        const std::string pixel_terms =
            add_resources(Stage::pixel, each.pixel_buffers, each.pixel_kinds, pixel, pixel_sum);
        vertex += "float4 main(uint id : SV_VertexID, out nointerpolation float sum : SUM) : SV_Position { sum = " +
                  vertex_terms + "; return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1); }";
        pixel +=
            "float2 main(nointerpolation float sum : SUM) : SV_Target { return float2(sum, " + pixel_terms + "); }";
        gpu().set_shaders(shader(Stage::vertex, vertex), shader(Stage::pixel, pixel));
        gpu().set_scissor({static_cast<int32_t>(expected.size() / 2), 0, 1, 1});
        gpu().draw(3);
        expected.insert(expected.end(), {vertex_sum, pixel_sum});
    }
    EXPECT_EQ(read<float>(out), expected);
    EXPECT_EQ(checked_links_, device().info().fast_linking ? cases.size() : 0);
}

}  // namespace
}  // namespace planish::test

// What AMD's, Intel's and Apple's GPUs allow less of, and what a driver may do when it fails.
#include "backend/altered_vulkan.h"
#include "planish/program.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using VulkanLimits = AlteredVulkan;

TEST_F(VulkanLimits, AShaderPastOneIsRefused) {
    const ShaderCode code = compile(R"(
        cbuffer A { float4 a[2]; }; cbuffer B { float4 b; }; Texture2D t; SamplerState s, r;
        float4 main() : SV_Target3 { return a[1] + b + t.Sample(s, 0) + t.Sample(r, 0); })",
                                    Stage::pixel);
    using L = VkPhysicalDeviceLimits;
    const std::tuple<uint32_t L::*, uint32_t, const char*> rows[] = {
        {&L::maxPerStageDescriptorUniformBuffers, 2, "2 constant buffers"},
        {&L::maxUniformBufferRange, 32, "32 bytes in a constant buffer"},
        {&L::maxPerStageDescriptorSamplers, 2, "2 samplers"},
        {&L::maxPerStageResources, 3, "3 buffers and textures"},
        {&L::maxColorAttachments, 4, "4 outputs"},
    };
    for (const auto& [limit, needed, text] : rows) {
        driver().properties.limits.*limit = needed - 1;
        EXPECT_THAT(device().create_shader(code).error().message, HasSubstr(text));
        driver().properties.limits.*limit = needed;
    }
    EXPECT_TRUE(device().create_shader(code));
}

TEST_F(VulkanLimits, SubgroupOperationsNeedTheirStage) {
    ShaderCode code = compile(cover_hlsl, Stage::vertex);
    code.spirv.insert(code.spirv.begin() + 5, {2U << 16 | 17, 61});  // OpCapability GroupNonUniform
    driver().limits.v11.subgroupSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT;
    EXPECT_THAT(device().create_shader(code).error().message, HasSubstr("BASIC_BIT in this stage"));
}

TEST_F(VulkanLimits, SamplersAreCountedUntilTheyAreDestroyed) {
    driver().properties.limits.maxSamplerAllocationCount = 2;
    driver().limits.border.maxCustomBorderColorSamplers = 1;
    driver().features.v12.samplerMirrorClampToEdge = VK_FALSE;
    const auto bordered = [&](float red) { return device().create_sampler({.u = Address::border, .border = {red}}); };
    EXPECT_THAT(device().create_sampler({.w = Address::mirror_once}).error().message, HasSubstr("mirror_once"));
    const Sampler first = bordered(0.25).value();
    EXPECT_THAT(bordered(0.5).error().message, HasSubstr("2 samplers with a border colour"));
    sampler({});
    EXPECT_THAT(device().create_sampler({.u = Address::wrap}).error().message, HasSubstr("3 distinct samplers"));
    device().destroy(first);
    gpu().finish();
    EXPECT_TRUE(bordered(0.5));
}

TEST_F(VulkanLimits, ABufferOrATargetPastOneIsRefused) {
    const Texture layers = texture({.layers = 3, .target = true});
    driver().properties.limits.maxFramebufferLayers = 2;
    gpu().clear(layers, {});
    EXPECT_THAT(take_errors(), reports("3 layers in the view of a target"));
    gpu().clear(TextureView(layers).layer(2), {});

    driver().limits.v13.maxBufferSize = 64 << 20;
    EXPECT_THAT(device().create_buffer({.size = 65 << 20}).error().message, HasSubstr("bytes in a buffer"));
}

TEST_F(VulkanLimits, APipelinePastOneDropsItsOwnDrawsAlone) {
    driver().limits.divisor.maxVertexAttribDivisor = 0;
    const Texture out = target(1, 1, Format::r32_float);
    gpu().set_target(out);
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    gpu().set_shaders(shader(Stage::vertex, R"(
        float4 main(uint id : SV_VertexID, inout float value : VALUE) : SV_Position {
            return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);
        })"),
                      shader(Stage::pixel, "float k = 2; float4 main(float v : VALUE) : SV_Target { return k * v; }"));
    const Buffer values = buffer({.data = Float4{1, 10}});
    // The last draw needs the vertex buffer that was set under the pipeline that fails.
    for (const auto& [step, offset] : {std::pair(1U, 0U), {2, 4}, {1, 4}}) {
        gpu().set_input_layout(layout({{.semantic = "VALUE", .format = Format::r32_float, .instance_step = step}}));
        gpu().set_vertex_buffer(0, values, 4, offset);
        gpu().draw(3);
    }
    EXPECT_THAT(read<float>(out), ElementsAre(22));
    EXPECT_THAT(take_errors(), reports("2 instances in an attribute's step"));
}

TEST_F(VulkanLimits, DepthBiasIsInStepsOf24BitsWhereThoseAreHeldAsFloats) {
    driver().widens_depth = true;
    const Texture floats = texture({.format = Format::d32_float}),
                  depth = texture({.format = Format::d24_unorm_s8_uint});
    gpu().set_depth_stencil({.depth = Compare::always, .depth_write = true});
    gpu().set_raster({.depth_bias = 1024});
    gpu().set_shaders(cover(), {});
    gpu().set_uniform(cover(), "z", 0.125F);
    for (const Texture each : {floats, depth}) {
        gpu().set_target({}, each);
        gpu().draw(3);
    }
    EXPECT_NEAR(read<uint32_t>(depth)[0] & 0xFFFFFF, 0x200000 + 1024, 2);
    EXPECT_EQ(read<float>(floats)[0], 0.125F + 1024 * 0x1p-26F);
}

TEST_F(VulkanLimits, TimeGoesOnWhenTheClockWraps) {
    driver().limits.timestamp_bits = 36;
    driver().properties.limits.timestampPeriod = 2;
    driver().vkGetQueryPoolResults = [](VkDevice, VkQueryPool, uint32_t, uint32_t, size_t, void* values, VkDeviceSize,
                                        VkQueryResultFlags) {
        const uint64_t ticks[] = {(1ULL << 36) - 10, 5, 4};
        std::memcpy(values, ticks, sizeof ticks);
        return VK_SUCCESS;
    };
    std::array<Query, 3> times;
    for (Query& each : times) gpu().end_query(each = device().create_query(QueryType::timestamp).value());
    const auto at = [&](size_t index) { return gpu().query_result(times[index], true).value(); };
    EXPECT_EQ(at(1) - at(0), 30);
    EXPECT_EQ(at(2) - at(0), 28);
}

TEST_F(VulkanLimits, AHeapWithNoRoomForABlockStillTakesASmallTexture) {
    driver().vkAllocateMemory = [](VkDevice device, const VkMemoryAllocateInfo* request,
                                   const VkAllocationCallbacks* callbacks, VkDeviceMemory* memory) {
        return request->allocationSize > 8 << 20 ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                                 : real_.vkAllocateMemory(device, request, callbacks, memory);
    };
    EXPECT_THAT(read<uint32_t>(texture({.data = 7})), ElementsAre(7));
}

TEST_F(VulkanLimits, MemoryThatNeedsAFeatureIsNotUsed) {
    alter_ = [](Gpu& gpu) {
        gpu.vkGetPhysicalDeviceMemoryProperties = [](VkPhysicalDevice adapter, VkPhysicalDeviceMemoryProperties* all) {
            real_.vkGetPhysicalDeviceMemoryProperties(adapter, all);
            for (VkMemoryType& type : all->memoryTypes)
                type.propertyFlags |= VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
        };
    };
    EXPECT_EQ(device().create_texture({}).error().code, ErrorCode::out_of_memory);
}

class VulkanFiltering : public AlteredVulkan {
protected:
    VulkanFiltering() {
        alter_ = [](Gpu& gpu) {
            gpu.vkGetPhysicalDeviceFormatProperties = [](VkPhysicalDevice adapter, VkFormat format,
                                                         VkFormatProperties* has) {
                real_.vkGetPhysicalDeviceFormatProperties(adapter, format, has);
                if (format == VK_FORMAT_R32_SFLOAT)
                    has->optimalTilingFeatures &= ~VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
            };
        };
    }
    void SetUp() override {
        gpu().set_target(sum_ = target(1, 1, Format::r32_float));
        gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
        unfilterable_ = texture({.format = Format::r32_float, .data = 10.0F});
        point_ = sampler({Filter::point, Filter::point, Filter::point});
    }

    Texture sum_, unfilterable_;
    Sampler point_;
};

TEST_F(VulkanFiltering, TakesTheNearestTexelWhicheverOfShaderTextureAndSamplerChangesLast) {
    gpu().set_texture(Stage::pixel, 0, unfilterable_);
    use_pixel_shader("Texture2D image; float4 main() : SV_Target { return image.Load(0); }");
    gpu().draw(3);
    use_pixel_shader(sample_hlsl);
    gpu().draw(3);
    expect_warning(ErrorCode::unsupported_feature, "'image' (t0) of shader 'main' is filtered by s0");

    gpu().set_sampler(Stage::pixel, 0, point_);
    gpu().draw(3);
    gpu().set_sampler(Stage::pixel, 0, sampler({Filter::point, Filter::point, Filter::linear}));
    gpu().draw(3);

    gpu().set_texture(Stage::pixel, 0, texture({.data = Rgba{255}}));
    gpu().draw(3);
    gpu().set_texture(Stage::pixel, 0, unfilterable_);
    gpu().draw(3);
    EXPECT_THAT(read<float>(sum_), ElementsAre(51));
}

TEST_F(VulkanFiltering, OnlyTheSamplerThatATextureIsReadThroughCounts) {
    const char* vertex = R"(#version 330
        void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); })";
    const char* pixel = R"(#version 330
        uniform sampler2D rough, fine;
        out vec4 color;
        vec4 tap(sampler2D image) { return texture(image, vec2(0.5)); }
        void main() { color = tap(rough) + tap(fine); })";
    const GlslProgram code = GlslProgram::link({{vertex, Stage::vertex}, {pixel, Stage::pixel}}).value();
    Program program = Program::create(device(), code).value();
    program.use();
    program.set_texture("fine", texture({.data = Rgba{255}}), sampler({}));
    program.set_texture("rough", unfilterable_, point_);
    gpu().draw(3);
    EXPECT_THAT(read<float>(sum_), ElementsAre(11));
    EXPECT_THAT(take_warnings(), testing::IsEmpty());
    program.set_texture("rough", unfilterable_, sampler({}));
    gpu().draw(3);
    expect_warning(ErrorCode::unsupported_feature, "'rough'");
}

// The validation layer would report the attempt to destroy it.
TEST_F(VulkanLimits, TheHandleThatAFailedCallLeavesIsNotUsed) {
    const auto fail = []<typename Info, typename Handle>(VkDevice, const Info*, const VkAllocationCallbacks*,
                                                         Handle* handle) {
        std::memset(static_cast<void*>(handle), 0x5A, sizeof(uint64_t));
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    };
    gpu().set_target(target(1, 1));
    gpu().finish();
    driver().vkCreateDescriptorSetLayout = fail;
    // A shader is compiled on a worker, so its failure comes with the draw.
    use_pixel_shader(tint_hlsl);
    gpu().draw(3);
    gpu().finish();
    EXPECT_THAT(take_errors(), ElementsAre(testing::Field(&Error::code, ErrorCode::out_of_memory)));

    driver().vkCreateBuffer = fail;
    driver().vkCreateImage = fail;
    driver().vkCreateSampler = fail;
    EXPECT_EQ(device().create_buffer({.size = 4}).error().code, ErrorCode::out_of_memory);
    EXPECT_EQ(device().create_texture({}).error().code, ErrorCode::out_of_memory);
    EXPECT_EQ(device().create_sampler({}).error().code, ErrorCode::out_of_memory);
}

}  // namespace
}  // namespace planish::test

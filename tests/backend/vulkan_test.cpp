#include <fmt/core.h>

#include <random>

#include "backend/altered_vulkan.h"
#include "backend/vulkan/allocator.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

TEST(Backends, AMissingDeviceOrBackEndIsNamed) {
    const Error unmatched = Device::create({.adapter = "no such GPU"}).error();
    EXPECT_EQ(unmatched.code, ErrorCode::no_device);
    EXPECT_THAT(unmatched.message, HasSubstr("does not match 'no such GPU'"));
}

class Vulkan : public DeviceTest {
protected:
    Vulkan() { desc_.backend = Backend::vulkan; }
};

TEST_F(Vulkan, RefusesCodeThatItCannotRun) {
    ShaderCode code = compile(tint_hlsl, Stage::pixel);
    code.spirv.insert(code.spirv.begin() + 5, {2U << 16 | 17, 5347});  // OpCapability PhysicalStorageBufferAddresses
    EXPECT_THAT(device().create_shader(code).error().message, HasSubstr("needs bufferDeviceAddress"));
    code.spirv[6] = 5284;  // FragmentBarycentricKHR
    EXPECT_THAT(device().create_shader(code).error().message, HasSubstr("needs SPIR-V capability 5284"));
    code.spirv.push_back(9U << 16);
    EXPECT_EQ(device().create_shader(code).error().code, ErrorCode::invalid_shader);
}

// Every other test relies on this: that a hazard would have reached the callback.
TEST_F(Vulkan, SynchronizationValidationIsListening) {
    const Texture first = texture({.data = 1});
    const Texture alias = device().wrap_texture(device().native(first), {}).value();
    gpu().update(alias, {2});
    gpu().finish();
    const std::vector<Error> errors = take_errors();
    ASSERT_FALSE(errors.empty());
    EXPECT_EQ(errors[0].code, ErrorCode::driver_validation);
    EXPECT_THAT(errors[0].message, HasSubstr("SYNC-HAZARD"));
}

TEST_F(Vulkan, MoreDescriptorSetsThanTheCacheHoldsStayRight) {
    constexpr uint32_t count = 20000, step = 256;
    std::vector<uint32_t> values(count * step / 4);
    for (uint32_t i = 0; i < count; ++i) values[i * step / 4] = i;
    const Buffer source = buffer({.memory = Memory::dynamic, .data = values});
    const Texture out = target(1, 1, Format::r32_float);
    gpu().set_target(out);
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    use_pixel_shader("ByteAddressBuffer word; float4 main() : SV_Target { return word.Load(0) % 7; }");
    float sum = 0;
    for (uint32_t i = 0; i < count; ++i) {
        gpu().set_buffer(Stage::pixel, 0, {source, i * step, 4});
        gpu().draw(i % 100 ? 1 : 3);
        if (i % 100 == 0) sum += static_cast<float>(i % 7);
        if (i % 1000 == 0) gpu().end_frame();
    }
    EXPECT_EQ(read<float>(out)[0], sum);
}

TEST_F(Vulkan, ConstantBuffersBeyondTheDynamicOffsetsAreRenamedToo) {
    std::string hlsl, sum = "0";
    std::vector<Buffer> constants;
    for (uint32_t slot = 0; slot < 6; ++slot) {
        const std::string name = "c" + std::to_string(slot);
        hlsl += fmt::format("cbuffer B{0} {{ float {0}; }};", name);
        sum += " + " + name;
        constants.push_back(buffer({.size = 4, .memory = Memory::dynamic}));
        gpu().set_constant_buffer(Stage::pixel, slot, constants.back());
    }
    const Texture out = target(1, 1, Format::r32_float);
    gpu().set_target(out);
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    use_pixel_shader(hlsl + "float4 main() : SV_Target { return " + sum + "; }");
    for (const float value : {1.F, 10.F, 100.F}) {
        for (const Buffer each : constants) gpu().map(each, Map::discard).write(value);
        gpu().draw(3);
    }
    EXPECT_EQ(read<float>(out)[0], 666);
}

/// Without pipeline libraries or null descriptors, as under MoltenVK. The validation layer checks that neither is used.
class LeastVulkan : public AlteredVulkan {
protected:
    LeastVulkan() { profile_ = backend::vulkan::Profile::least; }
};

TEST_F(LeastVulkan, DrawsWithWholePipelinesAndUnboundSlotsReadZero) {
    const Texture out = target(1, 1, Format::rgba32_float);
    gpu().set_target(out);
    gpu().set_input_layout(layout({{"COLOR"}}));
    gpu().set_shaders(shader(Stage::vertex, R"(
        float4 main(uint id : SV_VertexID, inout float4 color : COLOR) : SV_Position {
            return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);
        })"),
                      shader(Stage::pixel, R"(
        Texture2D bound : register(t0);
        Texture1DArray<uint4> a; TextureCubeArray b; Texture2DMS<float4> c; Texture3D<int4> d; Buffer<float4> e;
        StructuredBuffer<float4> f; SamplerState taps; RWTexture2D<float> g; AppendStructuredBuffer<uint> h;
        float4 main(float4 color : COLOR) : SV_Target {
            g[uint2(0, 0)] = 1;
            h.Append(1);
            return bound.Load(0) + color + a.Load(0) + b.Sample(taps, 1) + c.Load(0, 1) + d.Load(0) + e[0] + f[0];
        })"));
    gpu().set_texture(Stage::pixel, 0, texture({.format = Format::rgba32_float, .data = Float4{1, 2, 3, 4}}));
    gpu().draw(3);
    gpu().draw(3);
    EXPECT_THAT(read<float>(out), testing::ElementsAre(1, 2, 3, 4));
    EXPECT_FALSE(device().info().fast_linking);
    EXPECT_EQ(gpu().statistics().compiled_pipelines, 1);
}

TEST_F(LeastVulkan, InterpretsThoughItHasNoComparisonSamplers) {
    desc_.force = Force::interpreter;
    const Texture out = target();
    gpu().set_target(out);
    draw_tint({1, 0, 1, 0});
    EXPECT_THAT(read<Rgba>(out), testing::ElementsAre(Rgba{255, 0, 255, 0}));
    EXPECT_EQ(gpu().statistics().interpreted_draws, 1);
}

TEST_F(LeastVulkan, NamesWhatThePortabilitySubsetLacks) {
    EXPECT_THAT(device().create_sampler({.lod_bias = 1}).error().message, HasSubstr("has no level-of-detail bias"));
    EXPECT_THAT(device().create_sampler({.u = Address::border, .border = {0.5}}).error().message,
                HasSubstr("border colours"));
    EXPECT_THAT(device().create_texture({.type = TextureType::texture_3d, .target = true}).error().message,
                HasSubstr("has no 3D targets"));

    gpu().set_target(target());
    use_pixel_shader(sample_hlsl);
    gpu().set_texture(Stage::pixel, 0, TextureView(texture({})).swizzled({.alpha = Channel::one}));
    gpu().draw(3);
    EXPECT_THAT(take_errors(), reports("has no swizzled views"));
}

TEST_F(LeastVulkan, D24S8KeepsEveryBitOfItsDepthThoughItIsStoredAsFloats) {
    constexpr uint32_t width = 1500, height = 800;  // More than one band.
    std::vector<uint32_t> depths(width * height);
    std::mt19937 random(2);
    for (uint32_t& depth : depths) depth = random() >> 8;
    for (uint32_t bit = 0; bit < 24; ++bit) depths[2 * bit] = 1U << bit, depths[2 * bit + 1] = (2U << bit) - 1;
    const Texture depth =
        texture({.format = Format::d24_unorm_s8_uint, .width = width, .height = height, .data = depths});
    EXPECT_TRUE(read<uint32_t>(depth) == depths);

    // A box of a readback texture has rows that do not follow each other.
    const Texture corner =
        texture({.format = Format::d24_unorm_s8_uint, .width = 3, .height = 2, .memory = Memory::readback});
    gpu().copy_region(corner, {1, 0, 0}, depth, {5, 7, 0, 2, 2, 1});
    const uint32_t* from = &depths[7 * width + 5];
    EXPECT_THAT(read<uint32_t>(corner), testing::ElementsAre(0, from[0], from[1], 0, from[width], from[width + 1]));
}

TEST_F(LeastVulkan, D24S8IsTestedAgainstAndWritten) {
    const Texture out = target(2, 1);
    const Texture depth =
        texture({.format = Format::d24_unorm_s8_uint, .width = 2, .data = std::array<uint32_t, 2>{0x3FFFF0, 0x400010}});
    gpu().set_target(out, depth);
    gpu().set_depth_stencil({.depth = Compare::less, .depth_write = true});
    gpu().set_uniform(cover(), "z", 0.25F);
    draw_tint({1, 1, 1, 1});
    EXPECT_THAT(read<uint32_t>(out), testing::ElementsAre(0, 0xFFFFFFFF));
    EXPECT_THAT(read<uint32_t>(depth), testing::ElementsAre(0x3FFFF0, 0x400000));
}

TEST(VulkanAllocator, RangesAreAlignedApartAndJoinedWhenFreed) {
    backend::vulkan::Gpu gpu;
    gpu.open({}).value();
    backend::vulkan::Allocator allocator(gpu);
    std::vector<backend::vulkan::Allocator::Allocation> live;
    const auto allocate = [&](VkDeviceSize size, VkDeviceSize alignment) {
        return allocator.allocate({size, alignment, ~0U}, backend::Storage::device, true).value();
    };
    std::mt19937 random(1);
    for (int step = 0; step < 2000; ++step) {
        if (live.size() > 50) {
            std::swap(live[random() % live.size()], live.back());
            allocator.free(live.back());
            live.pop_back();
        }
        const VkDeviceSize size = 1 + random() % 100000, alignment = 1U << random() % 16;
        const auto added = allocate(size, alignment);
        ASSERT_EQ(added.offset % alignment, 0);
        ASSERT_GE(added.size, size);
        for (const auto& other : live) {
            ASSERT_FALSE(other.memory == added.memory && other.offset < added.offset + added.size &&
                         added.offset < other.offset + other.size);
        }
        live.push_back(added);
    }
    for (const auto& each : live) allocator.free(each);
    const auto large = allocate(8 << 20, 1);
    EXPECT_EQ(large.memory, live[0].memory);
    EXPECT_EQ(large.offset, 0);
    EXPECT_EQ(allocator.allocate({1ULL << 60, 1, ~0U}, backend::Storage::device, true).error().code,
              ErrorCode::out_of_memory);
}

}  // namespace
}  // namespace planish::test

/// The bytes that whole frames move between tiles and memory, against the least that they need.
#include "metal_simulator/simulator.h"
#include "support/device.h"

namespace planish::test {
namespace {

class Traffic : public DeviceTest, public testing::WithParamInterface<Backend> {
protected:
    static constexpr uint32_t width = 64, height = 36, pixels = width * height;

    Traffic() {
        desc_.backend = GetParam();
        desc_.interpreter = Interpreter::never;  // Timing an interpreted draw breaks its pass.
    }

    Texture screen(TextureDesc desc) {
        desc.width = width;
        desc.height = height;
        desc.target = true;
        return texture(desc);
    }

    /// What the second of two frames loads and stores.
    template <typename Frame>
    uint64_t bytes_of(const Frame& frame) {
        const simulator::Counts& counts = simulator::counts();
        uint64_t before = 0;
        for (int i = 0; i < 2; ++i) {
            before = counts.loaded_bytes + counts.stored_bytes;
            frame();
            gpu().end_frame();
            gpu().finish();
        }
        return counts.loaded_bytes + counts.stored_bytes - before;
    }

    void draw_with(Shader pixel, std::initializer_list<Texture> inputs) {
        gpu().set_shaders(cover(), pixel);
        uint32_t slot = 0;
        for (const Texture input : inputs) gpu().set_texture(Stage::pixel, slot++, input);
        gpu().draw(3);
    }
};

// The calls of examples/scene.cpp.
TEST_P(Traffic, AMultisampledSceneStoresOnlyItsResolveAndItsPicture) {
    const Texture samples = screen({.format = Format::rgba16_float, .samples = 4, .transient = true});
    const Texture depth = screen({.format = Format::d32_float, .samples = 4, .transient = true});
    const Texture light = screen({.format = Format::rgba16_float, .mips = all_mips});
    const Texture picture = screen({.format = Format::rgba8_srgb});
    const Shader glow = shader(Stage::pixel, sample_hlsl);
    const uint64_t bytes = bytes_of([&] {
        gpu().clear(samples);
        gpu().clear_depth_stencil(depth, 1.0F);
        gpu().set_target(samples, depth);
        gpu().set_depth_stencil({.depth = Compare::less});
        draw_tint({1, 0, 1, 1});
        gpu().resolve(light, samples);
        gpu().generate_mips(light);
        gpu().discard(picture);
        gpu().set_target(picture);
        gpu().set_depth_stencil({});
        draw_with(glow, {light});
    });
    EXPECT_EQ(bytes, (8 + 4) * pixels);
    EXPECT_THAT(read<Rgba>(picture), testing::Each(Rgba{255, 0, 255, 255}));
}

TEST_P(Traffic, ADeferredFrameStoresWhatItSamplesAndLoadsOnlyDepth) {
    constexpr uint32_t shadow_size = 32;
    const Texture shadow = target(shadow_size, shadow_size, Format::d32_float);
    const Texture albedo = screen({}), normal = screen({.format = Format::rgba16_float});
    const Texture depth = screen({.format = Format::d32_float});
    const Texture light = screen({.format = Format::rgba16_float}), picture = screen({});
    const Shader surfaces = shader(Stage::pixel, R"(
        void main(out float4 albedo : SV_Target0, out float4 normal : SV_Target1) { albedo = 1; normal = 0.5; })");
    const Shader lamp = shader(Stage::pixel, R"(
        Texture2D albedo : register(t0), normal : register(t1), depth : register(t2), shadow : register(t3);
        float4 main(float4 at : SV_Position) : SV_Target {
            int3 texel = int3(at.xy, 0);
            return float4(albedo.Load(texel).r, normal.Load(texel).r * 2, depth.Load(texel).r + shadow.Load(0).r, 1);
        })");
    const Shader tone_map = shader(Stage::pixel, sample_hlsl);
    gpu().set_uniform(cover(), "z", 0.2F);
    const uint64_t bytes = bytes_of([&] {
        gpu().set_depth_stencil({.depth = Compare::less_equal});
        gpu().clear_depth_stencil(shadow, 1.0F);
        gpu().set_target({}, shadow);
        draw_with({}, {});

        for (const Texture each : {albedo, normal, light}) gpu().clear(each);
        gpu().clear_depth_stencil(depth, 1.0F);
        gpu().set_targets({.colors = {albedo, normal}, .depth = depth});
        draw_with(surfaces, {});

        gpu().set_targets({.colors = {light}, .depth = depth, .read_only_depth = true});
        draw_with(lamp, {albedo, normal, depth, shadow});
        gpu().discard(depth);

        gpu().discard(picture);
        gpu().set_target(picture);
        draw_with(tone_map, {light});
    });
    // Stored: the shadows, albedo, normals, depth, light and the picture. Loaded: depth, for the lamp's test.
    EXPECT_EQ(bytes, 4 * shadow_size * shadow_size + (4 + 8 + 4 + 8 + 4) * pixels + 4 * pixels);
    EXPECT_THAT(read<Rgba>(picture), testing::Each(Rgba{255, 255, 102, 255}));
}

TEST_P(Traffic, WhatIsClearedOrOverwrittenNextIsNotStored) {
    const Texture canvas = screen({}), depth = screen({.format = Format::d32_float}), source = screen({});
    const uint64_t bytes = bytes_of([&] {
        gpu().clear(canvas);
        gpu().set_target(canvas, depth);
        for (int view = 0; view < 2; ++view) {
            gpu().clear_depth_stencil(depth, 1.0F);
            draw_tint({});
        }
        gpu().copy(canvas, source);
    });
    // The canvas goes from the first view to the second, and the second's depth is kept.
    EXPECT_EQ(bytes, (4 + 4 + 4) * pixels);
}

TEST_P(Traffic, VerticesWaitForFragmentsOnlyIfTheyReadWhatThoseWrote) {
    const Texture first = screen({}), second = screen({});
    const Shader show = shader(Stage::pixel, sample_hlsl);
    const Shader displaced = shader(Stage::vertex, R"(
        Texture2D heights; float4 main() : SV_Position { return heights.Load(0); })");
    const auto waits_of = [&](bool vertices_read) {
        gpu().finish();
        const uint64_t before = simulator::counts().vertex_waits;
        gpu().set_target(first);
        draw_tint({});
        gpu().set_target(second);
        draw_with(show, {first});
        gpu().set_texture(Stage::vertex, 0, first);
        gpu().set_shaders(displaced, {});
        if (vertices_read) gpu().draw(3);
        gpu().finish();
        return simulator::counts().vertex_waits - before;
    };
    // Each submission ends with a full barrier.
    EXPECT_EQ(waits_of(false), GetParam() == Backend::metal4 ? 1 : 0);
    EXPECT_EQ(waits_of(true), GetParam() == Backend::metal4 ? 2 : 0);
}

INSTANTIATE_TEST_SUITE_P(Metal, Traffic, testing::Values(Backend::metal3, Backend::metal4));

}  // namespace
}  // namespace planish::test

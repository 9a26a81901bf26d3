#include <numeric>

#include "support/device.h"

namespace planish::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Resources : public DeviceTest {
protected:
    /// Draws one pixel of an expression, in which `image` has the given type and is sampled by `taps`.
    Float4 evaluate(const TextureView& view, std::string_view type, std::string_view expression,
                    const SamplerDesc& taps = {}) {
        const Texture out = target(1, 1, Format::rgba32_float);
        gpu().set_target(out);
        gpu().set_texture(Stage::pixel, 0, view);
        gpu().set_sampler(Stage::pixel, 0, sampler(taps));
        use_pixel_shader(std::string(type) + " image; SamplerState taps; float4 main() : SV_Target { return " +
                         std::string(expression) + "; }");
        gpu().draw(3);
        return read<Float4>(out)[0];
    }

    /// A texture of floats that count up from zero.
    Texture counting(TextureDesc desc, size_t texels) {
        std::vector<float> values(texels);
        std::iota(values.begin(), values.end(), 0);
        desc.format = Format::r32_float;
        desc.data = values;
        return texture(desc);
    }
};

TEST_F(Resources, StartAsZeroBeyondTheirData) {
    for (const Memory memory : {Memory::gpu, Memory::dynamic, Memory::readback}) {
        const uint8_t bytes[] = {1, 2, 3};
        EXPECT_THAT(read<uint8_t>(buffer({.size = 5, .memory = memory, .data = bytes})), ElementsAre(1, 2, 3, 0, 0));
        const Texture mipped =
            texture({.format = Format::r8_uint, .width = 3, .mips = all_mips, .memory = memory, .data = bytes});
        EXPECT_THAT(read<uint8_t>(mipped), ElementsAre(1, 2, 3));
        EXPECT_THAT(read<uint8_t>(Subresource(mipped, 1)), ElementsAre(0));
    }
    EXPECT_THAT(read<uint8_t>(texture({.format = Format::bc3_unorm, .width = 8, .height = 4})), Each(0));
    EXPECT_THAT(read<float>(target(2, 2, Format::d32_float)), Each(0));
}

TEST_F(Resources, ShadersSeeEveryShapeAndView) {
    const Texture line = counting({.type = TextureType::texture_1d, .width = 2, .layers = 2}, 4);
    EXPECT_EQ(evaluate(line, "Texture1DArray", "image.Load(int3(1, 1, 0))")[0], 3);
    const Texture volume = counting({.type = TextureType::texture_3d, .width = 2, .height = 2, .depth = 2}, 8);
    EXPECT_EQ(evaluate(volume, "Texture3D", "image.Load(int4(1, 0, 1, 0))")[0], 5);
    const Texture cubes = counting({.type = TextureType::cube, .layers = 12}, 12);
    EXPECT_EQ(evaluate(TextureView(cubes).layer(6, 6), "TextureCube", "image.Sample(taps, float3(0, -1, 0))")[0], 9);
    EXPECT_EQ(evaluate(cubes, "TextureCubeArray", "image.Sample(taps, float4(0, 0, 1, 1))")[0], 10);
    const Texture array = counting({.width = 2, .height = 2, .layers = 2, .mips = 2}, 10);
    EXPECT_EQ(evaluate(TextureView(array).layer(1).mip(1), "Texture2D", "image.Load(0)")[0], 9);
    EXPECT_EQ(evaluate({}, "Texture2D", "image.Sample(taps, 0.5)"), Float4{});
}

TEST_F(Resources, SrgbAndTypelessViews) {
    const Texture grey = texture({.target = true, .data = Rgba{188, 188, 188, 255}});
    EXPECT_NEAR(evaluate(TextureView(grey).as(Format::rgba8_srgb), "Texture2D", "image.Load(0)")[0], 0.5029, 0.002);
    gpu().set_target(TextureView(grey).as(Format::rgba8_srgb));
    draw_tint({0.2159, 0, 0, 1});
    EXPECT_NEAR(read<Rgba>(grey)[0][0], 128, 1);

    const Texture word = texture({.format = Format::r32_uint, .typeless = true, .data = 0x40400000U});
    EXPECT_EQ(evaluate(TextureView(word).as(Format::r32_float), "Texture2D", "image.Load(0)")[0], 3);
}

TEST_F(Resources, SwizzledViews) {
    const TextureView texel = texture({.format = Format::rgba32_float, .target = true, .data = Float4{2, 3, 4, 5}});
    const TextureView swizzled = texel.swizzled({Channel::alpha, Channel::zero, Channel::red, Channel::one});
    EXPECT_EQ(evaluate(swizzled, "Texture2D", "image.Load(0)"), (Float4{5, 0, 2, 1}));
    EXPECT_EQ(evaluate(texel, "Texture2D", "image.Load(0)"), (Float4{2, 3, 4, 5}));
    gpu().clear(swizzled);
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::wrong_usage)));
}

TEST_F(Resources, CompressedBlocksAreUploadedAndDecoded) {
    const uint16_t all_red[] = {0xF800, 0, 0, 0}, all_blue[] = {0x001F, 0, 0, 0};
    const Texture blocks = texture({.format = Format::bc1_unorm, .width = 6, .height = 4, .mips = 2});
    gpu().update(blocks, {all_red}, {.x = 4});
    gpu().update({blocks, 1}, {all_blue}, {.width = 4, .height = 4});
    EXPECT_EQ(evaluate(blocks, "Texture2D", "image.Load(int3(5, 3, 0)) + 2 * image.Load(int3(0, 0, 1))"),
              (Float4{1, 0, 2, 3}));
}

TEST_F(Resources, SamplersFilterAndAddress) {
    const Texture pair = counting({.width = 2}, 2);
    constexpr std::string_view probes = "float4(image.Sample(taps, 0.5).r, image.Sample(taps, float2(1.25, 0.5)).rgb)";
    EXPECT_EQ(evaluate(pair, "Texture2D", probes, {.anisotropy = 1}), (Float4{0.5, 1, 0, 0}));
    EXPECT_EQ(evaluate(pair, "Texture2D", probes, {.min = Filter::point, .mag = Filter::point, .u = Address::wrap}),
              (Float4{1, 0, 0, 0}));
    const Texture white = texture({.format = Format::rgba32_float, .width = 2, .data = std::vector(8, 1.F)});
    EXPECT_EQ(evaluate(white, "Texture2D", probes, {.u = Address::border, .border = {0.25, 0.5, 0.75, 1}}),
              (Float4{1, 0.25, 0.5, 0.75}));
    EXPECT_NEAR(evaluate(white, "Texture2D", probes, {.anisotropy = 16})[0], 1, 1e-3);
}

TEST_F(Resources, MipsAverageTheirParents) {
    const Texture chain = counting({.width = 4, .height = 4, .mips = all_mips}, 16);
    gpu().generate_mips(chain);
    EXPECT_THAT(read<float>(Subresource(chain, 1)), ElementsAre(2.5, 4.5, 10.5, 12.5));
    EXPECT_THAT(read<float>(Subresource(chain, 2)), ElementsAre(7.5));
}

TEST_F(Resources, OneMipIsDrawnFromAnother) {
    const Texture chain = counting({.width = 2, .height = 2, .mips = 2, .target = true}, 4);
    use_pixel_shader(sample_hlsl);
    gpu().set_texture(Stage::pixel, 0, TextureView(chain).mip(0));
    gpu().set_target(TextureView(chain).mip(1));
    gpu().draw(3);
    EXPECT_THAT(read<float>(Subresource(chain, 1)), ElementsAre(1.5));
}

TEST_F(Resources, SlicesOfAVolumeAreTargetsAndTakePitchedData) {
    const Texture volume =
        texture({.type = TextureType::texture_3d, .format = Format::r8_unorm, .width = 2, .depth = 4, .target = true});
    const uint8_t pitched[] = {1, 99, 99, 2};
    gpu().update(volume, {pitched, 1, 3}, {.x = 1, .depth = 2});
    gpu().clear(TextureView(volume).layer(2), {0.2});
    gpu().set_target(TextureView(volume).layer(3));
    draw_tint({1});
    EXPECT_THAT(read<uint8_t>(volume), ElementsAre(0, 1, 0, 2, 51, 51, 255, 255));
}

TEST_F(Resources, AResourceDestroyedWhileMappedLastsUntilItIsUnmapped) {
    const Texture dynamic = texture({.width = 64, .height = 64, .memory = Memory::dynamic});
    Mapping mapping = gpu().map(dynamic, Map::discard);
    device().destroy(dynamic);
    gpu().finish();
    gpu().finish();
    std::fill_n(mapping.data(), mapping.size(), std::byte{1});
    EXPECT_EQ(mapping.row_pitch(), 256);
    EXPECT_EQ(device().describe(dynamic), nullptr);
}

TEST_F(Resources, ANativeTextureIsWrapped) {
    const Texture ours = target();
    gpu().flush();
    const Texture wrapped = device().wrap_texture(device().native(ours), *device().describe(ours)).value();
    gpu().clear(wrapped, {0, 1, 0, 1});
    device().destroy(wrapped);
    gpu().finish();
    EXPECT_THAT(read<uint8_t>(ours), ElementsAre(0, 255, 0, 255));
    void* queue = nullptr;
    device().with_native([&](const NativeDevice& native) { queue = native.queue; });
    EXPECT_NE(queue, nullptr);
}

using EmptyRanges = DeviceTest;

TEST_F(EmptyRanges, MoveNoBytes) {
    const Buffer kept = buffer({.data = std::array{1, 2, 3, 4}}), nines = buffer({.data = std::array{9, 9, 9, 9}});
    gpu().copy(kept, {nines, 0, 0});
    gpu().copy(kept, {nines, 16});
    gpu().copy(kept, {nines, 4, 0}, 16);
    gpu().fill({kept, 4, 0}, 7);
    EXPECT_THAT(read<int>(kept), testing::ElementsAre(1, 2, 3, 4));
    gpu().copy(kept, {nines, 8, to_end}, 4);
    EXPECT_THAT(read<int>(kept), testing::ElementsAre(1, 9, 9, 4));
}

TEST_F(EmptyRanges, MoveNoTexels) {
    const std::array<uint32_t, 4> ones{1, 1, 1, 1}, nines{9, 9, 9, 9};
    TextureDesc desc{.format = Format::r32_uint, .width = 2, .height = 2, .target = true, .data = ones};
    const Texture kept = texture(desc);
    desc.data = nines;
    const Texture other = texture(desc);
    for (const Box& box : {Box{.width = 0}, Box{.height = 0}, Box{.depth = 0}, Box{.x = 2, .width = 0}}) {
        gpu().copy_region(kept, {}, other, box);
        gpu().update(kept, {nines}, box);
        gpu().update(kept, {}, box);
    }
    gpu().clear(TextureView(kept).layer(0, 0), {7});
    gpu().clear(TextureView(kept).mip(0, 0), {7});
    EXPECT_THAT(read<uint32_t>(kept), testing::Each(1));
    gpu().copy_region(kept, {}, other, {.x = 1, .width = to_end});
    EXPECT_THAT(read<uint32_t>(kept), testing::ElementsAre(9, 1, 9, 1));
}

TEST_F(EmptyRanges, BindNothing) {
    const Texture out = target(1, 1, Format::rg32_uint), image = texture({.format = Format::r32_uint, .data = 5});
    const Buffer words = buffer({.data = 6});
    gpu().set_target(out);
    use_pixel_shader(R"(Texture2D<uint> image : register(t0); ByteAddressBuffer words : register(t1);
        uint2 main() : SV_Target { return uint2(image.Load(0), words.Load(0)) + 1; })");
    for (const uint32_t count : {to_end, 0U}) {
        gpu().set_texture(Stage::pixel, 0, TextureView(image).mip(0, count));
        gpu().set_buffer(Stage::pixel, 1, {words, 0, count});
        gpu().draw(3);
        EXPECT_THAT(read<uint32_t>(out), testing::ElementsAre(count ? 6 : 1, count ? 7 : 1));
    }
}

}  // namespace
}  // namespace planish::test

// What drivers get wrong, done on every simulated GPU. Without its workaround each test breaks a rule on one of them.
#include "backend/metal/binding/binding.h"
#include "backend/metal/staged.h"
#include "support/device.h"

namespace planish::test {
namespace {

using simulator::Gpu;
using simulator::settings;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class MetalWorkarounds : public DeviceTest, public ::testing::WithParamInterface<Gpu> {
protected:
    MetalWorkarounds() { desc_.backend = GetParam() == Gpu::metal4 ? Backend::metal4 : Backend::metal3; }

    /// The message of the one error so far, or nothing if there is none.
    std::string refusal() {
        const std::vector<Error> errors = take_errors();
        EXPECT_LE(errors.size(), 1U);
        return errors.empty() ? "" : errors[0].message;
    }

    std::vector<uint32_t> stencil_of(const TextureView& depth_stencil, uint32_t width) {
        const Texture out = target(width, 1, Format::r32_uint);
        TextureView stencil = depth_stencil;
        stencil.stencil = true;
        gpu().reset_state();
        gpu().set_target(out);
        use_pixel_shader(
            "Texture2D<uint2> image; uint main(float4 at : SV_Position) : SV_Target { return image[at.xy].g; }");
        gpu().set_texture(Stage::pixel, 0, stencil);
        gpu().draw(3);
        return read<uint32_t>(out);
    }

    const Staged<Gpu> gpu_{settings().gpu, GetParam()};
};

std::string name_of_gpu(const ::testing::TestParamInfo<Gpu>& each) {
    constexpr const char* names[] = {"Metal4", "Metal3", "Amd", "Intel"};
    return names[static_cast<size_t>(each.param)];
}
INSTANTIATE_TEST_SUITE_P(, MetalWorkarounds, ::testing::Values(Gpu::metal4, Gpu::metal3, Gpu::mac2, Gpu::intel),
                         name_of_gpu);

TEST_P(MetalWorkarounds, DepthIsDrawnWithNoPixelShader) {
    const Texture depth = texture({.format = Format::d32_float_s8_uint});
    gpu().set_target({}, depth);
    gpu().set_depth_stencil({.depth = Compare::always, .depth_write = true});
    gpu().set_shaders(cover(), {});
    gpu().set_uniform(cover(), "z", 0.25F);
    gpu().draw(3);
    EXPECT_THAT(read<float>(depth), ElementsAre(0.25F));
}

TEST_P(MetalWorkarounds, NormalizedClearsTakeTheNearestValue) {
    const auto cleared = [&](Format format, const Color& color) {
        const Texture out = target(1, 1, format);
        gpu().clear(out, color);
        return out;
    };
    EXPECT_THAT(read<uint8_t>(cleared(Format::rgba8_unorm, {0.5, 0.999, 0.001, 0.3999})),
                ElementsAre(128, 255, 0, 102));
    EXPECT_THAT(read<int8_t>(cleared(Format::rgba8_snorm, {0.7, -0.3, -2, -0.001})), ElementsAre(89, -38, -127, 0));
    EXPECT_THAT(read<uint16_t>(cleared(Format::r16_unorm, {0.25})), ElementsAre(16384));
    EXPECT_THAT(read<uint32_t>(cleared(Format::rgb10a2_unorm, {0.25, 0, 1, 0.6})),
                ElementsAre(256U | 1023U << 20 | 2U << 30));
}

TEST_P(MetalWorkarounds, LargeIntegersAreClearedExactly) {
    for (const bool is_target : {false, true}) {
        const Texture words =
            texture({.format = Format::rg32_uint, .width = 2, .layers = 3, .target = is_target, .storage = true});
        gpu().clear(TextureView(words).layer(1, 2), {0xFFFFFFFE, 3});
        EXPECT_THAT(read<uint32_t>(Subresource(words, 0, 0)), Each(0));
        EXPECT_THAT(read<uint32_t>(Subresource(words, 0, 2)), ElementsAre(0xFFFFFFFE, 3, 0xFFFFFFFE, 3));
    }
    const Texture negative = target(1, 1, Format::r32_sint);
    gpu().clear(negative, {-0x1000001});
    EXPECT_THAT(read<int32_t>(negative), ElementsAre(-0x1000001));
}

TEST_P(MetalWorkarounds, SmallMipsOfNarrowFormatsAreClearedAndDrawnTo) {
    for (const TextureType type : {TextureType::texture_2d, TextureType::texture_3d}) {
        const bool volume = type == TextureType::texture_3d;
        const Texture image = texture({.type = type,
                                       .format = Format::r8_unorm,
                                       .width = 8,
                                       .height = 4,
                                       .depth = volume ? 8U : 1U,
                                       .layers = volume ? 1U : 2U,
                                       .mips = 3,
                                       .target = true});
        const TextureView second = TextureView(image).mip(2).layer(1);
        const Subresource texels(image, 2, volume ? 0 : 1);
        gpu().clear(second, {0.2});
        EXPECT_EQ(read<uint8_t>(texels).back(), 51);
        gpu().set_target(second);
        gpu().set_viewport({0, 0, 1, 1});
        draw_tint({0.4F, 0, 0, 0});
        EXPECT_EQ(read<uint8_t>(texels),
                  (volume ? std::vector<uint8_t>{0, 0, 102, 51} : std::vector<uint8_t>{102, 51}));
    }
}

TEST_P(MetalWorkarounds, DepthIsUploaded) {
    const uint16_t shorts[] = {1, 0x8001, 0xFFFE, 7};
    EXPECT_THAT(read<uint16_t>(texture({.format = Format::d16_unorm, .width = 2, .height = 2, .data = shorts})),
                ElementsAre(1, 0x8001, 0xFFFE, 7));
    const float floats[] = {0.125F, 0.3F};
    const Texture depth = texture({.format = Format::d32_float_s8_uint, .width = 2, .layers = 2});
    gpu().clear_depth_stencil(depth, 1, 9);
    gpu().update(Subresource(depth, 0, 1), {floats});
    EXPECT_THAT(read<float>(Subresource(depth, 0, 0)), Each(1));
    EXPECT_THAT(read<float>(Subresource(depth, 0, 1)), ElementsAre(0.125F, 0.3F));
    EXPECT_THAT(stencil_of(TextureView(depth).layer(1), 2), Each(9));
}

TEST_P(MetalWorkarounds, DepthIsCopiedToAnyLayer) {
    for (const Format format : {Format::d32_float, Format::d32_float_s8_uint}) {
        const bool has_stencil = format != Format::d32_float;
        const Texture from = texture({.format = format}), to = texture({.format = format, .layers = 2});
        gpu().clear_depth_stencil(from, 0.75F, has_stencil ? std::optional<uint8_t>(5) : std::nullopt);
        gpu().copy_region(Subresource(to, 0, 1), {}, from);
        EXPECT_THAT(read<float>(Subresource(to, 0, 0)), ElementsAre(0));
        EXPECT_THAT(read<float>(Subresource(to, 0, 1)), ElementsAre(0.75F));
        if (!has_stencil) continue;
        EXPECT_THAT(stencil_of(TextureView(to).layer(1), 1), ElementsAre(5));
    }
}

TEST_P(MetalWorkarounds, PackedFloatsAreUploaded) {
    const uint32_t texels[] = {0x12345678, 0x3C0};
    EXPECT_THAT(read<uint32_t>(texture({.format = Format::rg11b10_float, .width = 2, .data = texels})),
                ElementsAre(0x12345678, 0x3C0));
}

TEST_P(MetalWorkarounds, SamplesAreResolvedToAnyMipAndLayer) {
    const Texture samples = texture({.samples = 4}), layers = texture({.width = 2, .layers = 2, .mips = 2});
    gpu().clear(samples, {0.2, 0.4, 0.6, 1});
    gpu().resolve(Subresource(layers, 1, 1), samples);
    EXPECT_THAT(read<uint8_t>(Subresource(layers, 1, 1)), ElementsAre(51, 102, 153, 255));
    EXPECT_THAT(read<uint8_t>(Subresource(layers, 1, 0)), Each(0));
}

TEST_P(MetalWorkarounds, AnIndirectDrawStopsAtTheEndOfItsIndices) {
    std::array<uint16_t, 128> indices{};
    indices[126] = 1;
    indices[127] = 2;
    const uint32_t arguments[] = {3000, 1, 125, 0, 0, /**/ 3, 1, 0xFFFFFFFF, 0, 0, /**/ 3, 2, 125, 0, 0};
    const Buffer draws = buffer({.data = arguments});
    const Texture out = target();
    gpu().set_target(out);
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    use_pixel_shader("float4 main() : SV_Target { return 0.2; }");
    gpu().set_index_buffer(buffer({.data = indices}), IndexType::uint16);
    for (const uint32_t offset : {0, 20, 40}) gpu().draw_indexed_indirect(draws, offset);
    EXPECT_EQ(read<Rgba>(out)[0][0], 3 * 51);
}

TEST_P(MetalWorkarounds, AMaskedSampleLeavesStencilAlone) {
    const Texture depth = texture({.format = Format::d32_float_s8_uint});
    const StencilFace face{.compare = Compare::always, .depth_fail = StencilOp::invert};
    gpu().set_target(target(), depth);
    gpu().set_depth_stencil({.depth = Compare::always, .depth_write = true, .front = face, .back = face});
    use_pixel_shader(
        "float4 main(out float z : SV_Depth, out uint mask : SV_Coverage) : SV_Target { z = 1; mask = 0; return 1; }");
    gpu().draw(3);
    EXPECT_THAT(stencil_of(depth, 1), ElementsAre(0));
}

TEST_P(MetalWorkarounds, AlphaCoversSamplesBesideAMask) {
    const auto covered = [&](uint16_t mask, const char* hlsl) {
        const Texture samples = texture({.samples = 4}), resolved = target();
        gpu().set_target(samples);
        gpu().set_blend({.alpha_to_coverage = true, .sample_mask = mask});
        use_pixel_shader(hlsl);
        gpu().draw(3);
        gpu().resolve(resolved, samples);
        return (read<Rgba>(resolved)[0][0] + 32) / 64;
    };
    const char* half = "float4 main() : SV_Target { return float4(1, 1, 1, 0.5); }";
    EXPECT_EQ(covered(0xFFFF, half), 2);
    EXPECT_EQ(covered(14, half), 1);
    EXPECT_EQ(covered(0xFFFF, "float4 main(uint m : SV_Coverage) : SV_Target { return float4(m, 1, 1, 0.25); }"), 1);
    EXPECT_EQ(
        covered(0xFFFF, "float4 main(out uint m : SV_Coverage) : SV_Target { m = 13; return float4(1, 1, 1, 0.75); }"),
        2);
}

// The memory for counts is used again, and Metal leaves a count alone if no draw reaches it.
TEST_P(MetalWorkarounds, AQueryWhoseDrawIsRefusedCountsNone) {
    gpu().set_target(target());
    use_pixel_shader(
        "RWTexture2D<float> image : register(u1); float4 main() : SV_Target { return ++image[uint2(0, 0)]; }");
    for (const Format format : {Format::r32_float, Format::r16_unorm}) {
        gpu().set_rw_texture(Stage::pixel, 1, texture({.format = format, .storage = true}));
        for (int round = 0; round < 4; ++round) {
            const Query query = device().create_query(QueryType::occlusion).value();
            gpu().begin_query(query);
            gpu().draw(3);
            gpu().end_query(query);
            gpu().finish();
            EXPECT_EQ(gpu().query_result(query), format == Format::r32_float ? 1U : 0U);
        }
    }
    EXPECT_FALSE(take_errors().empty());
}

TEST_P(MetalWorkarounds, OnlyMetal4OnMacos26StopsAtTheWorkingSet) {
    gpu().finish();
    const Staged<uint64_t> small(settings().working_set, 64 << 20);
    const bool is_limited = GetParam() == Gpu::metal4;
    const auto bytes = device().create_buffer({.size = 65 << 20});
    const auto texels = device().create_texture({.format = Format::bc1_unorm, .width = 16384, .height = 8192});
    EXPECT_THAT(read<uint8_t>(buffer({.size = 4})), Each(0));
    ASSERT_EQ(!bytes, is_limited);
    ASSERT_EQ(!texels, is_limited);
    if (!is_limited) return;
    EXPECT_EQ(bytes.error().code, ErrorCode::out_of_memory);
}

TEST_P(MetalWorkarounds, ATextureSharesAnIOSurface) {
    const simulator::Surface surface(1, 1);
    EXPECT_TRUE(device().wrap_texture({.io_surface = surface.get()}, {}));
}

TEST_P(MetalWorkarounds, ReadingAndWritingATextureFollowsTheGpusTier) {
    const Texture image = texture({.format = Format::rgba16_float, .storage = true});
    gpu().set_shader(
        Stage::compute,
        shader(Stage::compute,
               "RWTexture2D<float4> image; [numthreads(1, 1, 1)] void main() { image[uint2(0, 0)] += 1; }"));
    gpu().set_rw_texture(Stage::compute, 0, image);
    gpu().dispatch(1);
    const bool is_refused = GetParam() == Gpu::intel;
    EXPECT_THAT(read<uint16_t>(image), Each(is_refused ? 0 : 0x3C00));
    EXPECT_EQ(refusal().find("both reads and writes") != std::string::npos, is_refused);
}

TEST_P(MetalWorkarounds, ANativeTextureIsUsedOnlyAsItsUsageAllows) {
    mtl::Ref<mtl::MTLTexture> no_target;
    device().with_native([&](const NativeDevice& native) {
        const auto described = mtl::make<mtl::MTLTextureDescriptor>();
        described->setStorageMode(mtl::MTLStorageModePrivate);
        described->setUsage(mtl::MTLTextureUsageShaderRead | mtl::MTLTextureUsageShaderWrite);
        no_target = static_cast<mtl::MTLDevice*>(native.device)->newTexture(described);
    });
    const NativeTexture handle{reinterpret_cast<uint64_t>(no_target.get())};
    EXPECT_THAT(device().wrap_texture(handle, {.target = true}).error().message,
                HasSubstr("MTLTextureUsageRenderTarget"));
    EXPECT_THAT(device().wrap_texture(handle, {.typeless = true}).error().message,
                HasSubstr("MTLTextureUsagePixelFormatView"));

    const Texture wrapped = device().wrap_texture(handle, {.storage = true}).value(), samples = texture({.samples = 4});
    gpu().clear(samples, {0.2, 0.2, 0.2, 0.2});
    gpu().resolve(wrapped, samples);
    gpu().clear(wrapped, {1, 1, 1, 1});
    EXPECT_THAT(read<uint8_t>(wrapped), Each(51));
    EXPECT_THAT(refusal(), HasSubstr("MTLTextureUsageRenderTarget"));
}

}  // namespace
}  // namespace planish::test

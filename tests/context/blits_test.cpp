/// Masked clears, blits and stencil from the CPU, under both conventions.
#include <numeric>

#include "support/device.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

class Blits : public DeviceTest, public testing::WithParamInterface<Conventions> {
protected:
    Blits() { desc_.conventions = GetParam(); }

    std::vector<uint8_t> stencil_of(const Subresource& part) {
        std::vector<uint8_t> values;
        const std::vector<std::byte> bytes = gpu().read_stencil(part).value();
        values.reserve(bytes.size());
        for (const std::byte value : bytes) values.push_back(static_cast<uint8_t>(value));
        return values;
    }
    Texture floats(uint32_t width, uint32_t height, const std::vector<float>& values,
                   Format format = Format::r32_float) {
        return texture({.format = format, .width = width, .height = height, .target = true, .data = values});
    }
    void expect_error(ErrorCode code) { EXPECT_THAT(take_errors(), ElementsAre(testing::Field(&Error::code, code))); }
};

INSTANTIATE_TEST_SUITE_P(Each, Blits, testing::Values(Conventions::direct3d, Conventions::opengl));

TEST_P(Blits, AClearObeysTheScissorAndMasksInsideThePass) {
    const Texture color = target(2, 2), spared = target(2, 2), numbers = target(2, 2, Format::r16_sint);
    const Texture depth = target(2, 2, Format::d32_float_s8_uint);
    const Query query = device().create_query(QueryType::occlusion).value();
    gpu().set_targets({.colors = {color, spared, numbers}, .depth = depth});
    gpu().clear_targets({.colors = {Color{}, Color{0, 1, 0, 1}, Color{9}}, .depth = 1.0F, .stencil = 0xAA});
    const Statistics before = gpu().statistics();
    gpu().begin_query(query);
    draw_tint({1, 1, 1, 1});
    gpu().set_scissor({1, 0, 5, 1});
    gpu().set_blend({.targets = {TargetBlend{.write_mask = 0b0101}}});
    gpu().set_depth_stencil({.depth = Compare::never, .stencil_write_mask = 0x0F});
    gpu().clear_targets({.colors = {Color{0, 0, 0.2, 0}, std::nullopt, Color{-5}}, .depth = 0.3F, .stencil = 0x11});
    // The state is still the program's.
    gpu().set_scissor({0, 1, 1, 1});
    gpu().set_depth_stencil({.depth_write = false});
    gpu().clear_targets({.depth = 0.0F});
    draw_tint({});
    gpu().end_query(query);

    constexpr Rgba white{255, 255, 255, 255};
    EXPECT_THAT(read<Rgba>(color), ElementsAre(white, Rgba{0, 255, 51, 255}, Rgba{0, 255, 0, 255}, white));
    EXPECT_EQ(gpu().statistics().render_passes, before.render_passes + 1);
    EXPECT_EQ(gpu().statistics().draws, before.draws + 2);
    EXPECT_THAT(read<Rgba>(spared), testing::Each(Rgba{0, 255, 0, 255}));
    EXPECT_THAT(read<int16_t>(numbers), ElementsAre(9, -5, 9, 9));
    EXPECT_THAT(read<float>(depth), ElementsAre(1, 0.3F, 1, 1));
    EXPECT_THAT(stencil_of(depth), ElementsAre(0xAA, 0xA1, 0xAA, 0xAA));
    EXPECT_EQ(gpu().query_result(query, true), 5);
}

TEST_P(Blits, AScissoredClearReachesEveryLayer) {
    const Texture layered = texture({.format = Format::r32_float, .width = 2, .layers = 2, .target = true});
    gpu().set_target(layered);
    gpu().set_scissor({1, 0, 1, 1});
    gpu().clear_targets({.colors = {Color{3}}});
    for (const uint32_t layer : {0, 1}) EXPECT_THAT(read<float>(Subresource(layered, 0, layer)), ElementsAre(0, 3));
}

TEST_P(Blits, AScissoredClearTakesWholePixelsOfSamples) {
    const Texture samples = texture({.format = Format::r8_unorm, .width = 4, .samples = 4});
    const Texture resolved = target(4, 1, Format::r8_unorm);
    gpu().set_target(samples);
    gpu().set_scissor({1, 0, 2, 1});
    gpu().clear_targets({.colors = {Color{1}}});
    gpu().resolve(resolved, samples);
    EXPECT_THAT(read<uint8_t>(resolved), ElementsAre(0, 255, 255, 0));
}

TEST_P(Blits, ScaleAndFlipWithEitherFilter) {
    const Texture from = floats(2, 2, {0, 4, 8, 12}), to = floats(4, 2, {});
    gpu().blit({.to = to, .from = from, .to_corners = Corners{0, 2, 4, 0}});
    EXPECT_THAT(read<float>(to), ElementsAre(8, 8, 12, 12, 0, 0, 4, 4));
    gpu().blit({.to = to, .from = from, .from_corners = Corners{2, 0, 0, 2}, .filter = Filter::linear});
    EXPECT_THAT(read<float>(to), ElementsAre(4, 3, 1, 0, 12, 11, 9, 8));
    const Texture one = floats(1, 1, {});
    gpu().blit({.to = one, .from = from, .filter = Filter::linear});
    EXPECT_THAT(read<float>(one), ElementsAre(6));
}

TEST_P(Blits, AreCutByBothTexturesAndTheScissor) {
    const Texture from = floats(2, 2, {1, 2, 3, 4}), to = floats(4, 2, std::vector<float>(8, 9));
    gpu().blit({to, from, Corners{-1, 0, 5, 2}, Corners{-2, 0, 4, 2}, Filter::point, Rect{-3, 1, 100, 100}});
    EXPECT_THAT(read<float>(to), ElementsAre(9, 9, 9, 9, 9, 3, 4, 9));
    gpu().blit({to, to, Corners{0, 1, 4, 2}, Corners{4, 1, 0, 2}});
    EXPECT_THAT(read<float>(to), ElementsAre(9, 9, 9, 9, 9, 4, 3, 9));
}

TEST_P(Blits, ThatChangeNothingTakeNoPass) {
    const Texture from = floats(2, 2, {1, 2, 3, 4}), to = floats(4, 2, std::vector<float>(8, 9));
    gpu().blit({to, from, Corners{1, -1, 3, 1}, Corners{0, 0, 2, 2}});
    EXPECT_THAT(read<float>(to), ElementsAre(9, 3, 4, 9, 9, 9, 9, 9));
    EXPECT_EQ(gpu().statistics().render_passes, 0);
}

TEST_P(Blits, ConvertFormatsAndReadSlices) {
    const Texture volume = texture(
        {.type = TextureType::texture_3d, .format = Format::r8_sint, .depth = 2, .data = std::array<int8_t, 2>{1, -7}});
    const Texture wide = target(2, 1, Format::r32_sint);
    gpu().blit({wide, TextureView(volume).layer(1)});
    EXPECT_THAT(read<int32_t>(wide), ElementsAre(-7, -7));

    gpu().blit({.to = wide, .from = volume, .filter = Filter::linear});
    expect_error(ErrorCode::invalid_argument);
    gpu().blit({target(), volume});
    expect_error(ErrorCode::format_mismatch);
    gpu().blit({wide, TextureView(volume).layer(2)});
    expect_error(ErrorCode::out_of_bounds);
}

TEST_P(Blits, DepthAndStencilGoApartOrTogether) {
    const Texture from = floats(2, 1, {0.25F, 0.75F}, Format::d32_float_s8_uint);
    const Texture to = target(4, 1, Format::d32_float_s8_uint);
    gpu().update_stencil(from, {std::array<uint8_t, 2>{0x81, 0x7E}});
    gpu().clear_depth_stencil(to, 1.0F, 0xFF);
    gpu().blit({.to = to, .from = from, .to_corners = Corners{4, 0, 0, 1}, .depth = false});
    EXPECT_THAT(read<float>(to), testing::Each(1));
    gpu().blit({.to = to, .from = from, .stencil = false});
    EXPECT_THAT(read<float>(to), ElementsAre(0.25F, 0.25F, 0.75F, 0.75F));
    EXPECT_THAT(stencil_of(to), ElementsAre(0x7E, 0x7E, 0x81, 0x81));
}

TEST_P(Blits, ResolvesAverageColourAndTakeTheFirstSampleOfDepth) {
    const Texture color = texture({.format = Format::r16_float, .width = 2, .samples = 4});
    const Texture depth = texture({.format = Format::d32_float_s8_uint, .width = 2, .samples = 4});
    gpu().set_target(color, depth);
    gpu().clear_targets({.depth = 0.25F, .stencil = 3});
    gpu().set_scissor({0, 0, 1, 1});
    gpu().set_blend({.sample_mask = 1});
    gpu().set_viewport({0, 0, 2, 1, 0.5F, 0.5F});
    const StencilFace count{.compare = Compare::always, .pass = StencilOp::increment};
    gpu().set_depth_stencil({.depth = Compare::always, .front = count, .back = count});
    draw_tint({8, 0, 0, 0});

    const Texture resolved = target(2, 1, Format::d32_float_s8_uint), turned = floats(2, 1, {});
    gpu().resolve(resolved, depth);
    EXPECT_THAT(read<float>(resolved), ElementsAre(0.5F, 0.25F));
    EXPECT_THAT(stencil_of(resolved), ElementsAre(4, 3));
    const Texture samples = texture({.format = Format::r16_float, .width = 2, .samples = 4});
    gpu().blit({samples, color, Corners{2, 0, 0, 1}});
    gpu().blit({turned, samples});
    EXPECT_THAT(read<float>(turned), ElementsAre(0, 2));
}

TEST_P(Blits, EveryStencilValueSurvivesTheTripAndDrawsSeeIt) {
    const Texture depth =
        texture({.format = Format::d24_unorm_s8_uint, .width = 32, .height = 32, .layers = 2, .mips = 2});
    const Subresource part(depth, 1, 1);
    std::vector<uint8_t> values(256);
    std::iota(values.begin(), values.end(), 0);
    gpu().update_stencil(part, {values});
    gpu().update_stencil(part, {std::array<uint8_t, 4>{200, 0, 0, 201}, 3}, {1, 2, 0, 1, 2});
    values[33] = 200;
    values[49] = 201;
    EXPECT_EQ(stencil_of(part), values);

    const Texture color = target(16, 16, Format::r8_unorm);
    gpu().set_target(color, TextureView(depth).mip(1).layer(1));
    gpu().set_depth_stencil({.front = {.compare = Compare::equal}, .back = {.compare = Compare::equal}});
    gpu().set_stencil_reference(200);
    draw_tint({1, 1, 1, 1});
    for (uint8_t& value : values) value = value == 200 ? 255 : 0;
    EXPECT_EQ(read<uint8_t>(color), values);

    EXPECT_EQ(gpu().read_stencil(color).error().code, ErrorCode::format_mismatch);
    gpu().update_stencil(part, {std::array<uint8_t, 4>{}});
    expect_error(ErrorCode::out_of_bounds);
}

}  // namespace
}  // namespace planish::test

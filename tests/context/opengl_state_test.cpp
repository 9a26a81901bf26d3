/// The state that OpenGL has and Direct3D 11 lacks.
#include "device/state.h"
#include "support/device.h"

namespace planish::test {
namespace {

using testing::Each;
using testing::ElementsAre;

/// It draws to 8 by 8 pixels under OpenGL's conventions, and counts the fragments of each.
class OpenGlState : public DeviceTest {
protected:
    void SetUp() override {
        desc_.conventions = Conventions::opengl;
        vertex_ = shader(Stage::vertex, R"(
            float2 pixels[8];
            float z;
            float4 main(uint id : SV_VertexID) : SV_Position { return float4(pixels[id] / 4 - 1, z, 1); })");
        counts_ = target(8, 8, Format::r32_float);
        gpu().set_target(counts_);
        gpu().set_shaders(vertex_, shader(Stage::pixel, "float4 main() : SV_Target { return 1; }"));
        gpu().set_blend({.targets = {TargetBlend{.color = {BlendFactor::one, BlendFactor::one}}}});
    }

    std::vector<float> draw(Topology topology, const std::vector<float>& pixels) {
        gpu().clear(counts_);
        gpu().set_topology(topology);
        gpu().set_uniform(vertex_, "pixels", pixels);
        gpu().draw(pixels.size() / 2);
        return read<float>(counts_);
    }

    static std::vector<float> sum(std::vector<float> a, const std::vector<float>& b) {
        for (size_t i = 0; i < a.size(); ++i) a[i] += b[i];
        return a;
    }

    /// A front face in the left half, and a back face in the right.
    const std::vector<float> front_{0.5F, 0.5F, 3.5F, 0.5F, 0.5F, 6.5F}, back_{4.5F, 0.5F, 4.5F, 6.5F, 7.5F, 0.5F};
    const std::vector<float> both_{0.5F, 0.5F, 3.5F, 0.5F, 0.5F, 6.5F, 4.5F, 0.5F, 4.5F, 6.5F, 7.5F, 0.5F};
    Shader vertex_;
    Texture counts_;
};

TEST_F(OpenGlState, BlendsByTheConstantsAlpha) {
    const Texture color = target(1, 1, Format::rgba32_float);
    gpu().set_target(color);
    gpu().clear(color, {8, 16, 32, 64});
    const BlendEquation mix{BlendFactor::constant_alpha, BlendFactor::inv_constant_alpha};
    gpu().set_blend({.targets = {TargetBlend{mix, mix}}});
    gpu().set_blend_constant({1, 1, 1, 0.25});
    draw_tint({4, 4, 4, 4});
    EXPECT_THAT(read<float>(color), ElementsAre(7, 13, 25, 49));
}

TEST_F(OpenGlState, EachFaceHasItsOwnStencilReferenceAndMasks) {
    const Texture stencil = target(8, 8, Format::d24_unorm_s8_uint);
    gpu().set_target(counts_, stencil);
    gpu().clear_depth_stencil(stencil, 1.0F, 0x81);
    const StencilFace face{.compare = Compare::equal, .pass = StencilOp::replace};
    gpu().set_depth_stencil({.front = face,
                             .back = face,
                             .stencil_read_mask = 0x01,
                             .stencil_write_mask = 0x0F,
                             .separate_back_masks = true,
                             .back_read_mask = 0x80,
                             .back_write_mask = 0xF0});
    gpu().set_stencil_reference(0x77, 0xEE);
    draw(Topology::triangles, both_);
    const std::vector<std::byte> values = gpu().read_stencil(stencil).value();
    EXPECT_EQ(values[8 + 1], std::byte{0x87});
    EXPECT_EQ(values[8 + 5], std::byte{0xE1});
}

TEST_F(OpenGlState, CullingBothFacesLeavesLines) {
    const std::vector<float> lines = draw(Topology::lines, both_);
    gpu().set_raster({.cull = Cull::both});
    EXPECT_THAT(draw(Topology::triangles, both_), Each(0));
    EXPECT_EQ(draw(Topology::lines, both_), lines);
}

TEST_F(OpenGlState, EachFaceHasItsOwnFill) {
    const std::vector<float> solid = draw(Topology::triangles, front_);
    gpu().set_raster({.wireframe = true});
    const std::vector<float> edges = draw(Topology::triangles, back_);
    gpu().set_raster({.back_fill = Fill::lines});
    const uint64_t draws = gpu().statistics().draws;
    EXPECT_EQ(draw(Topology::triangles, both_), sum(solid, edges));
    EXPECT_EQ(gpu().statistics().draws, draws + 1);
}

TEST_F(OpenGlState, PointsAreAPolygonsCorners) {
    const std::vector<float> corners = draw(Topology::points, both_);
    gpu().set_raster({.front_fill = Fill::points, .back_fill = Fill::points});
    EXPECT_EQ(draw(Topology::triangles, both_), corners);
    EXPECT_EQ(draw(Topology::polygon, both_), corners);
    Device::State::of(device()).backend->quirks.lacks_corner_points = true;
    EXPECT_EQ(draw(Topology::triangles, both_), corners);
}

TEST_F(OpenGlState, QuadsAndPolygonsHaveNoDiagonals) {
    const std::vector<float> quad{1.5F, 1.5F, 6.5F, 1.5F, 6.5F, 6.5F, 1.5F, 6.5F};
    for (const float width : {1.0F, 3.0F}) {
        gpu().set_raster({.line_width = width, .front_fill = Fill::lines, .back_fill = Fill::lines});
        const std::vector<float> loop = draw(Topology::line_loop, quad);
        EXPECT_EQ(draw(Topology::quads, quad), loop);
        EXPECT_EQ(draw(Topology::polygon, quad), loop);
        EXPECT_EQ(draw(Topology::quad_strip, {1.5F, 1.5F, 6.5F, 1.5F, 1.5F, 6.5F, 6.5F, 6.5F}), loop);
    }
}

TEST_F(OpenGlState, EdgesAreWideWhileFacesAreCulled) {
    gpu().set_raster({.cull = Cull::back, .line_width = 3, .front_fill = Fill::lines});
    const std::vector<float> counts = draw(Topology::triangles, {0.5F, 2.5F, 7.5F, 2.5F, 0.5F, 200});
    for (const size_t row : {0, 1, 2, 3, 4}) EXPECT_EQ(counts[8 * row + 4], row >= 1 && row <= 3) << row;
}

TEST_F(OpenGlState, OnlyABiasedSideIsBiased) {
    const Texture depth = target(8, 8, Format::d32_float);
    gpu().set_target(counts_, depth);
    gpu().set_depth_stencil({.depth = Compare::always});
    gpu().set_raster({.depth_bias = 0.25F, .absolute_depth_bias = true, .front_biased = false});
    draw(Topology::triangles, both_);
    const std::vector<float> depths = read<float>(depth);
    EXPECT_FLOAT_EQ(depths[8 + 1], 0.5F);
    EXPECT_FLOAT_EQ(depths[8 + 5], 0.75F);
}

TEST_F(OpenGlState, FlippingClipSpaceKeepsFrontFaces) {
    gpu().set_raster({.cull = Cull::back});
    const std::vector<float> mirrored = draw(Topology::triangles, {0.25F, 7.75F, 0.25F, 1.25F, 3.75F, 7.75F});
    gpu().set_raster({.cull = Cull::back, .flip_y = true});
    EXPECT_EQ(draw(Topology::triangles, {0.25F, 0.25F, 3.75F, 0.25F, 0.25F, 6.75F}), mirrored);
    EXPECT_THAT(draw(Topology::triangles, back_), Each(0));
}

TEST_F(OpenGlState, DepthFromZeroKeepsEveryBit) {
    const Texture depth = target(8, 8, Format::d32_float);
    gpu().set_target(counts_, depth);
    gpu().set_depth_stencil({.depth = Compare::always});
    gpu().set_uniform(vertex_, "z", 0x1p-40F);
    for (const bool from_zero : {false, true, false}) {
        gpu().set_raster({.depth_from_zero = from_zero});
        draw(Topology::triangles, front_);
        EXPECT_EQ(read<float>(depth)[8 + 1], from_zero ? 0x1p-40F : 0.5F);
    }
    gpu().set_uniform(vertex_, "z", -0.5F);
    gpu().set_raster({.depth_from_zero = true});
    EXPECT_THAT(draw(Topology::triangles, front_), Each(0));
}

TEST_F(OpenGlState, SampleShadingInterpolatesAtEachSample) {
    const Texture samples = texture({.format = Format::r16_float, .samples = 4});
    const Texture resolved = target(1, 1, Format::r16_float), number = target(1, 1, Format::r32_float);
    gpu().set_target(samples);
    // The standard positions lie at 1, 3, 5 and 7 eighths of a pixel.
    use_pixel_shader("float main(float2 uv : TEXCOORD) : SV_Target { return uv.x > 0.75; }");
    for (const bool each : {false, true}) {
        gpu().set_blend({.sample_shading = each});
        gpu().draw(3);
        gpu().resolve(resolved, samples);
        gpu().blit({.to = number, .from = resolved});
        EXPECT_THAT(read<float>(number), ElementsAre(each ? 0.25F : 0));
    }
}

TEST_F(OpenGlState, AlphaBecomesOneAfterItHasGivenCoverage) {
    const Texture samples = texture({.samples = 4}), resolved = target();
    gpu().set_target(samples);
    gpu().set_blend({.alpha_to_coverage = true, .alpha_to_one = true});
    draw_tint({1, 1, 1, 0.5F});
    gpu().resolve(resolved, samples);
    const Rgba average = read<Rgba>(resolved)[0];
    EXPECT_NEAR(average[0], 128, 1);
    EXPECT_EQ(average[3], average[0]);
}

TEST_F(OpenGlState, AnAreaStandsInForTargets) {
    const Query query = device().create_query(QueryType::occlusion).value();
    for (const uint32_t samples : {1U, 4U}) {
        gpu().set_targets({.width = 5, .height = 3, .samples = samples});
        draw_tint({});
        gpu().begin_query(query);
        draw_tint({});
        gpu().end_query(query);
        EXPECT_EQ(gpu().query_result(query, true), 15 * samples);
    }
    gpu().set_targets({.width = 5, .height = 3, .samples = 3});
    draw_tint({});
    EXPECT_THAT(take_errors(), ElementsAre(testing::Field(&Error::code, ErrorCode::unsupported_feature)));
}

TEST_F(OpenGlState, DepthAndStencilCanBeSwizzled) {
    const Texture both = target(1, 1, Format::d32_float_s8_uint), seen = target(1, 1, Format::rgba32_float);
    gpu().clear_depth_stencil(both, 0.25F, 7);
    gpu().set_target(seen);
    gpu().set_blend({});
    TextureView view = TextureView(both).swizzled({Channel::blue, Channel::alpha, Channel::red, Channel::red});
    for (const std::string type : {"float4", "uint4"}) {
        view.stencil = type == "uint4";
        gpu().set_texture(Stage::pixel, 0, view);
        use_pixel_shader("Texture2D<" + type + "> image; float4 main() : SV_Target { return image[uint2(0, 0)]; }");
        gpu().draw(3);
        const float value = view.stencil ? 7 : 0.25F;
        EXPECT_THAT(read<float>(seen), ElementsAre(0, 1, value, value));
    }
}

TEST_F(OpenGlState, IntegersHaveBordersOfTheirOwn) {
    const Texture seen = target(1, 1, Format::rgba32_uint);
    gpu().set_target(seen);
    gpu().set_texture(Stage::pixel, 0, texture({.format = Format::rgba32_uint}));
    use_pixel_shader(R"(
        Texture2D<uint4> image;
        SamplerState outside;
        uint4 main() : SV_Target { return image.GatherAlpha(outside, 9); })");
    SamplerDesc desc{Filter::point, Filter::point, Filter::point, Address::border, Address::border};
    desc.integer_border = {0, 0, 0, 0x8000'0001};
    gpu().set_sampler(Stage::pixel, 0, sampler(desc));
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(seen), Each(0x8000'0001));
}

TEST_F(OpenGlState, CubesHaveSeamsOnlyWhereAskedFor) {
    const Texture seen = target(1, 1, Format::r32_float);
    const std::array<uint8_t, 6> faces{255};
    gpu().set_target(seen);
    gpu().set_blend({});
    gpu().set_texture(Stage::pixel, 0, texture({.type = TextureType::cube, .format = Format::r8_unorm, .data = faces}));
    use_pixel_shader(R"(
        TextureCube image;
        SamplerState linear_filter;
        float main() : SV_Target { return image.SampleLevel(linear_filter, float3(1, 0.5, 0), 0).r; })");
    for (const bool seamless : {true, false}) {
        gpu().set_sampler(Stage::pixel, 0, sampler({.seamless_cubes = seamless}));
        gpu().draw(3);
        EXPECT_NEAR(read<float>(seen)[0], seamless || !device().info().cube_seams ? 0.75 : 1, 0.01);
    }
}

TEST_F(OpenGlState, UniformsCanBeWrittenInPlace) {
    const Texture seen = target(1, 1, Format::rg32_float);
    gpu().set_target(seen);
    gpu().set_blend({});
    const Shader pixel = use_pixel_shader("float a, b; float2 main() : SV_Target { return float2(a, b); }");
    const UniformHandle a = device().find_uniform(pixel, "a").value(), b = device().find_uniform(pixel, "b").value();
    for (const float value : {1.0F, 2.0F}) {
        const std::span<std::byte> bytes = gpu().edit_uniforms(b);
        for (const UniformHandle& each : {a, b}) std::memcpy(&bytes[each.offset], &value, sizeof value);
        gpu().draw(3);
        EXPECT_THAT(read<float>(seen), Each(value));
    }
}

}  // namespace
}  // namespace planish::test

#include <numeric>
#include <thread>

#include "support/device.h"

namespace planish::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr Rgba red{255, 0, 0, 255}, green{0, 255, 0, 255}, blue{0, 0, 255, 255}, nothing{};

class Draws : public DeviceTest {
protected:
    /// Draws from float2 positions and a colour.
    void use_colored_vertices(uint32_t color_slot = 0, uint32_t instance_step = 0) {
        gpu().set_shaders(shader(Stage::vertex, R"(
            void main(float2 at : POSITION, inout float4 color : COLOR, out float4 position : SV_Position) {
                position = float4(at, 0, 1);
            })"),
                          shader(Stage::pixel, "float4 main(float4 color : COLOR) : SV_Target { return color; }"));
        gpu().set_input_layout(layout({{"position", 0, Format::rg32_float},
                                       {"Color", 0, Format::rgba8_unorm, color_slot, append_aligned, instance_step}}));
    }
};

struct ColoredVertex {
    float x, y;
    Rgba color;
};

class EveryLinking : public DeviceTest, public testing::WithParamInterface<Linking> {};

TEST_P(EveryLinking, ClipSpaceHasYUpAndTexturesStartAtTheTop) {
    desc_.linking = GetParam();
    desc_.submission = GetParam() == Linking::whole ? Submission::calling_thread : Submission::own_thread;
    const std::vector texels{red, green, blue, nothing};
    const Texture out = target(2, 2);
    use_pixel_shader(sample_hlsl);
    gpu().set_texture(Stage::pixel, 0, texture({.width = 2, .height = 2, .data = texels}));
    gpu().set_target(out);
    // The last round comes after the optimised pipeline, if there is to be one.
    for (bool last = false; !last;) {
        last = GetParam() != Linking::fast_then_optimised || gpu().statistics().compiled_pipelines;
        gpu().clear(out, {1, 1, 1, 1});
        gpu().draw(3);
        ASSERT_EQ(read<Rgba>(out), texels);
    }
    // Metal 4 links only a pair of shaders that it has compiled together before.
    const bool links = device().info().fast_linking && device().info().backend == Backend::vulkan;
    EXPECT_EQ(gpu().statistics().linked_pipelines, GetParam() != Linking::whole && links);
}

INSTANTIATE_TEST_SUITE_P(Draws, EveryLinking,
                         testing::Values(Linking::fast, Linking::fast_then_optimised, Linking::whole));

TEST_F(Draws, PointsLinesIndicesAndIndirectArguments) {
    const Texture out = target(4, 1);
    gpu().set_target(out);
    use_colored_vertices();
    const ColoredVertex vertices[] = {{-0.75, 0, red}, {-0.25, 0, green}, {0.25, 0, blue},
                                      {0.75, 0, red},  {-1, 0, green},    {1, 0, green}};
    gpu().set_vertex_buffer(0, buffer({.data = vertices}), sizeof(ColoredVertex));
    gpu().set_topology(Topology::points);
    gpu().draw(2, 1);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(nothing, green, blue, nothing));

    gpu().clear(out);
    const uint16_t indices[] = {9, 9, 0, 2};
    gpu().set_index_buffer(buffer({.data = indices}), IndexType::uint16, 2);
    gpu().draw_indexed(2, 1, 1);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(nothing, green, nothing, red));

    gpu().clear(out);
    const uint32_t arguments[] = {1, 1, 0, 0, /* indexed */ 1, 1, 2, 0, 0};
    const Buffer indirect = buffer({.data = arguments});
    gpu().draw_indirect(indirect);
    gpu().draw_indexed_indirect(indirect, 16);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(red, nothing, blue, nothing));

    gpu().set_topology(Topology::lines);
    gpu().draw(2, 4);
    EXPECT_THAT(read<Rgba>(out), Each(green));
}

TEST_F(Draws, ALineTakesOnePixelForEachStep) {
    const Texture out = target(8, 8);
    gpu().set_target(out);
    use_colored_vertices();
    const ColoredVertex ends[] = {{-1.2, -0.9, red}, {1.2, 0.85, red}};
    gpu().set_vertex_buffer(0, buffer({.data = ends}), sizeof(ColoredVertex));
    gpu().set_topology(Topology::line_strip);
    gpu().draw(2);
    std::array<int, 8> lit_in_column{};
    const std::vector<Rgba> pixels = read<Rgba>(out);
    for (size_t i = 0; i < pixels.size(); ++i) lit_in_column[i % 8] += pixels[i] == red;
    EXPECT_THAT(std::vector(lit_in_column.begin() + 1, lit_in_column.end() - 1), Each(1));
}

TEST_F(Draws, AlphaBecomesCoverage) {
    const Texture samples = texture({.samples = 4}), resolved = target();
    gpu().set_target(samples);
    gpu().set_blend({.alpha_to_coverage = true});
    draw_tint({1, 0, 0, 1});
    draw_tint({0, 1, 0, 0});
    gpu().resolve(resolved, samples);
    EXPECT_THAT(read<Rgba>(resolved), ElementsAre(red));
}

TEST_F(Draws, InstancesStepThroughTheirStreamAndAnUnboundStreamReadsZero) {
    const Texture out = target();
    gpu().set_target(out);
    use_colored_vertices(1, 2);
    const float strip[] = {-1, -1, -1, 1, 1, -1, 1, 1};
    const Rgba colors[] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    gpu().set_vertex_buffer(0, buffer({.data = strip}), 8);
    gpu().set_vertex_buffer(1, buffer({.data = colors}), 4);
    gpu().set_topology(Topology::triangle_strip);
    gpu().set_blend({.targets = {{{.color = {BlendFactor::one, BlendFactor::one}}}}});
    gpu().draw_instanced(4, 5);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(Rgba{2, 2, 1, 0}));

    gpu().set_blend({});
    gpu().set_vertex_buffer(1, {}, 4);
    gpu().draw(4);
    EXPECT_THAT(read<Rgba>(out)[0], ElementsAre(0, 0, 0, testing::_));
}

TEST_F(Draws, StagesLinkBySemanticInAnyOrder) {
    const Texture out = target(1, 1, Format::rgba32_float);
    gpu().set_target(out);
    gpu().set_shaders(shader(Stage::vertex, R"(
        void main(uint id : SV_VertexID, out float a : A, out float4 b : B1, out float c : B0, out float4 at : SV_Position) {
            a = 1, b = float4(2, 3, 9, 9), c = 4;
            at = float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);
        })"),
                      shader(Stage::pixel, R"(
        float4 main(nointerpolation float c : b, nointerpolation float a : A, nointerpolation float2 b : B1) : SV_Target {
            return float4(a, b, c);
        })"));
    gpu().draw(3);
    EXPECT_THAT(read<float>(out), ElementsAre(1, 2, 3, 4));
}

TEST_F(Draws, ViewportScissorAndCulling) {
    const Texture out = target(3, 2);
    gpu().set_target(out);
    gpu().set_viewport({1, 0, 2, 1});
    draw_tint({1, 0, 0, 1});
    gpu().set_viewports({});
    gpu().set_scissor({-5, 1, 6, 100});
    draw_tint({0, 1, 0, 1});
    gpu().set_scissor({2, 1, 1, 1});
    gpu().set_raster({.cull = Cull::back});
    draw_tint({0, 0, 1, 1});
    gpu().set_scissors({});
    gpu().set_raster({.cull = Cull::front});
    draw_tint({1, 1, 1, 1});
    gpu().set_raster({.cull = Cull::back, .front_counter_clockwise = true});
    draw_tint({1, 1, 1, 1});
    gpu().set_raster({});
    gpu().set_viewport({});
    draw_tint({1, 1, 1, 1});
    EXPECT_THAT(read<Rgba>(out), ElementsAre(nothing, red, red, green, nothing, blue));
}

TEST_F(Draws, WireframeLeavesTheInsideAlone) {
    const Texture out = target(4, 4);
    gpu().set_target(out);
    gpu().set_raster({.wireframe = true});
    draw_tint({1, 0, 0, 1});
    EXPECT_EQ(read<Rgba>(out)[5], nothing);
}

TEST_F(Draws, TargetsBlendIndependentlyAndMayHaveGaps) {
    const Texture first = target(1, 1, Format::rgba16_unorm), third = target(1, 1, Format::rg32_uint),
                  fourth = target(), unwritten = target();
    gpu().clear(first, {1, 1, 1, 1});
    gpu().clear(third, {4000000001., 7});
    gpu().clear(fourth, {1, 1, 1, 1});
    gpu().clear(unwritten, {0, 0, 1, 1});
    gpu().set_targets({.colors = {first, {}, third, fourth, unwritten}});
    use_pixel_shader(R"(
        void main(out float4 a : SV_Target0, out float4 b : SV_Target1, out uint2 c : SV_Target2, out float4 d : SV_Target3) {
            a = float4(1, 0, 1, 0), b = 1, c = 5, d = float4(0, 1, 1, 0);
        })");
    BlendState blend{.independent = true};
    blend.targets[0].color = {BlendFactor::one, BlendFactor::one, BlendOp::reverse_subtract};
    blend.targets[2].write_mask = 2;
    blend.targets[3].color = {BlendFactor::constant, BlendFactor::zero};
    gpu().set_blend(blend);
    gpu().set_blend_constant({1, 0.2, 0, 1});
    gpu().draw(3);
    EXPECT_THAT(read<uint16_t>(first), ElementsAre(0, 65535, 0, 0));
    EXPECT_THAT(read<uint32_t>(third), ElementsAre(4000000001, 5));
    EXPECT_THAT(read<Rgba>(fourth), ElementsAre(Rgba{0, 51, 0, 0}));
    EXPECT_THAT(read<Rgba>(unwritten), ElementsAre(blue));
}

TEST_F(Draws, BitsReachATargetOfAnotherTypeUnconverted) {
    const Texture words = target(1, 1, Format::rg32_uint), real = target(1, 1, Format::r32_float),
                  bytes = target(1, 1, Format::r8_uint);
    gpu().set_targets({.colors = {words, real, bytes}});
    use_pixel_shader(
        "void main(out float2 a : SV_Target0, out uint b : SV_Target1, out int c : SV_Target2) { a = float2(1, -2), b "
        "= 0x40400000, c = 7; }");
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(words), ElementsAre(0x3F800000, 0xC0000000));
    EXPECT_THAT(read<float>(real), ElementsAre(3));
    EXPECT_THAT(read<uint8_t>(bytes), ElementsAre(7));
}

TEST_F(Draws, DualSourceBlending) {
    const Texture out = target();
    gpu().clear(out, {0, 0, 1, 1});
    gpu().set_target(out);
    use_pixel_shader(
        "void main(out float4 a : SV_Target0, out float4 b : SV_Target1) { a = float4(1, 1, 0, 1), b = float4(1, 0.2, "
        "0.4, 1); }");
    gpu().set_blend({.targets = {{{.color = {BlendFactor::src1_color, BlendFactor::inv_src1_color}}}}});
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(Rgba{255, 51, 153, 255}));
}

TEST_F(Draws, DepthTestsWritesClampsAndIsSampled) {
    const Texture out = target(), depth = target(1, 1, Format::d32_float);
    const auto draw_at = [&](float z, const Float4& color) {
        gpu().set_uniform(cover(), "z", z);
        draw_tint(color);
    };
    gpu().clear_depth_stencil(depth, 1.0F);
    gpu().set_target(out, depth);
    gpu().set_depth_stencil({.depth = Compare::less});
    draw_at(0.5, {1, 0, 0, 1});
    draw_at(0.75, {0, 1, 0, 1});
    draw_at(-1, {0, 1, 0, 1});
    EXPECT_THAT(read<Rgba>(out), ElementsAre(red));

    gpu().set_shader(Stage::pixel, {});
    gpu().set_uniform(cover(), "z", 0.25);
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(red));

    gpu().set_targets({.colors = {out}, .depth = depth, .read_only_depth = true});
    use_pixel_shader(R"(
        Texture2D<float> depth; SamplerComparisonState nearer;
        float4 main() : SV_Target {
            return float4(depth.SampleCmpLevelZero(nearer, 0.5, 0.3), depth.SampleCmpLevelZero(nearer, 0.5, 0.2), 0, 1);
        })");
    gpu().set_texture(Stage::pixel, 0, depth);
    gpu().set_sampler(Stage::pixel, 0, sampler({.compare = Compare::less}));
    gpu().set_uniform(cover(), "z", 0.125);
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(out), ElementsAre(green));
    EXPECT_THAT(read<float>(depth), ElementsAre(0.25));

    gpu().set_target(out, depth);
    gpu().set_raster({.depth_clamp = true});
    draw_at(-1, {0, 0, 1, 1});
    EXPECT_THAT(read<float>(depth), ElementsAre(0));
}

TEST_F(Draws, StencilMasksDrawsAndIsClearedApartFromDepth) {
    const Texture out = target(2, 1), depth = target(2, 1, Format::d32_float_s8_uint);
    gpu().clear_depth_stencil(depth, {}, 4);
    gpu().clear_depth_stencil(depth, 0.5F);
    gpu().set_target(out, depth);
    gpu().set_depth_stencil({.front = {.compare = Compare::always, .pass = StencilOp::increment}});
    gpu().set_scissor({1, 0, 1, 1});
    draw_tint({1, 0, 0, 1});
    gpu().set_scissors({});
    gpu().set_depth_stencil({.front = {.compare = Compare::equal}});
    gpu().set_stencil_reference(4);
    draw_tint({0, 1, 0, 1});
    EXPECT_THAT(read<Rgba>(out), ElementsAre(green, red));
    EXPECT_THAT(read<float>(depth), Each(0.5));

    const Texture values = target(2, 1, Format::r32_uint);
    TextureView stencil = depth;
    stencil.stencil = true;
    gpu().set_target(values);
    gpu().set_texture(Stage::pixel, 0, stencil);
    use_pixel_shader(
        "Texture2D<uint2> stencil; uint main(float4 at : SV_Position) : SV_Target { return stencil[at.xy].g; }");
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(values), ElementsAre(4, 5));
}

TEST_F(Draws, SamplesAreMaskedShadedAndResolved) {
    const Texture samples = texture({.format = Format::rgba32_float, .samples = 4}),
                  resolved = target(1, 1, Format::rgba32_float);
    gpu().set_target(samples);
    use_pixel_shader(
        "float4 main(uint index : SV_SampleIndex) : SV_Target { return float4(index, GetRenderTargetSampleCount(), 0, "
        "0); }");
    gpu().set_blend({.sample_mask = 0b1011});
    gpu().draw(3);
    gpu().resolve(resolved, samples);
    EXPECT_THAT(read<float>(resolved), ElementsAre((0 + 1 + 3) / 4., 3, 0, 0));

    gpu().set_blend({});
    gpu().set_target(resolved);
    gpu().set_texture(Stage::pixel, 0, samples);
    use_pixel_shader("Texture2DMS<float4> image; float4 main() : SV_Target { return image.Load(int2(0, 0), 3); }");
    gpu().draw(3);
    EXPECT_THAT(read<float>(resolved), ElementsAre(3, 4, 0, 0));
}

TEST_F(Draws, UniformsStartFromInitialisersAndArePlacedByTheirLayout) {
    const Texture out = target(4, 1, Format::rgba32_float);
    gpu().set_target(out);
    const Shader pixel = use_pixel_shader(R"(
        struct Light { float power; float2 at; };
        float kept = 7; int count; bool flag; float weights[3]; float2x3 small; float4x4 large; row_major float4x4 rows;
        Light lights[2];
        cbuffer Other : register(b3) { float4 other; };
        float4 main(float4 at : SV_Position) : SV_Target {
            if (at.x < 1) return float4(kept, count, flag, other.y);
            if (at.x < 2) return float4(weights[0], weights[1], weights[2], small[1][0]);
            if (at.x < 3) return float4(large[0][1], large[3][2], rows[0][1], rows[3][2]);
            return float4(lights[0].at.y, lights[1].power, lights[1].at);
        })");
    std::array<float, 16> counting;
    std::iota(counting.begin(), counting.end(), 0);
    gpu().set_uniform(pixel, "count", -2.9);
    gpu().set_uniform(pixel, "flag", 0.5);
    gpu().set_uniform(pixel, "other", std::array{1, 2});
    gpu().set_uniform(pixel, "weights[1]", std::array{5.F, 6.F});
    gpu().set_uniform(pixel, "small", std::span(counting).first(6));
    gpu().set_uniform(device().find_uniform(pixel, "large").value(), counting);
    gpu().set_uniform(pixel, "rows", counting);
    gpu().set_uniform(pixel, "lights", std::span(counting).first(6));
    gpu().set_uniform_bytes(device().find_uniform(pixel, "lights[1].at").value(), 9.F);
    gpu().draw(3);
    EXPECT_THAT(read<Float4>(out),
                ElementsAre(Float4{7, -2, 1, 2}, Float4{0, 5, 6, 3}, Float4{1, 14, 1, 14}, Float4{2, 3, 9, 5}));

    // A buffer replaces a cbuffer, but one left at b0 does not hide the loose uniforms that were set.
    const Buffer constants = buffer({.size = 1024});
    gpu().update(constants, 8.F, 260);
    gpu().set_constant_buffer(Stage::pixel, 0, constants);
    gpu().set_constant_buffer(Stage::pixel, 3, {constants, 256});
    gpu().draw(3);
    EXPECT_EQ(read<Float4>(out)[0], (Float4{7, -2, 1, 8}));
}

TEST_F(Draws, OptionsAreSetByName) {
    const Texture out = target(1, 1, Format::rgba32_float);
    const ShaderCode code =
        compile("float gain; int steps; bool on; float4 main() : SV_Target { return float4(gain, steps, on, 0); }",
                Stage::pixel, {.options = {{"gain", ScalarType::float32, 2}, {"steps", ScalarType::int32}, {"on"}}});
    const OptionValue values[] = {{"steps", -3}, {"on", 1}};
    gpu().set_shaders(cover(), device().create_shader(code, {.options = values}).value());
    gpu().set_target(out);
    gpu().draw(3);
    EXPECT_THAT(read<float>(out), ElementsAre(2, -3, 1, 0));
}

TEST_F(Draws, OcclusionQueriesOverlapAndSpanPassesAndBatches) {
    const Query outer = device().create_query(QueryType::occlusion).value(),
                inner = device().create_query(QueryType::occlusion).value();
    const Query start = device().create_query(QueryType::timestamp).value(),
                end = device().create_query(QueryType::timestamp).value();
    gpu().begin_query(inner);
    gpu().end_query(inner);
    EXPECT_EQ(gpu().query_result(inner, true), 0);

    gpu().end_query(start);
    gpu().push_label("counted");
    gpu().set_target(target(2, 2));
    draw_tint({});
    gpu().begin_query(outer);
    draw_tint({});
    gpu().begin_query(inner);
    draw_tint({});
    gpu().flush();
    gpu().set_target(target(3, 3));
    draw_tint({});
    gpu().end_query(inner);
    draw_tint({});
    gpu().end_query(outer);
    draw_tint({});
    gpu().pop_label();
    gpu().end_query(end);
    while (!gpu().query_result(end)) std::this_thread::yield();
    EXPECT_EQ(gpu().query_result(inner), 4 + 9);
    EXPECT_EQ(gpu().query_result(outer), 4 + 4 + 9 + 9);
    EXPECT_GT(gpu().query_result(end), gpu().query_result(start));
}

}  // namespace
}  // namespace planish::test

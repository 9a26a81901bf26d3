/// What a geometry shader reads, and what it gives besides positions.
#include <cstdlib>

#include "planish/program.h"
#include "support/device.h"
#include "support/scratch.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

/// `cover(stream, vertex)` emits a triangle over the whole viewport.
constexpr std::string_view cover_geometry_hlsl = R"(
    struct In { uint id : ID; };
    void cover(inout TriangleStream<Out> stream, Out vertex) {
        for (uint i = 0; i < 3; ++i) {
            vertex.position = float4(i == 1 ? 3 : -1, i == 2 ? -3 : 1, 0, 1);
            stream.Append(vertex);
        }
        stream.RestartStrip();
    })";

/// The parameter is the declared number of vertices. The smaller runs in the vertex shader, and the larger in a kernel.
class GeometryShaders : public DeviceTest, public testing::WithParamInterface<uint32_t> {
protected:
    ShaderCode geometry_code(const std::string& outputs, std::string_view main) const {
        const std::string source = "struct Out { float4 position : SV_Position; " + outputs + " };";
        return compile(source + std::string(cover_geometry_hlsl) + std::string(main), Stage::geometry,
                       {{{"MOST", std::to_string(GetParam())}}});
    }

    Shader use(const std::string& outputs, std::string_view main, std::string_view pixel) {
        vertex_ = shader(Stage::vertex, "uint added; uint main(uint id : SV_VertexID) : ID { return id + added; }");
        const Shader geometry = device().create_shader(geometry_code(outputs, main)).value();
        gpu().set_shaders(vertex_, pixel_ = shader(Stage::pixel, pixel));
        gpu().set_shader(Stage::geometry, geometry);
        gpu().set_topology(Topology::points);
        return geometry;
    }

    static constexpr std::string_view value_hlsl =
        "uint main(nointerpolation uint value : VALUE) : SV_Target { return value; }";
    static constexpr std::string_view pass_on_hlsl = R"(
        [maxvertexcount(MOST)] void main(point In given[1], inout TriangleStream<Out> stream) {
            Out vertex = {float4(0, 0, 0, 0), given[0].id + 1};
            cover(stream, vertex);
        })";

    Shader vertex_, pixel_;
};

TEST_P(GeometryShaders, HaveRegistersOfTheirOwn) {
    const Shader geometry = use("uint value : VALUE;", R"(
        uint scale;
        cbuffer Block : register(b1) { uint blocked; };
        Texture2D image : register(t0);
        SamplerState nearest : register(s0);
        StructuredBuffer<uint> words : register(t1);
        [maxvertexcount(MOST)] void main(point In given[1], inout TriangleStream<Out> stream) {
            uint texel = image.SampleLevel(nearest, 0.5, 0).r * 1000;
            Out vertex = {float4(0, 0, 0, 0), given[0].id * scale + blocked + texel + words[1]};
            cover(stream, vertex);
        })",
                                value_hlsl);
    const Texture picture = target(1, 1, Format::r32_uint);
    gpu().set_target(picture);
    gpu().set_uniform(vertex_, "added", 3);
    gpu().set_uniform(geometry, "scale", 2);
    gpu().set_constant_buffer(Stage::geometry, 1, buffer({.data = std::array{50U, 0U, 0U, 0U}}));
    gpu().set_texture(Stage::geometry, 0, texture({.data = Rgba{255}}));
    gpu().set_buffer(Stage::geometry, 1, buffer({.data = std::array{0U, 700U}}));
    gpu().draw(1);
    EXPECT_THAT(read<uint32_t>(picture), ElementsAre(1756));
    gpu().set_uniform(geometry, "scale", 1);
    gpu().draw(1);
    EXPECT_THAT(read<uint32_t>(picture), ElementsAre(1753));
    EXPECT_EQ(gpu().statistics().draws, 2U);
    EXPECT_EQ(gpu().statistics().dispatches, GetParam() == 3 ? 0U : 2U);
}

TEST_P(GeometryShaders, PickLayersAndGivePrimitiveIds) {
    use("uint layer : SV_RenderTargetArrayIndex; uint id : SV_PrimitiveID;", R"(
        [maxvertexcount(MOST)] [instance(3)]
        void main(point In given[1], uint invocation : SV_GSInstanceID, uint primitive : SV_PrimitiveID,
                  inout TriangleStream<Out> stream) {
            Out vertex = {float4(0, 0, 0, 0), 2 - invocation, 10 * primitive + invocation};
            cover(stream, vertex);
        })",
        "uint main(uint id : SV_PrimitiveID) : SV_Target { return id; }");
    const Texture layers = texture({.format = Format::r32_uint, .layers = 3, .target = true});
    gpu().set_target(layers);
    gpu().draw(2);
    for (uint32_t layer = 0; layer < 3; ++layer)
        EXPECT_THAT(read<uint32_t>(Subresource(layers, 0, layer)), ElementsAre(12 - layer));
}

TEST_P(GeometryShaders, PickViewportsAndClip) {
    use("uint value : VALUE; uint viewport : SV_ViewportArrayIndex; float kept : SV_ClipDistance;", R"(
        [maxvertexcount(MOST)] void main(point In given[1], inout TriangleStream<Out> stream) {
            Out vertex = {float4(0, 0, 0, 0), given[0].id + 5, given[0].id % 2, given[0].id < 2 ? 1 : -1};
            cover(stream, vertex);
        })",
        value_hlsl);
    const Texture picture = target(2, 1, Format::r32_uint);
    gpu().set_target(picture);
    gpu().set_viewports(std::array{Viewport{1, 0, 1, 1}, Viewport{0, 0, 1, 1}});
    gpu().set_scissors(std::array{Rect{1, 0, 1, 1}, Rect{0, 0, 1, 1}});
    gpu().draw(4);
    EXPECT_THAT(read<uint32_t>(picture), ElementsAre(6, 5));
}

TEST_P(GeometryShaders, WriteOnceHoweverOftenTheyRun) {
    use("uint value : VALUE;", pass_on_hlsl, value_hlsl);
    const ShaderCode code = geometry_code("uint value : VALUE;", R"(
        RWByteAddressBuffer runs : register(u1);
        [maxvertexcount(MOST)] void main(point In given[1], inout TriangleStream<Out> stream) {
            runs.InterlockedAdd(0, 1);
            Out vertex = {float4(0, 0, 0, 0), given[0].id};
            if (given[0].id % 2) cover(stream, vertex);
        })");
    gpu().set_shader(Stage::geometry, device().create_shader(with_stream_output(code, {{{"VALUE"}}}).value()).value());
    const Buffer runs = buffer({.size = 4}), written = buffer({.size = 28}), arguments = buffer({.size = 16});
    gpu().set_rw_buffer(Stage::geometry, 1, runs);
    gpu().set_target(target(1, 1, Format::r32_uint));
    gpu().set_stream_output(std::array{StreamTarget{written}});
    gpu().draw(5);
    gpu().fill(arguments, 2);
    gpu().draw_indirect(arguments);
    EXPECT_THAT(read<uint32_t>(runs), ElementsAre(5 + 4));
    EXPECT_THAT(read<uint32_t>(written), ElementsAre(1, 1, 1, 3, 3, 3, 0));
}

TEST_P(GeometryShaders, DrawTheSameWhereTheInterpreterIsForced) {
    desc_.force = Force::interpreter;
    desc_.stalls = StallPolicy::wait;
    use("uint value : VALUE;", pass_on_hlsl, value_hlsl);
    const Texture picture = target(1, 1, Format::r32_uint);
    gpu().set_target(picture);
    gpu().set_uniform(vertex_, "added", 10);
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(picture), ElementsAre(13));
    EXPECT_EQ(gpu().statistics().interpreted_draws, 1U);
}

TEST_P(GeometryShaders, ArePreparedAndThenPrewarmed) {
    const Scratch scratch;
    setenv("PLANISH_CACHE", scratch.path("cache").c_str(), 1);
    for (const bool is_first_run : {true, false}) {
        device().wait_for_prewarm();
        const uint64_t compiled = gpu().statistics().compiled_shaders;
        const Shader geometry = use("uint value : VALUE;", pass_on_hlsl, value_hlsl);
        const DrawSetup setup{.vertex = vertex_,
                              .pixel = pixel_,
                              .colors = {Format::r32_uint},
                              .topology = Topology::points,
                              .geometry = geometry};
        while (is_first_run && !gpu().prepare(setup)) device().wait_for_compiles();
        const Texture picture = target(1, 1, Format::r32_uint);
        gpu().set_target(picture);
        gpu().draw(3);
        EXPECT_THAT(read<uint32_t>(picture), ElementsAre(3));
        EXPECT_EQ(device().stall_report().count, 0U) << to_string(device().stall_report());
        EXPECT_TRUE(is_first_run || compiled > 0 || !device().info().fast_linking);
        close();
    }
    setenv("PLANISH_CACHE", "off", 1);
}

INSTANTIATE_TEST_SUITE_P(, GeometryShaders, testing::Values(3, 15), testing::PrintToStringParamName());

using GeometryShader = DeviceTest;

TEST_F(GeometryShader, ADrawTooLargeForTheScratchMemoryIsSplitInOrder) {
    // An invocation's slot takes 8 KiB, and only every thousandth emits.
    gpu().set_shaders(shader(Stage::vertex, "uint main(uint id : SV_VertexID) : ID { return id; }"),
                      shader(Stage::pixel, "uint main(nointerpolation uint id : ID) : SV_Target { return id; }"));
    gpu().set_shader(Stage::geometry, shader(Stage::geometry, R"(
        struct Out { float4 position : SV_Position; uint id : ID; float4 ballast[30] : BALLAST; };
        [maxvertexcount(8)] void main(point uint id[1] : ID, inout PointStream<Out> stream) {
            if (id[0] % 1000) return;
            Out vertex = (Out)0;
            vertex.position = float4(id[0] / 1000 % 2 - 0.5, 0, 0, 1);
            vertex.id = id[0];
            stream.Append(vertex);
        })"));
    const Texture picture = target(2, 1, Format::r32_uint);
    gpu().set_target(picture);
    gpu().set_topology(Topology::points);
    gpu().draw(17001);
    EXPECT_EQ(gpu().statistics().dispatches, 2U);
    EXPECT_EQ(gpu().statistics().draws, 1U);
    EXPECT_THAT(read<uint32_t>(picture), ElementsAre(16000, 17000));
}

TEST_F(GeometryShader, ExpandedDrawsShareOnePassAndSeeEachUpdate) {
    const Shader vertex = shader(Stage::vertex, "uint column; uint main() : COLUMN { return column; }");
    gpu().set_shaders(vertex, shader(Stage::pixel, "uint main(nointerpolation uint v : V) : SV_Target { return v; }"));
    gpu().set_shader(Stage::geometry, shader(Stage::geometry, R"(
        cbuffer Block : register(b1) { uint base; };
        struct Out { float4 position : SV_Position; uint value : V; };
        [maxvertexcount(8)] void main(point uint column[1] : COLUMN, inout PointStream<Out> stream) {
            for (uint i = 0; i <= column[0]; ++i) {
                Out vertex = {float4(column[0] / 4.0 - 0.875, 0, 0, 1), base + i};
                stream.Append(vertex);
            }
        })"));
    const Buffer block = buffer({.size = 16});
    const Texture picture = target(8, 1, Format::r32_uint);
    gpu().set_constant_buffer(Stage::geometry, 1, block);
    gpu().set_target(picture);
    gpu().set_topology(Topology::points);
    for (uint32_t frame = 1; frame <= 3; ++frame) {
        const uint64_t passes = gpu().statistics().render_passes;
        for (uint32_t column = 0; column < 8; ++column) {
            gpu().update(block, std::array{1000 * frame + 10 * column, 0U, 0U, 0U});
            gpu().set_uniform(vertex, "column", column);
            gpu().draw(3);
        }
        const std::vector<uint32_t> pixels = read<uint32_t>(picture);
        for (uint32_t column = 0; column < 8; ++column) EXPECT_EQ(pixels[column], 1000 * frame + 11 * column);
        EXPECT_EQ(gpu().statistics().render_passes, passes + 1);
    }
    EXPECT_EQ(gpu().statistics().dispatches, 24U);
}

TEST_F(GeometryShader, OneThatOnlyPicksLayersNeedsNoKernel) {
    const std::string vertex = "struct V { float4 position : SV_Position; uint layer : LAYER; };";
    gpu().set_shaders(
        shader(Stage::vertex, vertex + R"(
        V main(uint id : SV_VertexID, uint instance : SV_InstanceID) {
            V vertex = {float4(id == 1 ? 3 : -1, id == 2 ? -3 : 1, 0, 1), id == 0 ? instance : 99};
            return vertex;
        })"),
        shader(Stage::pixel, "uint main(uint layer : SV_RenderTargetArrayIndex) : SV_Target { return layer + 1; }"));
    gpu().set_shader(Stage::geometry, shader(Stage::geometry, vertex + R"(
        struct Out { float4 position : SV_Position; uint layer : SV_RenderTargetArrayIndex; };
        [maxvertexcount(9)] void main(triangle V given[3], inout TriangleStream<Out> stream) {
            for (uint copy = 0; copy < 3; ++copy) {
                for (uint i = 0; i < 3; ++i) {
                    Out vertex = {given[i].position, given[0].layer + 2 * copy};
                    stream.Append(vertex);
                }
                stream.RestartStrip();
            }
        })"));
    const Texture layers = texture({.format = Format::r32_uint, .layers = 6, .target = true});
    gpu().set_target(layers);
    gpu().draw_instanced(3, 2);
    for (uint32_t layer = 0; layer < 6; ++layer)
        EXPECT_THAT(read<uint32_t>(Subresource(layers, 0, layer)), ElementsAre(layer + 1));
    EXPECT_EQ(gpu().statistics().dispatches, 0U);
}

TEST_F(GeometryShader, EachStreamHasItsOwnBuffersAndCounts) {
    gpu().set_shader(Stage::vertex, shader(Stage::vertex, "uint main(uint id : SV_VertexID) : ID { return id; }"));
    const ShaderCode code = compile(R"(
        struct Odd { uint odd : ODD; };
        struct Third { uint third : THIRD; };
        [maxvertexcount(2)] void main(point uint id[1] : ID, inout PointStream<Odd> odds, inout PointStream<Third> thirds) {
            if (id[0] % 2 == 1) odds.Append((Odd)id[0]);
            if (id[0] % 3 == 0) thirds.Append((Third)id[0]);
        })",
                                    Stage::geometry);
    const StreamOutputDesc output{{{"ODD"}, {.semantic = "THIRD", .buffer = 1, .stream = 1}}, {}, no_stream};
    gpu().set_shader(Stage::geometry, device().create_shader(with_stream_output(code, output).value()).value());
    // More invocations than one group of the prefix sum takes.
    constexpr uint32_t points = 1500;
    const Buffer odds = buffer({.size = 2 * points}), thirds = buffer({.size = 8});
    const Query generated = device().create_query(QueryType::primitives_generated).value();
    const Query written = device().create_query(QueryType::primitives_written).value();
    gpu().set_stream_output(std::array{StreamTarget{odds}, StreamTarget{thirds}});
    gpu().set_topology(Topology::points);
    for (const Query query : {generated, written}) gpu().begin_query(query, 1);
    gpu().draw(points);
    for (const Query query : {generated, written}) gpu().end_query(query);
    std::vector<uint32_t> expected(points / 2);
    for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = 2 * i + 1;
    EXPECT_EQ(read<uint32_t>(odds), expected);
    EXPECT_THAT(read<uint32_t>(thirds), ElementsAre(0, 3));
    EXPECT_EQ(gpu().query_result(generated, true), points / 3);
    EXPECT_EQ(gpu().query_result(written, true), 2U);

    gpu().set_topology(Topology::lines);
    gpu().draw(2);
    const std::vector<Error> errors = take_errors();
    ASSERT_EQ(errors.size(), 1U);
    EXPECT_THAT(errors[0].message, testing::HasSubstr("takes points"));
}

TEST_F(GeometryShader, FollowsOpenGl) {
    desc_.conventions = Conventions::opengl;
    const std::vector<GlslSource> sources{
        {R"(#version 330
        uniform float unread, size;
        uniform vec2 centre;
        layout(location = 3) in vec4 constant;
        out vec4 color;
        void main() { gl_Position = vec4(centre, -0.5, 1); gl_PointSize = size; color = constant; })",
         Stage::vertex},
        {R"(#version 330
        layout(points) in;
        layout(triangle_strip, max_vertices = 4) out;
        uniform float green;
        in vec4 color[];
        flat out vec4 shade;
        void main() {
            for (int i = 0; i < 4; ++i) {
                gl_Position = gl_in[0].gl_Position + vec4(i & 1, i >> 1, 0, 0) * gl_in[0].gl_PointSize;
                shade = i < 2 ? vec4(0) : color[0] + vec4(0, green, 0, 0);
                EmitVertex();
            }
        })",
         Stage::geometry},
        {"#version 330\nflat in vec4 shade; out vec4 o; void main() { o = shade; }", Stage::pixel}};
    Program program = Program::link(device(), sources).value();
    program.use();
    program.set("centre", std::array{-1.0F, 0.0F});
    program.set("size", 1.0F);
    program.set("green", 1.0F);
    const Texture picture = target(4, 4);
    gpu().set_target(picture);
    gpu().set_constant_attribute(3, {0, 0, 1, 1});
    gpu().set_raster({.cull = Cull::back});
    gpu().set_topology(Topology::points);
    gpu().draw(1);
    const std::vector<Rgba> pixels = read<Rgba>(picture);
    for (uint32_t i = 0; i < pixels.size(); ++i)
        EXPECT_EQ(pixels[i], (i / 4 >= 2 && i % 4 < 2 ? Rgba{0, 255, 255, 255} : Rgba{})) << i;
}

}  // namespace
}  // namespace planish::test

#include <fmt/core.h>

#include <bit>
#include <random>

#include "backend/texels.h"
#include "context/interpreted/both_ways.h"
#include "planish/glsl.h"
#include "planish/program.h"

namespace planish::test {
namespace {

using InterpretedDraw = BothWays;
using testing::ElementsAre;

std::vector<uint8_t> noise(size_t bytes, uint32_t seed = 1) {
    std::mt19937 random(seed);
    std::vector<uint8_t> all(bytes);
    for (uint8_t& byte : all) byte = static_cast<uint8_t>(random());
    return all;
}

/// A triangle over one pixel of a row of 16, which the vertex's number picks.
constexpr std::string_view pixel_triangle_hlsl = R"(
    float4 over_pixel(uint pixel, uint corner) {
        return float4((pixel + (corner == 1 ? 1.4 : 0)) / 8 - 1, corner == 2 ? -3 : 1, 0, 1);
    })";

TEST(InterpreterWiring, HasTheSameLayoutInHlslAndCpp) {
    const ShaderCode code = translate(interpreter::standard_interface(Stage::vertex)).value();
    const std::vector<Resource>& all = code.reflection.resources;
    const auto wiring =
        std::find_if(all.begin(), all.end(), [](const Resource& each) { return each.name == "Wiring"; });
    EXPECT_EQ(wiring->size, sizeof(interpreter::Wiring));
    EXPECT_EQ(wiring->uniforms.back().offset, offsetof(interpreter::Wiring, attributes));
}

TEST_F(InterpretedDraw, PullsEveryVertexFormat) {
    const Texture picture = float_target(16, 1);
    const Shader pixel = shader(Stage::pixel, "float4 main(nointerpolation float4 v : V) : SV_Target { return v; }");
    std::vector<uint8_t> bytes = noise(2048);
    for (size_t i = 1; i < bytes.size(); i += 2) bytes[i] &= 0xBB;  // No float of any width is then infinite.
    const Buffer vertices = buffer({.data = bytes});
    std::array<Shader, 3> readers;
    for (const ScalarType scalar : {ScalarType::float32, ScalarType::int32, ScalarType::uint32}) {
        readers[static_cast<size_t>(scalar)] =
            shader(Stage::vertex, fmt::format(R"({}
            void main({}4 a : A, uint id : SV_VertexID, out float4 v : V, out float4 position : SV_Position) {{
                v = a;
                position = over_pixel(id / 3, id % 3);
            }})",
                                              pixel_triangle_hlsl, planish::name_of(scalar)));
    }
    for (size_t index = 1; index < format_count; ++index) {
        const auto format = static_cast<Format>(index);
        if (!device().support(format).vertex || has_depth(format)) continue;
        SCOPED_TRACE(info(format).name);
        // Some of Metal's GPUs need strides of whole words, and three bytes or shorts to begin on one.
        const uint32_t alignment = std::min(std::bit_ceil<uint32_t>(info(format).block_bytes), 4U);
        const uint32_t stride = round_up<uint32_t>(info(format).block_bytes + alignment, 4);
        gpu().set_shaders(readers[static_cast<size_t>(scalar_of(format))], pixel);
        gpu().set_input_layout(layout({{"A", 0, format, 3, alignment}}));
        gpu().set_vertex_buffer(3, vertices, stride, 12);
        expect_alike(picture, info(format).kind == FormatKind::srgb ? 3e-3F : 2e-7F, [&] { gpu().draw(48); });
    }
}

TEST_F(InterpretedDraw, CountsVerticesAndInstancesAsDirect3DDoes) {
    const Texture picture = float_target(16, 1);
    gpu().set_shaders(shader(Stage::vertex, std::string(pixel_triangle_hlsl) + R"(
        void main(float corner : CORNER, float each : EACH, float pairs : PAIRS, float unbound : UNBOUND,
                  uint vertex : SV_VertexID, uint instance : SV_InstanceID,
                  out float4 v : V, out float4 position : SV_Position) {
            v = float4(each + unbound, pairs, vertex, instance);
            position = over_pixel(instance, corner);
        })"),
                      shader(Stage::pixel, "float4 main(nointerpolation float4 v : V) : SV_Target { return v; }"));
    gpu().set_input_layout(layout({{"CORNER", 0, Format::r32_float, 0},
                                   {"EACH", 0, Format::r32_float, 1, 0, 1},
                                   {"PAIRS", 0, Format::r32_float, 2, 0, 2},
                                   {"UNBOUND", 0, Format::r32_float, 5}}));
    gpu().set_vertex_buffer(0, buffer({.data = std::array<float, 5>{9, 9, 0, 1, 2}}), 4);
    gpu().set_vertex_buffer(1, buffer({.memory = Memory::dynamic, .data = std::array<float, 4>{10, 11, 12, 13}}), 4);
    gpu().set_vertex_buffer(2, buffer({.data = std::array<float, 3>{20, 21, 22}}), 4);
    gpu().set_index_buffer(buffer({.data = std::array<uint16_t, 4>{0, 5, 6, 7}}), IndexType::uint16);

    const auto first_three = [&] {
        std::vector<Float4> texels = read<Float4>(picture);
        return texels.resize(3), texels;
    };
    gpu().draw_indexed_instanced(3, 3, 1, -3, 1);
    EXPECT_THAT(first_three(), ElementsAre(Float4{11, 21, 5, 0}, Float4{12, 21, 5, 1}, Float4{13, 22, 5, 2}));
    gpu().draw_instanced(3, 3, 2, 0);
    EXPECT_THAT(first_three(), ElementsAre(Float4{10, 20, 0, 0}, Float4{11, 20, 0, 1}, Float4{12, 21, 0, 2}));
    gpu().set_topology(Topology::triangle_fan);
    expect_alike(picture, 0, [&] { gpu().draw_instanced(3, 3, 2, 1); });
}

TEST_F(InterpretedDraw, AVertexOutsideItsBufferReadsZero) {
    const Texture picture = float_target(16, 1);
    gpu().set_shaders(shader(Stage::vertex, std::string(pixel_triangle_hlsl) + R"(
        void main(float2 a : A, uint id : SV_VertexID, out float4 v : V, out float4 position : SV_Position) {
            v = float4(a, 7, 7);
            position = over_pixel(0, id % 4);
        })"),
                      shader(Stage::pixel, "float4 main(nointerpolation float4 v : V) : SV_Target { return v; }"));
    gpu().set_input_layout(layout({{"A", 0, Format::rg32_float}}));
    gpu().set_vertex_buffer(0, buffer({.data = std::array<float, 7>{1, 2, 3, 4, 5, 6, 8}}), 8, 8);
    const auto first_of = [&](uint32_t index, int32_t base_vertex) {
        gpu().set_index_buffer(buffer({.data = std::array{index, index + 1, index + 2}}), IndexType::uint32);
        gpu().draw_indexed(3, 0, base_vertex);
        return read<Float4>(picture)[0];
    };
    EXPECT_EQ(first_of(0, 1), (Float4{5, 6, 7, 7}));
    EXPECT_EQ(first_of(0, 2), (Float4{0, 0, 7, 7})) << "half in the buffer";
    EXPECT_EQ(first_of(0, -1), (Float4{0, 0, 7, 7})) << "before its offset";
    EXPECT_EQ(first_of(1U << 29, 0), (Float4{0, 0, 7, 7})) << "4 GiB on";
}

TEST_F(InterpretedDraw, AShaderWithACounterIsCompiledEvenWhereItDoesNotCount) {
    const Texture picture = target();
    gpu().set_target(picture);
    use_pixel_shader(R"(
        RWStructuredBuffer<float> list : register(u1);
        Texture2D image : register(t0);
        bool counts;
        float4 main() : SV_Target {
            float first = list[0];
            if (counts) first = list.IncrementCounter();
            return first + image.Load(0);
        })");
    gpu().set_texture(Stage::pixel, 0, texture({.data = Rgba{1, 2, 3, 4}}));
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(picture), ElementsAre(Rgba{1, 2, 3, 4}));
}

TEST_F(InterpretedDraw, InterpolatesEachKindOfVarying) {
    const Texture picture = float_target(8, 8);
    const std::string varyings = R"(
        struct Varyings {
            float2 smooth : A;
            noperspective float screen : B;
            nointerpolation float flat : C;
            int number : D;
            float4 position : SV_Position;
        };)";
    gpu().set_shaders(shader(Stage::vertex, varyings + R"(
        Varyings main(uint id : SV_VertexID) {
            float2 uv = float2(id == 1 ? 2 : 0, id == 2 ? 2 : 0);
            Varyings v = {uv, uv.x - uv.y, 0.25 + id, -7 - id, float4(uv.x * 2 - 1, 1 - uv.y * 2, 0.5, 1) * (1 + id)};
            return v;
        })"),
                      shader(Stage::pixel, varyings + R"(
        float4 main(Varyings v, bool front : SV_IsFrontFace) : SV_Target {
            return float4(v.smooth.y + v.position.w, v.screen + ddx(v.smooth.x), v.flat * v.number, front * v.position.x);
        })"));
    expect_alike(picture, 1e-5F, [&] { gpu().draw(3); });
}

TEST_F(InterpretedDraw, WritesSeveralTargetsAndLeavesTheRest) {
    const Texture first = target(), untouched = target(), whole = target(1, 1, Format::rgba16_sint);
    const Texture depth = target(1, 1, Format::d32_float);
    gpu().clear(first, {0, 0, 1, 1});
    gpu().clear(untouched, {1, 0, 1, 0});
    gpu().set_targets({.colors = {first, untouched, {}, {}, {}, whole}, .depth = depth});
    gpu().set_depth_stencil({.depth = Compare::always});
    use_pixel_shader(R"(
        void main(out float2 a : SV_Target0, out int4 b : SV_Target5, out float z : SV_Depth) {
            a = float2(0.2, 0.4); b = int4(-3, 0, 500, 7); z = 0.625;
        })");
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(first), ElementsAre(Rgba{51, 102, 255, 255}));
    EXPECT_THAT(read<Rgba>(untouched), ElementsAre(Rgba{255, 0, 255, 0}));
    EXPECT_THAT(read<int16_t>(whole), ElementsAre(-3, 0, 500, 7));
    EXPECT_THAT(read<float>(depth), ElementsAre(0.625F));
    EXPECT_THAT(refusals(), testing::IsEmpty());
}

TEST_F(InterpretedDraw, SamplesEveryCommonShapeAfterABranch) {
    const Texture picture = float_target(8, 8);
    const auto bind = [&](uint32_t slot, TextureDesc desc, size_t bytes) {
        const std::vector<uint8_t> texels = noise(bytes, slot);
        desc.data = texels;
        gpu().set_texture(Stage::pixel, slot, texture(desc));
    };
    bind(0, {.width = 16, .height = 16, .mips = 3}, 4 * (256 + 64 + 16));
    bind(1, {.width = 4, .height = 4, .layers = 3}, 4 * 16 * 3);
    bind(2, {.type = TextureType::cube, .width = 4, .height = 4}, 4 * 16 * 6);
    bind(3, {.type = TextureType::texture_3d, .width = 4, .height = 4, .depth = 4}, 4 * 64);
    bind(4, {.format = Format::d16_unorm, .width = 4, .height = 4}, 2 * 16);
    gpu().set_sampler(Stage::pixel, 0, sampler({.u = Address::wrap, .v = Address::border, .border = {1, 0, 0.5, 1}}));
    gpu().set_sampler(Stage::pixel, 1, sampler({.compare = Compare::less}));
    use_pixel_shader(R"(
        Texture2D plane : register(t0); Texture2DArray layers : register(t1); TextureCube cube : register(t2);
        Texture3D volume : register(t3); Texture2D shadow : register(t4); Texture2D unbound : register(t5);
        SamplerState smooth : register(s0); SamplerComparisonState nearer : register(s1);
        float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target {
            float3 size;
            layers.GetDimensions(size.x, size.y, size.z);
            float4 sum = plane.Load(int3(position.xy, 1)) + unbound.Sample(smooth, uv) + size.xyzz;
            float4 mipped = plane.Sample(smooth, uv * 1.3);
            if (position.y > 4) sum += mipped + layers.SampleLevel(smooth, float3(uv, 2), 0, int2(1, -1));
            sum += cube.Sample(smooth, float3(uv - 0.4, 0.3)) + volume.Sample(smooth, uv.xyx);
            sum += plane.SampleGrad(smooth, uv, 0.1, 0.2);
            return sum + shadow.SampleCmpLevelZero(nearer, uv, 0.5);
        })");
    expect_alike(picture, 1 / 255.0F, [&] { gpu().draw(3); });

    use_pixel_shader(R"(
        Texture3D volume : register(t3); SamplerState smooth : register(s0);
        float4 main(float2 uv : TEXCOORD) : SV_Target { return volume.SampleGrad(smooth, uv.xyx, 0.1, 0.1); })");
    const auto [compiled, forced] = pictures<float>(picture, [&] { gpu().draw(3); });
    EXPECT_THAT(forced, testing::Pointwise(testing::FloatNear(1 / 255.0F), compiled));
}

TEST_F(InterpretedDraw, ReadsThroughEveryKindOfViewAndSampler) {
    const Texture picture = float_target(8, 8);
    const std::vector<uint8_t> bytes = noise(4 * 6 * (256 + 64 + 16));
    const auto part = [&](size_t size) { return Bytes(std::span(bytes).first(size)); };
    const TextureView layers = texture({.width = 16, .height = 16, .layers = 6, .mips = 3, .data = bytes});
    const TextureView cube = texture({.type = TextureType::cube, .width = 4, .height = 4, .data = part(384)});
    const TextureView views[] = {
        layers.layer(4),
        layers.layer(2).mip(1, 2),
        layers.layer(1).as(Format::rgba8_srgb),
        layers.layer(5).swizzled({Channel::alpha, Channel::one, Channel::red, Channel::green}),
        cube.layer(3),
        texture({.format = Format::r8_unorm, .width = 5, .height = 3, .data = part(15)}),
        {},
    };
    const Sampler samplers[] = {
        {},
        sampler({.u = Address::border, .v = Address::mirror, .lod_bias = 0.5, .border = {0.25, 0, 0.5, 1}}),
        sampler({.min = Filter::point, .mag = Filter::point, .mip = Filter::point, .u = Address::wrap, .min_lod = 1}),
    };
    use_pixel_shader(R"(
        Texture2D image : register(t3); SamplerState taps : register(s5);
        float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target {
            float3 size;
            image.GetDimensions(1, size.x, size.y, size.z);
            return image.Sample(taps, uv * 1.31 - 0.2) + image.Load(int3(position.xy - 2, position.y / 3)) +
                   size.xyzz + 1;
        })");
    for (const TextureView& view : views) {
        for (const Sampler& taps : samplers) {
            SCOPED_TRACE(fmt::format("view {}, sampler {}", &view - views, &taps - samplers));
            gpu().set_texture(Stage::pixel, 3, view);
            gpu().set_sampler(Stage::pixel, 5, taps);
            expect_alike(picture, 1e-4F, [&] { gpu().draw(3); });
        }
    }
}

TEST_F(InterpretedDraw, ALoopRunsAsOftenAsEachDrawsUniformSays) {
    const Texture picture = float_target(1, 1);
    const Shader pixel = use_pixel_shader(R"(
        float count;
        float4 main(float4 position : SV_Position) : SV_Target {
            float sum = 0;
            for (float i = 0; i < count; ++i) sum += position.x;
            return sum;
        })");
    const auto sum_of = [&](float count) {
        gpu().set_uniform(pixel, "count", count);
        gpu().draw(3);
        return 2 * read<float>(picture)[0];
    };
    for (int count = 0; count < 40; ++count) EXPECT_EQ(sum_of(count % 20), count % 20);
    EXPECT_EQ(sum_of(std::numeric_limits<float>::quiet_NaN()), 0);
    EXPECT_EQ(sum_of(-1e30F), 0);
    EXPECT_EQ(gpu().statistics().interpreted_draws, 42);
    EXPECT_THAT(refusals(), testing::IsEmpty());
    EXPECT_EQ(sum_of(50'000), 50'000);
    EXPECT_THAT(refusals(), testing::SizeIs(1));
    EXPECT_EQ(sum_of(3), 3);
}

TEST_F(InterpretedDraw, WhatItUsesMayBeDestroyedBeforeTheFrameEnds) {
    const Texture picture = target(4, 1);
    gpu().set_target(picture);
    for (uint8_t column = 0; column < 4; ++column) {
        const Shader pixel = use_pixel_shader(sample_hlsl);
        const Texture image = texture({.data = Rgba{column, 2, 3, 4}});
        interpret(column != 2);
        gpu().set_texture(Stage::pixel, 0, image);
        gpu().set_viewport({static_cast<float>(column), 0, 1, 1});
        gpu().draw(3);
        device().destroy(pixel, image);
    }
    EXPECT_THAT(read<Rgba>(picture),
                ElementsAre(Rgba{0, 2, 3, 4}, Rgba{1, 2, 3, 4}, Rgba{2, 2, 3, 4}, Rgba{3, 2, 3, 4}));
}

TEST_F(InterpretedDraw, EachDrawSeesItsOwnConstantsHoweverTheyWereWritten) {
    const Texture picture = float_target(7, 1);
    use_pixel_shader("cbuffer Row : register(b2) { float4 a, b; }; float4 main() : SV_Target { return a.x + b; }");
    float column = 0;
    const auto draw_with = [&](const BufferView& constants) {
        gpu().set_constant_buffer(Stage::pixel, 2, constants);
        gpu().set_viewport({column++, 0, 1, 1});
        gpu().draw(3);
    };
    const auto rows = [](float a, float b) { return std::array<float, 8>{a, 0, 0, 0, b, b, b, b}; };
    const Buffer small = buffer({.data = rows(1, 10)}), dynamic = buffer({.size = 32, .memory = Memory::dynamic});
    draw_with(small);
    gpu().update(small, rows(2, 20));
    draw_with(small);
    gpu().update(small, std::array{3.0F});
    draw_with(small);
    gpu().map(dynamic, Map::discard).write(rows(4, 40));
    draw_with(dynamic);
    gpu().copy(small, buffer({.data = rows(5, 50)}));
    draw_with(small);
    gpu().map(small, Map::discard).write(rows(6, 60));
    draw_with(small);
    const Buffer large = buffer({.size = 100'000});
    gpu().update(large, rows(7, 70), 512);
    draw_with({large, 512, 32});

    std::vector<float> reds;
    for (const Float4& texel : read<Float4>(picture)) reds.push_back(texel[0]);
    EXPECT_THAT(reds, ElementsAre(11, 22, 23, 44, 55, 66, 77));
    EXPECT_EQ(gpu().statistics().interpreted_draws, 7);
}

TEST_F(InterpretedDraw, ReportsTheFaultsThatACompiledDrawWould) {
    const Texture picture = target();
    gpu().set_target(picture);
    use_pixel_shader(sample_hlsl);
    gpu().set_texture(Stage::pixel, 0, TextureView(picture).mip(1));
    gpu().draw(3);
    EXPECT_THAT(take_errors(), ElementsAre(testing::Field(&Error::code, ErrorCode::out_of_bounds)));
    gpu().set_texture(Stage::pixel, 0, texture({.data = Rgba{1, 2, 3, 4}}));
    gpu().draw(3);
    EXPECT_THAT(read<Rgba>(picture), ElementsAre(Rgba{1, 2, 3, 4}));
}

TEST_F(InterpretedDraw, FollowsOpenGlsConventions) {
    desc_.conventions = Conventions::opengl;
    const Texture picture = float_target(4, 4);
    const auto code = GlslProgram::link({{R"(#version 150
        flat out int last; out vec2 uv;
        void main() {
            uv = vec2(gl_VertexID == 1 ? 2 : 0, gl_VertexID == 2 ? 2 : 0);
            last = gl_VertexID;
            gl_Position = vec4(uv * 2 - 1, -0.5, 1);
        })",
                                          Stage::vertex},
                                         {R"(#version 150
        flat in int last; in vec2 uv; out vec4 color;
        void main() { color = vec4(gl_FragCoord.yz, dFdy(uv.y), gl_FrontFacing ? last : -1); })",
                                          Stage::pixel}});
    Program program = Program::create(device(), code.value()).value();
    program.use();
    gpu().draw(3);
    EXPECT_THAT(read<Float4>(picture)[0], testing::Pointwise(testing::FloatNear(1e-6F), Float4{0.5, 0.25, 0.25, 2}));
    EXPECT_THAT(refusals(), testing::IsEmpty());
}

/// A depth prepass and a depth-equal pass, whose vertex shaders differ in all but the position.
class Prepass : public BothWays {
protected:
    static constexpr uint32_t side = 32, triangles = 200;

    // An endless search, which keeps a stage compiled.
    static constexpr std::string_view refused = "while (v.x > 1e30) v.x = sqrt(v.x) * v.y;";

    Shader vertex_shader(std::string_view rest) {
        const Shader vertex = shader(Stage::vertex, fmt::format(R"(
            float4x4 world, view_projection;
            row_major float3x3 sway;
            float time;
            void main(float3 at : AT, float4 normal : NORMAL, out float4 v : V, out float4 position : SV_Position) {{
                float3 bent = lerp(at, mul(sway, at), 0.3) + normalize(normal.xyz + 2) * 0.1 * sin(time + at.y);
                float4 placed = mul(float4(bent + cross(at, normal.xyz) * 0.05, 1), world);
                position = mul(view_projection, placed) + length(at) * 0.01;
                v = 1;
                {}
            }})",
                                                                rest));
        std::mt19937 random(3);
        const auto near_identity = [&](size_t order, float last) {
            std::vector<float> matrix(order * order);
            for (size_t i = 0; i < matrix.size(); ++i)
                matrix[i] = std::uniform_real_distribution(-0.1F, 0.1F)(random) + (i % (order + 1) == 0 ? 1.0F : 0);
            return matrix.back() += last, matrix;
        };
        gpu().set_uniform(vertex, "world", near_identity(4, 0));
        gpu().set_uniform(vertex, "view_projection", near_identity(4, 0.2F));
        gpu().set_uniform(vertex, "sway", near_identity(3, 0));
        gpu().set_uniform(vertex, "time", 1.7F);
        return vertex;
    }

    void bind_mesh() {
        std::mt19937 random(5);
        std::vector<float> corners(9 * triangles);
        for (size_t i = 0; i < corners.size(); ++i)
            corners[i] = std::uniform_real_distribution(i % 3 == 2 ? 0.3F : -1.5F, i % 3 == 2 ? 0.7F : 1.5F)(random);
        // lavapipe's own fetch of normalised integers is not correctly rounded.
        const bool exact = device().info().driver.find("llvmpipe") == std::string::npos;
        std::vector<uint8_t> normals = noise(24 * triangles);
        for (uint8_t& byte : normals) byte &= exact ? 0xFF : 0xB7;
        gpu().set_input_layout(layout({{"AT", 0, Format::rgb32_float, 0},
                                       {"NORMAL", 0, exact ? Format::rgba16_snorm : Format::rgba16_float, 1}}));
        gpu().set_vertex_buffer(0, buffer({.data = corners}), 12);
        gpu().set_vertex_buffer(1, buffer({.data = normals}), 8);
    }
};

TEST_F(Prepass, EveryMixOfCompiledAndInterpretedStagesMeetsTheSameDepths) {
    const Texture picture = target(side, side), depth = target(side, side, Format::d32_float);
    bind_mesh();
    const Shader depth_only = vertex_shader(""),
                 lit = vertex_shader("v += saturate(dot(placed, normal) * position.w);");
    const Shader white = shader(Stage::pixel, "float4 main(float4 v : V) : SV_Target { return v; }");
    const struct {
        const char* name;
        Shader vertex, pixel;
        bool interpreted;
    } mixes[] = {
        {"compiled", lit, white, false},
        {"interpreted", lit, white, true},
        {"vertices compiled", vertex_shader(fmt::format("v += abs(placed); {}", refused)), white, true},
        {"pixels compiled", lit,
         shader(Stage::pixel, fmt::format("float4 main(float4 v : V) : SV_Target {{ {} return v; }}", refused)), true},
    };
    std::vector<float> first_depths;
    for (const bool prepass_interpreted : {false, true}) {
        interpret(prepass_interpreted);
        gpu().clear_depth_stencil(depth, 1);
        gpu().set_target(picture, depth);
        gpu().set_depth_stencil({.depth = Compare::less});
        gpu().set_shaders(depth_only, {});
        gpu().draw(3 * triangles);
        const std::vector<float> depths = read<float>(depth);
        if (!prepass_interpreted) first_depths = depths;
        const auto covered = side * side - std::count(depths.begin(), depths.end(), 1);
        ASSERT_GT(covered, side * side / 2);
        EXPECT_EQ(depths, first_depths);

        gpu().set_depth_stencil({.depth = Compare::equal, .depth_write = false});
        for (const auto& mix : mixes) {
            const uint64_t before = gpu().statistics().interpreted_draws;
            interpret(mix.interpreted);
            gpu().clear(picture, {});
            gpu().set_shaders(mix.vertex, mix.pixel);
            gpu().draw(3 * triangles);
            const std::vector<Rgba> texels = read<Rgba>(picture);
            EXPECT_EQ(std::count(texels.begin(), texels.end(), Rgba{255, 255, 255, 255}), covered)
                << mix.name << ", after a prepass that was " << (prepass_interpreted ? "interpreted" : "compiled");
            EXPECT_EQ(gpu().statistics().interpreted_draws - before, mix.interpreted);
        }
    }
    EXPECT_THAT(refusals(), ElementsAre(testing::Pair("main", testing::HasSubstr("loop"))));
}

}  // namespace
}  // namespace planish::test

// What Direct3D has and Metal lacks.
#include <fmt/core.h>

#include <numeric>

#include "backend/metal/metal_test.h"
#include "planish/msl.h"
#include "shader/foreign.h"

namespace planish::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

class MetalEmulation : public MetalTest {
protected:
    /// The floats that a pixel shader writes to a row of pixels.
    std::vector<float> shade(uint32_t width, Shader pixel) {
        const Texture row = target(width, 1, Format::rgba32_float);
        gpu().set_shaders(cover(), pixel);
        gpu().set_target(row);
        gpu().draw(3);
        return read<float>(row);
    }
    std::vector<float> shade(uint32_t width, std::string_view hlsl) { return shade(width, shader(Stage::pixel, hlsl)); }

    static auto near(const std::vector<float>& values) { return Pointwise(FloatNear(0.01F), values); }
};
PLANISH_ON_EACH_METAL(MetalEmulation);

TEST_P(MetalEmulation, DepthBiasIsInStepsOf24Bits) {
    const Texture depth = texture({.format = Format::d24_unorm_s8_uint});
    const Shader point = shader(Stage::vertex, "float4 main() : SV_Position { return float4(0, 0, 0.125, 1); }");
    gpu().set_target({}, depth);
    gpu().set_depth_stencil({.depth = Compare::always, .depth_write = true});
    const auto steps_added = [&](float z, const RasterState& raster) {
        gpu().set_raster(raster);
        gpu().set_shaders(cover(), {});
        gpu().set_uniform(cover(), "z", z);
        gpu().draw(3);
        return (read<uint32_t>(depth)[0] & 0xFFFFFF) - double{z} * 0xFFFFFF;
    };
    for (const float z : {0.001F, 0.1F, 0.3F, 0.5F, 0.99F}) {
        SCOPED_TRACE(z);
        EXPECT_NEAR(steps_added(z, {.depth_bias = 1000}), 1000, 2);
        EXPECT_NEAR(steps_added(z, {.depth_bias = -1000}), -1000, 2);
        EXPECT_NEAR(steps_added(z, {.depth_bias = 1000, .depth_bias_clamp = 100.0F / 0xFFFFFF}), 100, 2);
        EXPECT_NEAR(steps_added(z, {.depth_bias = 1000, .slope_scaled_depth_bias = 1}), 1250, 252);
    }

    // In one pass: neither a draw with no bias nor a point takes that of the triangle before it.
    gpu().draw(3);
    EXPECT_NEAR(steps_added(0.1F, {}), 0, 2);
    gpu().set_raster({.depth_bias = 1000, .slope_scaled_depth_bias = 1});
    gpu().draw(3);
    gpu().set_shaders(point, {});
    gpu().set_topology(Topology::points);
    gpu().draw(1);
    EXPECT_NEAR(read<uint32_t>(depth)[0] & 0xFFFFFF, 0x200000, 2);
}

TEST_P(MetalEmulation, AnyBorderColourIsFilteredAndGathered) {
    gpu().set_texture(Stage::pixel, 0, texture({.data = Rgba{255, 0, 255, 255}}));
    gpu().set_sampler(Stage::pixel, 0, sampler({.u = Address::border, .border = {0.2F, 0.4F, 0.6F, 0.8F}}));
    EXPECT_THAT(shade(4, R"(
        Texture2D image; SamplerState bordered;
        float4 at(Texture2D t, SamplerState s, float u) { return t.Sample(s, float2(u, 0.5)); }
        float4 main(float4 p : SV_Position) : SV_Target {
            float4 sampled = at(image, bordered, 0.75 - p.x * 0.5);
            return p.x < 3 ? sampled : image.GatherGreen(bordered, float2(0, 0.5));
        })"),
                near({1, 0, 1, 1, 0.6, 0.2, 0.8, 0.9, 0.2, 0.4, 0.6, 0.8, 0.4, 0, 0, 0.4}));
}

TEST_P(MetalEmulation, AComparisonSeesTheBordersDepth) {
    gpu().set_texture(Stage::pixel, 0, texture({.format = Format::d32_float, .data = 0.1F}));
    gpu().set_sampler(Stage::pixel, 0, sampler({.u = Address::border, .compare = Compare::less, .border = {0.5F}}));
    EXPECT_THAT(shade(1, R"(
        Texture2D depths; SamplerComparisonState less;
        float lit(float u, float z) { return depths.SampleCmpLevelZero(less, float2(u, 0.5), z); }
        float4 main() : SV_Target { return float4(lit(-1, 0.4), lit(-1, 0.6), lit(0, 0.4), lit(0.5, 0.4)); })"),
                near({1, 0, 0.5, 0}));
}

TEST_P(MetalEmulation, ASamplersBiasAndClampsMoveEveryKindOfLevel) {
    std::vector<float> levels;
    for (uint32_t mip = 0; mip < 5; ++mip) levels.insert(levels.end(), 256 >> 2 * mip, static_cast<float>(mip));
    gpu().set_texture(Stage::pixel, 0,
                      texture({.format = Format::r32_float, .width = 16, .height = 16, .mips = 5, .data = levels}));
    const Shader pixel = shader(Stage::pixel, R"(
        Texture2D<float> levels; SamplerState biased;
        float4 main(float4 p : SV_Position) : SV_Target {
            float2 uv = p.xy / 8;
            return float4(levels.Sample(biased, uv), levels.SampleBias(biased, uv, 1), levels.SampleLevel(biased, uv, 0),
                          levels.SampleGrad(biased, uv, float2(0.25, 0), float2(0, 0.25)));
        })");
    EXPECT_THAT(shade(1, pixel), near({1, 2, 0, 2}));
    gpu().set_sampler(Stage::pixel, 0, sampler({.lod_bias = 1.5F}));
    EXPECT_THAT(shade(1, pixel), near({2.5, 3.5, 1.5, 3.5}));
    gpu().set_sampler(Stage::pixel, 0, sampler({.min_lod = 1.5F}));
    EXPECT_THAT(shade(1, pixel), near({1.5, 2, 1.5, 2}));
    gpu().set_sampler(Stage::pixel, 0, sampler({.lod_bias = 3, .max_lod = 2.5F}));
    EXPECT_THAT(shade(1, pixel), near({2.5, 2.5, 2.5, 2.5}));

    const Shader explicit_and_queried = shader(Stage::pixel, R"(
        Texture2D<float> levels; SamplerState biased;
        float4 main(float4 p : SV_Position) : SV_Target {
            float2 uv = p.xy / 8;
            return float4(levels.SampleLevel(biased, uv, 3), levels.SampleLevel(biased, uv, -4),
                          levels.CalculateLevelOfDetail(biased, uv), levels.CalculateLevelOfDetailUnclamped(biased, uv));
        })");
    EXPECT_THAT(shade(1, explicit_and_queried), near({2.5, 0, 2.5, 4}));
    gpu().set_sampler(Stage::pixel, 0, sampler({.max_lod = 0.5F}));
    EXPECT_THAT(shade(1, explicit_and_queried), near({0.5, 0, 0.5, 1}));
}

TEST_P(MetalEmulation, AnUnboundTextureReadsZeroAndHasNoSize) {
    gpu().set_sampler(Stage::pixel, 0, sampler({.u = Address::border, .border = {1, 1, 1, 1}}));
    gpu().set_sampler(Stage::pixel, 1, sampler({.u = Address::border, .border = {0.2F, 0.4F, 0.6F, 0.8F}}));
    gpu().set_sampler(Stage::pixel, 2, sampler({.compare = Compare::always}));
    EXPECT_THAT(shade(7, R"(
        Texture2D image, depths; Texture2DMS<float4> samples; Buffer<float4> list;
        SamplerState white, tinted; SamplerComparisonState always;
        float4 main(float4 p : SV_Position) : SV_Target {
            float4 sizes, more;
            image.GetDimensions(0, sizes.x, sizes.y, sizes.z);
            samples.GetDimensions(more.x, more.y, more.z);
            uint length;
            list.GetDimensions(length);
            sizes.w = length;
            more.w = image.CalculateLevelOfDetailUnclamped(white, p.xy * 4);
            float4 all[7] = {image.Sample(white, -1), image.SampleLevel(tinted, -1, 0), image.Gather(tinted, -1),
                             (float4)depths.SampleCmp(always, 0.5, 0), image[uint2(0, 0)] + samples.Load(0, 0) + list[0],
                             sizes, more};
            return all[p.x];
        })"),
                ::testing::Each(0.0F));
}

TEST_P(MetalEmulation, VerticesAndInstancesPastTheirBuffersReadZero) {
    const Texture row = target(3, 1, Format::rgba32_float);
    gpu().set_target(row);
    gpu().set_topology(Topology::points);
    gpu().set_shaders(shader(Stage::vertex, R"(
        void main(float4 own : OWN, float4 both : BOTH, uint id : SV_VertexID, uint instance : SV_InstanceID,
                  out float4 p : SV_Position, out float4 seen : SEEN) {
            p = float4((id + instance - 1.0) / 1.5, 0, 0, 1);
            seen = float4(own.xw, both.xw);
        })"),
                      shader(Stage::pixel, "float4 main(float4 seen : SEEN) : SV_Target { return seen; }"));
    gpu().set_input_layout(
        layout({{.semantic = "OWN", .format = Format::r32_float},
                {.semantic = "BOTH", .format = Format::rgba32_float, .slot = 1, .instance_step = 2}}));
    gpu().set_vertex_buffer(0, buffer({.data = std::array{5.0F, 6.0F}}), 4);
    gpu().set_vertex_buffer(1, buffer({.data = Float4{7, 0, 0, 8}}), 16);
    gpu().set_index_buffer(buffer({.data = std::array<uint32_t, 3>{0, 1, 2}}), IndexType::uint32);
    gpu().draw_indexed(3);
    EXPECT_THAT(read<float>(row), ElementsAre(5, 1, 7, 8, 6, 1, 7, 8, 0, 1, 7, 8));
    gpu().draw_indirect(buffer({.data = std::array<uint32_t, 4>{1, 3, 0, 0}}));
    EXPECT_THAT(read<float>(row), ElementsAre(5, 1, 7, 8, 5, 1, 7, 8, 5, 1, 0, 0));
}

TEST_P(MetalEmulation, SamplersPastMetal4sLimitAreRefused) {
    std::vector<Sampler> made;
    Result<Sampler> next = device().create_sampler({});
    for (; next && made.size() < 1100; next = device().create_sampler({.max_lod = static_cast<float>(made.size())}))
        made.push_back(*next);
    if (device().info().backend == Backend::metal3) {
        EXPECT_TRUE(next);
        return;
    }
    EXPECT_THAT(next.error().message, HasSubstr("allows 1024 different samplers"));
    device().destroy(made.back());
    gpu().finish();
    EXPECT_TRUE(device().create_sampler({.min_lod = 1}));
}

TEST_P(MetalEmulation, EveryStageSamplesWithItsOwnBorder) {
    const std::string look = R"(
        Texture2D image; SamplerState bordered;
        float border() { return image.SampleLevel(bordered, -1, 0).r; })";
    for (const auto& [stage, red] : {std::pair(Stage::vertex, 0.25F), {Stage::compute, 0.75F}}) {
        gpu().set_texture(stage, 0, texture({}));
        gpu().set_sampler(stage, 0, sampler({.u = Address::border, .border = {red}}));
    }
    const Buffer seen = buffer({.size = 4});
    gpu().set_rw_buffer(Stage::compute, 0, seen);
    gpu().set_shader(Stage::compute, shader(Stage::compute, look + R"(
        RWStructuredBuffer<float> seen; [numthreads(1, 1, 1)] void main() { seen[0] = border(); })"));
    gpu().dispatch(1);
    EXPECT_THAT(read<float>(seen), near({0.75}));

    const Texture color = target(1, 1, Format::r32_float);
    gpu().set_target(color);
    gpu().set_topology(Topology::points);
    gpu().set_shaders(shader(Stage::vertex, look + R"(
        void main(out float4 p : SV_Position, out float red : RED) { p = float4(0, 0, 0, 1); red = border(); })"),
                      shader(Stage::pixel, "float main(float red : RED) : SV_Target { return red; }"));
    gpu().draw(1);
    EXPECT_THAT(read<float>(color), near({0.25}));
}

TEST_P(MetalEmulation, ArraysOfSamplersAndBuffersKeepTheirOwnSettings) {
    const ShaderCode code = import_spirv(glslang("frag", R"(
        layout(binding = 0) uniform texture2D image;
        layout(binding = 0, set = 1) uniform sampler both[2];
        layout(binding = 1) readonly buffer List { float head; float items[]; } lists[2];
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(texture(sampler2D(image, both[0]), vec2(-1)).r, texture(sampler2D(image, both[1]), vec2(-1)).r,
                         lists[0].items[1] + lists[0].head, lists[1].items[1]);
        })"))
                                .value();
    for (const Resource& resource : code.reflection.resources) {
        const uint32_t slot = resource.slot;
        if (resource.kind == ResourceKind::texture) gpu().set_texture(Stage::pixel, slot, texture({}));
        for (uint32_t i = 0; i < 2 && resource.kind == ResourceKind::sampler; ++i)
            gpu().set_sampler(Stage::pixel, slot + i,
                              sampler({.u = Address::border, .border = {0.25F * float(i + 1)}}));
        for (uint32_t i = 0; i < 2 && resource.kind == ResourceKind::buffer; ++i)
            gpu().set_buffer(Stage::pixel, slot + i, {buffer({.data = Float4{1, 2, 3, 4}}), 0, 8 + 4 * i});
    }
    EXPECT_THAT(shade(1, device().create_shader(code).value()), near({0.25, 0.5, 1, 3}));
}

TEST_P(MetalEmulation, ABorderWithNoSlotForItsTwinIsReported) {
    std::string sum = "0";
    for (int i = 0; i < 9; ++i) sum += fmt::format(" + image.Sample(many[{}], -1)", i);
    const Shader pixel = shader(
        Stage::pixel, "Texture2D image; SamplerState many[9]; float4 main() : SV_Target { return " + sum + "; }");
    const Sampler bordered = sampler({.u = Address::border, .border = {0.5F}});
    gpu().set_texture(Stage::pixel, 0, texture({}));
    gpu().set_sampler(Stage::pixel, 6, bordered);
    EXPECT_THAT(shade(1, pixel), near({0.5, 0, 0, 0}));
    gpu().set_sampler(Stage::pixel, 7, bordered);
    shade(1, pixel);
    const std::vector<Error> errors = take_errors();
    ASSERT_EQ(errors.size(), 1U);
    EXPECT_THAT(errors[0].message, HasSubstr("takes a second sampler slot"));
}

TEST_P(MetalEmulation, BuffersReadZeroAndIgnoreWritesBeyondTheirViews) {
    const Buffer in = buffer({.data = std::array<uint32_t, 4>{1, 2, 3, 4}}), out = buffer({.size = 32});
    gpu().set_shader(Stage::compute, shader(Stage::compute, R"(
        struct Pair { uint a, b; };
        StructuredBuffer<Pair> pairs : register(t0);
        ByteAddressBuffer words : register(t1);
        RWStructuredBuffer<uint> results : register(u0);
        RWStructuredBuffer<uint> unbound : register(u1);
        [numthreads(1, 1, 1)] void main() {
            Pair inside = pairs[0], outside = pairs[1];
            results[0] = inside.b * 10 + outside.a;
            uint sum = 0;
            for (uint i = 0; i < 4; sum += words.Load(4 * i++)) {}
            results[1] = sum;
            uint old = 7;
            InterlockedAdd(results[6], 5, old);
            results[2] = old + 100;
            InterlockedCompareExchange(results[7], 0, 5, old);
            InterlockedCompareExchange(results[3], 0, 6, old);
            unbound[0] = 9;
            results[4] = unbound[0] + pairs[-1].a + 200;
            results[5] = 9;
        })"));
    gpu().set_buffer(Stage::compute, 0, {in, 0, 8});
    gpu().set_buffer(Stage::compute, 1, {in, 0, 12});
    gpu().set_rw_buffer(Stage::compute, 0, {out, 0, 20});
    gpu().dispatch(1);
    gpu().dispatch(1);
    EXPECT_THAT(read<uint32_t>(out), ElementsAre(20, 6, 100, 6, 200, 0, 0, 0));
}

TEST_P(MetalEmulation, AnUnboundImageReadsZeroWhateverWasWrittenToIt) {
    gpu().set_shader(Stage::compute, shader(Stage::compute, R"(
        RWTexture2D<uint> image : register(u0); RWBuffer<uint> words : register(u1);
        RWStructuredBuffer<uint4> seen : register(u2);
        [numthreads(1, 1, 1)] void main() {
            uint before, width, height;
            image[uint2(0, 0)] = 5; words[0] = 6;
            InterlockedAdd(image[uint2(0, 0)], 2, before);
            image.GetDimensions(width, height);
            seen[0] = uint4(before, image[uint2(0, 0)], words[0], width);
        })"));
    const Buffer seen = buffer({.size = 16});
    gpu().set_rw_buffer(Stage::compute, 2, seen);
    gpu().set_rw_texture(Stage::compute, 0, texture({.format = Format::r32_uint, .width = 3, .storage = true}));
    gpu().set_rw_buffer(Stage::compute, 1, {buffer({.size = 4}), 0, to_end, Format::r32_uint});
    gpu().dispatch(1);
    EXPECT_THAT(read<uint32_t>(seen), ElementsAre(5, 7, 6, 3));
    gpu().set_rw_texture(Stage::compute, 0, {});
    gpu().set_rw_buffer(Stage::compute, 1, {});
    gpu().dispatch(1);
    EXPECT_THAT(read<uint32_t>(seen), ElementsAre(0, 0, 0, 0));
}

TEST_P(MetalEmulation, AFenceAloneDoesNotWaitForTheGroup) {
    const ShaderCode code = compile(R"(
        RWStructuredBuffer<uint> words : register(u0);
        [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
            if (i & 1) { words[i] = i; AllMemoryBarrier(); words[i] += 10; }
        })",
                                    Stage::compute);
    EXPECT_THAT(to_msl(code).value().text, ::testing::Not(HasSubstr("threadgroup_barrier")));
    const Buffer words = buffer({.size = 16});
    gpu().set_shader(Stage::compute, device().create_shader(code).value());
    gpu().set_rw_buffer(Stage::compute, 0, words);
    gpu().dispatch(1);
    EXPECT_THAT(read<uint32_t>(words), ElementsAre(0, 11, 0, 13));
}

TEST_P(MetalEmulation, SharedMemoryIsReadBeforeTheBarrierThatFollows) {
    gpu().set_shader(Stage::compute, shader(Stage::compute, R"(
        groupshared uint cells[2];
        RWStructuredBuffer<uint> seen : register(u0);
        uint replace(uint i) {
            GroupMemoryBarrierWithGroupSync();
            cells[i] = 7;
            GroupMemoryBarrierWithGroupSync();
            return 10;
        }
        uint sum(uint a, uint b) { return a + b; }
        uint neighbour(uint i) { return sum(cells[1 - i], replace(i)); }
        [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
            cells[i] = i + 1;
            GroupMemoryBarrierWithGroupSync();
            seen[i] = neighbour(i);
        })"));
    const Buffer seen = buffer({.size = 8});
    gpu().set_rw_buffer(Stage::compute, 0, seen);
    gpu().dispatch(1);
    EXPECT_THAT(read<uint32_t>(seen), ElementsAre(12, 11));
}

TEST_P(MetalEmulation, Depth24KeepsEveryBitBothWays) {
    std::vector<uint32_t> depths{0, 1, 0x400000, 0x7FFFFF, 0x800000, 0x800001, 0xFFFFFE, 0xFFFFFF};
    for (uint32_t i = depths.size(); i < 2 * 100; ++i) depths.push_back(i * 2654435761U >> 8);
    const Texture depth = texture({.format = Format::d24_unorm_s8_uint, .width = 100, .height = 2, .data = depths});
    EXPECT_THAT(read<uint32_t>(depth), ElementsAreArray(depths));
    gpu().set_texture(Stage::pixel, 0, depth);
    EXPECT_THAT(shade(1, "Texture2D depth; float4 main() : SV_Target { return depth[uint2(2, 0)]; }"),
                near({0.25, 0, 0, 1}));
}

TEST_P(MetalEmulation, BytesAreCopiedAndWordsFilledAtAnyOffset) {
    std::vector<uint8_t> bytes(200);
    std::iota(bytes.begin(), bytes.end(), 1);
    const Buffer to = buffer({.size = 200});
    gpu().copy(to, {buffer({.data = bytes}), 3, 130}, 1);
    std::vector<uint8_t> expected(200);
    std::copy_n(bytes.begin() + 3, 130, expected.begin() + 1);
    EXPECT_EQ(read<uint8_t>(to), expected);

    constexpr uint32_t words = (1 << 18) + 10;
    const Buffer large = buffer({.size = 4 * words});
    gpu().fill({large, 4, 4 * (words - 2)}, 0x12345678);
    std::vector<uint32_t> filled(words, 0x12345678);
    filled.front() = filled.back() = 0;
    EXPECT_TRUE(read<uint32_t>(large) == filled);
}

TEST_P(MetalEmulation, TexelsAreCopiedBetweenFormats) {
    const Texture from = texture({.width = 2, .data = std::array<uint32_t, 2>{0x01020304, 0x3F800000}});
    for (const Format format : {Format::rgba8_srgb, Format::r32_float, Format::bgra8_unorm}) {
        const Texture to = texture({.format = format, .width = 2});
        gpu().copy(to, from);
        EXPECT_THAT(read<uint32_t>(to), ElementsAre(0x01020304, 0x3F800000)) << info(format).name;
    }
}

TEST_P(MetalEmulation, WhatMetalCannotDoWithSamplesIsReported) {
    const Texture integers = texture({.format = Format::rgba8_uint, .samples = 4});
    gpu().copy(texture({.samples = 4}), integers);
    gpu().resolve(texture({.format = Format::rgba8_uint}), integers);
    gpu().finish();
    const std::vector<Error> errors = take_errors();
    ASSERT_EQ(errors.size(), 2U);
    EXPECT_THAT(errors[0].message, HasSubstr("only from a typeless texture"));
    EXPECT_THAT(errors[1].message, HasSubstr("cannot resolve integers"));
}

TEST_P(MetalEmulation, APixelShaderMayReadLessAndWriteMoreThanThereIs) {
    const Texture color = target(1, 1, Format::rgba32_float);
    gpu().set_target(color);
    gpu().set_depth_stencil({.depth = Compare::never, .front = {.compare = Compare::never}});
    use_pixel_shader(R"(
        float4 main(float4 p : SV_Position, float u : TEXCOORD, out float z : SV_Depth) : SV_Target { z = 0; return u; })");
    gpu().draw(3);
    EXPECT_THAT(read<float>(color), near({0.5, 0.5, 0.5, 0.5}));
}

TEST_P(MetalEmulation, TheSampleMaskHoldsWithNoPixelShader) {
    const Query passed = device().create_query(QueryType::occlusion).value();
    gpu().set_target({}, texture({.format = Format::d32_float, .samples = 4}));
    gpu().set_shaders(cover(), {});
    gpu().set_blend({.sample_mask = 0b0111});
    gpu().begin_query(passed);
    gpu().draw(3);
    gpu().end_query(passed);
    EXPECT_EQ(gpu().query_result(passed, true), 3U);
}

TEST_P(MetalEmulation, MetalsLimitsAreNamed) {
    ShaderCode code = compile("[numthreads(32, 32, 1)] void main() {}", Stage::compute);
    code.reflection.threads[2] = 2;
    EXPECT_THAT(device().create_shader(code).error().message, HasSubstr("2048 threads in a group"));
    code.spirv.push_back(9U << 16);
    EXPECT_EQ(device().create_shader(code).error().code, ErrorCode::invalid_shader);

    std::string sum = "a + b";
    for (int i = 0; i < 28; ++i) sum += fmt::format(" + lists[{}][0]", i);
    gpu().set_shaders(
        shader(Stage::vertex,
               "StructuredBuffer<float4> lists[28]; float4 main(float4 a : A, float4 b : B) : SV_Position { return " +
                   sum + "; }"),
        {});
    gpu().set_input_layout(layout({{.semantic = "A"}, {.semantic = "B", .slot = 1}}));
    gpu().set_target(target());
    gpu().draw(3);
    gpu().finish();
    const std::vector<Error> errors = take_errors();
    ASSERT_EQ(errors.size(), 1U);
    EXPECT_THAT(errors[0].message, HasSubstr("need 32 of Metal's 31 buffer slots"));
}

}  // namespace
}  // namespace planish::test

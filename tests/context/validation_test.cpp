#include <cmath>

#include "support/null_backend.h"

namespace planish::test {
namespace {

using testing::HasSubstr;

/// Starts with a draw that works, for each test to break.
class Validation : public NullDeviceTest {
protected:
    void SetUp() override {
        out = texture({.width = 4, .height = 4, .target = true, .label = "out"});
        gpu().set_target(out);
        pixel = use_pixel_shader(sample_hlsl);
    }

    /// Checks that one error has been reported since the last check.
    void expect(ErrorCode code, const std::string& text) {
        const std::vector<Error> errors = take_errors();
        ASSERT_EQ(errors.size(), 1) << text;
        EXPECT_EQ(to_string(errors[0].code), to_string(code)) << errors[0].message;
        EXPECT_THAT(errors[0].message, HasSubstr(text));
    }

    /// Draws twice, since the second draw must not take the fault for settled, and checks that both are dropped.
    void expect_dropped(ErrorCode code, const std::string& text, uint32_t vertices = 3) {
        for (int i = 0; i < 2; ++i) {
            gpu().draw(vertices);
            expect(code, text);
        }
        gpu().flush();
        EXPECT_EQ(std::exchange(null().drawn_with, {}).size(), std::exchange(good_draws, 0)) << text;
    }

    /// Draws twice, and checks that there is one warning.
    void expect_tolerated(ErrorCode code, const std::string& text) {
        draw_well();
        draw_well();
        expect_warning(code, text);
    }

    void draw_well() {
        gpu().draw(3);
        ++good_draws;
    }

    Texture out;
    Shader pixel;
    size_t good_draws = 0;
};

TEST_F(Validation, AStaleHandleNeverNamesItsSuccessor) {
    const Texture old = texture({});
    device().destroy(old);
    EXPECT_EQ(texture({}).index, old.index);
    gpu().set_texture(Stage::pixel, 0, old);
    expect_tolerated(ErrorCode::stale_handle, "counts as unbound");
    device().destroy(old);
    expect(ErrorCode::stale_handle, "destroy: ");
    gpu().update(Buffer{~0U, 1}, 1);
    expect(ErrorCode::stale_handle, "update: the buffer");

    gpu().set_target(old);
    expect_dropped(ErrorCode::stale_handle, "the texture");
    gpu().set_target(out);
    gpu().set_shader(Stage::pixel, {});
    device().destroy(pixel);
    gpu().set_shader(Stage::pixel, pixel);
    expect_dropped(ErrorCode::stale_handle, "the shader");
}

TEST_F(Validation, WhatIsDestroyedWhileBoundIsFreedOnceItIsUnbound) {
    draw_well();
    gpu().finish();
    const Buffer large = buffer({.size = 1 << 20});
    gpu().set_vertex_buffer(5, large, 4);
    device().destroy(large);
    gpu().finish();
    const int64_t while_bound = null().live_bytes;
    gpu().set_vertex_buffer(5, {}, 0);
    gpu().finish();
    EXPECT_EQ(while_bound - null().live_bytes, 1 << 20);
}

TEST_F(Validation, AViewIsCutToTheDevicesLimit) {
    use_pixel_shader("RWStructuredBuffer<uint4> all : register(u1); void main() { all[0] = 1; }");
    gpu().set_rw_buffer(Stage::pixel, 1, buffer({.size = device().info().max_buffer_view_size + 16}));
    expect_tolerated(ErrorCode::out_of_bounds, "reaches only the first 1073741824");
}

TEST_F(Validation, HandlesOfAnEarlierDeviceAreStale) {
    const Texture image = open({}).value().create_texture({}).value();
    EXPECT_EQ(device().describe(image), nullptr);
    device().destroy(image);
    expect(ErrorCode::stale_handle, "on this device");
    EXPECT_NE(device().describe(out), nullptr);
}

TEST_F(Validation, MissingPieces) {
    gpu().draw_indexed(3);
    expect(ErrorCode::missing_index_buffer, "draw 1: ");
    gpu().dispatch(1);
    expect(ErrorCode::missing_shader, "dispatch 1: no compute shader");
    gpu().set_target({});
    expect_dropped(ErrorCode::missing_target, "set_target");
    gpu().reset_state();
    expect_dropped(ErrorCode::missing_shader, "no vertex shader");
}

TEST_F(Validation, StagesMustFit) {
    gpu().set_shaders(pixel, pixel);
    expect_dropped(ErrorCode::stage_mismatch, "is a pixel shader");
}

TEST_F(Validation, TheLayoutAndItsBuffersMustFeedTheShader) {
    gpu().set_shaders(shader(Stage::vertex, "float4 main(float4 at : TEXCOORD1) : SV_Position { return at; }"), {});
    expect_dropped(ErrorCode::input_layout_mismatch, "no input layout is set");
    gpu().set_input_layout(layout({{"TEXCOORD", 0}}));
    expect_dropped(ErrorCode::input_layout_mismatch, "reads TEXCOORD1, which the layout lacks");

    const Buffer vertices = buffer({.size = 48});
    gpu().set_input_layout(layout({{"TEXCOORD", 1}}));
    gpu().set_vertex_buffer(0, vertices, 2052);
    expect_dropped(ErrorCode::input_layout_mismatch, "a stride of 2052");
    gpu().set_vertex_buffer(0, vertices, 16);
    gpu().draw_indirect(vertices, 40);
    expect(ErrorCode::out_of_bounds, "at offset 40");
}

TEST_F(Validation, ASlotMustHoldWhatTheShaderDeclares) {
    const auto bind = [&](const TextureView& view) { gpu().set_texture(Stage::pixel, 0, view); };
    bind(texture({.format = Format::r32_uint}));
    expect_tolerated(ErrorCode::binding_mismatch, "'image' (t0) of shader 'main' reads float");
    bind(texture({.memory = Memory::readback}));
    expect_dropped(ErrorCode::wrong_usage, "Memory::readback");
    bind(TextureView(texture({})).mip(1));
    expect_dropped(ErrorCode::out_of_bounds, "has 1 mips");
    bind(TextureView(texture({})).as(Format::r32_float));
    expect_dropped(ErrorCode::format_mismatch, "cannot be viewed as r32_float");
    gpu().set_sampler(Stage::pixel, 16, {});
    expect(ErrorCode::out_of_bounds, "set_sampler: there is no slot 16");
}

TEST_F(Validation, AtomicsNeedTexelsOfOneWord) {
    use_pixel_shader(R"(
        RWTexture2D<uint> image : register(u1); RWBuffer<uint> list : register(u2);
        void main() { InterlockedAdd(image[uint2(0, 0)], 1); InterlockedAdd(list[0], 1); })");
    gpu().set_rw_texture(Stage::pixel, 1, texture({.format = Format::r16_uint, .storage = true}));
    expect_tolerated(ErrorCode::binding_mismatch, "(u1) of shader 'main' is changed atomically");
}

TEST_F(Validation, ConstantsAndUniforms) {
    const Shader tinted = use_pixel_shader(tint_hlsl);
    gpu().set_constant_buffer(Stage::pixel, 0, {buffer({.size = 64}), 16});
    expect_dropped(ErrorCode::misaligned, "256");
    gpu().set_uniform(tinted, "tnit", 1);
    expect(ErrorCode::unknown_uniform, "did you mean 'tint'?");
    gpu().set_uniform(tinted, "tint", std::array<float, 5>{});
    expect(ErrorCode::out_of_bounds, "holds 4 values, but 5");
    for (const char* path : {"", "tint[0]", "tint[", "tint.x", ".", "[9999999999999]"})
        EXPECT_FALSE(device().find_uniform(tinted, path)) << path;
    const OptionValue unknown[] = {{"fog", 1}};
    EXPECT_EQ(device().create_shader(compile(tint_hlsl, Stage::pixel), {.options = unknown}).error().code,
              ErrorCode::unknown_uniform);
}

TEST_F(Validation, TargetsMustFit) {
    gpu().set_target(texture({}));
    expect_dropped(ErrorCode::wrong_usage, ".target = true");
    gpu().set_targets({.colors = {out, target(2, 2)}});
    expect_dropped(ErrorCode::target_mismatch, "is 2x2");
    gpu().set_targets({.colors = {out, out}});
    expect_dropped(ErrorCode::target_mismatch, "two targets");
    gpu().set_target(out, target(4, 4));
    expect_dropped(ErrorCode::format_mismatch, "used for depth");
    gpu().set_targets({.colors = {out, target(4, 4)}});
    gpu().set_blend({.targets = {{{.color = {BlendFactor::src1_color}}}}});
    expect_dropped(ErrorCode::target_mismatch, "dual-source");
    gpu().set_viewport({0, 0, NAN, 1});
    expect(ErrorCode::out_of_bounds, "viewport");
}

TEST_F(Validation, NothingUsesAMappedResource) {
    const Texture image = texture({.memory = Memory::dynamic});
    const Buffer constants = buffer({.size = 16, .memory = Memory::dynamic});
    gpu().set_texture(Stage::pixel, 0, image);
    gpu().set_constant_buffer(Stage::vertex, 0, constants);
    draw_well();
    Mapping mapping = gpu().map(constants, Map::no_overwrite);
    expect_dropped(ErrorCode::resource_mapped, "the 16-byte buffer is still mapped");
    EXPECT_FALSE(gpu().map(constants, Map::discard));
    expect(ErrorCode::resource_mapped, "map: ");
    mapping.write(Float4{}, 1);
    expect(ErrorCode::out_of_bounds, "do not fit");
    mapping.unmap();
    draw_well();
    mapping = gpu().map(image, Map::write);
    expect_dropped(ErrorCode::resource_mapped, "texture is still mapped");
}

TEST_F(Validation, NoDrawFetchesFromABufferThatIsMappedForAppending) {
    const Buffer vertices = buffer({.size = 48, .memory = Memory::dynamic});
    const Buffer other = buffer({.size = 48, .memory = Memory::dynamic});
    gpu().set_shaders(shader(Stage::vertex, "float4 main(float4 at : TEXCOORD1) : SV_Position { return at; }"), {});
    gpu().set_input_layout(layout({{"TEXCOORD", 1}}));
    gpu().set_vertex_buffer(0, vertices, 16);
    for (const auto& [first, second] : {std::pair(vertices, other), std::pair(other, vertices)}) {
        draw_well();
        std::array mappings{gpu().map(first, Map::no_overwrite), gpu().map(second, Map::no_overwrite)};
        mappings[first == vertices].unmap();
        expect_dropped(ErrorCode::resource_mapped, "still mapped");
    }
}

TEST_F(Validation, Transfers) {
    const Buffer plain = buffer({.size = 16}), dynamic = buffer({.size = 16, .memory = Memory::dynamic});
    gpu().update(plain, Float4{}, 4);
    expect(ErrorCode::out_of_bounds, "a range of 16 at offset 4");
    gpu().copy(plain, {dynamic, 8, UINT32_MAX});
    expect(ErrorCode::out_of_bounds, "has 16 bytes");
    gpu().fill(dynamic, 0);
    expect(ErrorCode::wrong_usage, "Memory::dynamic");
    gpu().copy(plain, {plain, 0, 8}, 4);
    expect(ErrorCode::input_is_target, "overlap");
    gpu().fill({plain, 2}, 0);
    expect(ErrorCode::misaligned, "multiples of 4");
    EXPECT_FALSE(gpu().map(plain, Map::write));
    expect(ErrorCode::wrong_usage, "Memory::dynamic");

    gpu().update(out, {Float4{}});
    expect(ErrorCode::out_of_bounds, "take 64 bytes, but 16");
    gpu().update(out, {Float4{}}, {.x = 3, .width = UINT32_MAX});
    expect(ErrorCode::out_of_bounds, "lies outside");
    gpu().update(texture({.format = Format::bc1_unorm, .width = 8, .height = 8}), {Float4{}}, {.x = 2});
    expect(ErrorCode::misaligned, "blocks");
    const Texture blocks = texture({.format = Format::bc1_unorm, .width = 4, .height = 4, .mips = 2});
    gpu().copy_region({blocks, 1}, {}, blocks);
    expect(ErrorCode::misaligned, "only part of one");
    gpu().copy_region(texture({.format = Format::d16_unorm, .width = 2, .memory = Memory::readback}), {1},
                      target(1, 1, Format::d16_unorm));
    expect(ErrorCode::misaligned, "an even texel");
    gpu().copy(out, target(4, 4, Format::r8_unorm));
    expect(ErrorCode::format_mismatch, "differ in texel size");
    gpu().copy_region({out, 1}, {}, out);
    expect(ErrorCode::out_of_bounds, "lacks mip 1");
    gpu().resolve(out, out);
    expect(ErrorCode::wrong_usage, "multisampled");
    EXPECT_EQ(gpu().read(texture({.samples = 4})).error().code, ErrorCode::wrong_usage);
}

TEST_F(Validation, QueriesAndLabels) {
    const Query query = device().create_query(QueryType::occlusion).value();
    gpu().end_query(query);
    expect(ErrorCode::query_misuse, "has not begun");
    gpu().begin_query(query);
    gpu().begin_query(query);
    expect(ErrorCode::query_misuse, "already begun");
    EXPECT_FALSE(gpu().query_result(query, true));
    expect(ErrorCode::query_misuse, "has not ended");
    device().destroy(query);
    draw_well();
    gpu().pop_label();
    expect(ErrorCode::unbalanced_label, "no label");
}

TEST_F(Validation, Descriptors) {
    const Float4 data{};
    const std::pair<TextureDesc, ErrorCode> textures[] = {
        {{.width = 0}, ErrorCode::invalid_argument},
        {{.width = 4, .mips = 4}, ErrorCode::invalid_argument},
        {{.depth = 2}, ErrorCode::invalid_argument},
        {{.type = TextureType::cube, .width = 2}, ErrorCode::invalid_argument},
        {{.samples = 3}, ErrorCode::invalid_argument},
        {{.memory = Memory::dynamic, .target = true}, ErrorCode::invalid_argument},
        {{.width = UINT32_MAX, .height = UINT32_MAX}, ErrorCode::out_of_bounds},
        {{.width = 8, .data = data}, ErrorCode::out_of_bounds},
        {{.data = data}, ErrorCode::out_of_bounds},
        {{.samples = 2}, ErrorCode::unsupported_feature},
        {{.format = Format::none}, ErrorCode::unsupported_feature},
    };
    for (const auto& [desc, code] : textures)
        EXPECT_EQ(to_string(device().create_texture(desc).error().code), to_string(code));
    EXPECT_EQ(device().create_buffer({}).error().code, ErrorCode::invalid_argument);
    EXPECT_EQ(device().create_buffer({.size = 4, .data = data}).error().code, ErrorCode::out_of_bounds);
    EXPECT_EQ(device().create_sampler({.min_lod = 2, .max_lod = 1}).error().code, ErrorCode::invalid_argument);
    EXPECT_EQ(device().create_input_layout(std::vector<VertexAttribute>{{"a"}, {"A"}}).error().code,
              ErrorCode::invalid_argument);
}

TEST(DefaultErrors, ArePrintedByNameAndDoNotFloodTheTerminal) {
    context::Reporter reporter({});
    testing::internal::CaptureStderr();
    for (int i = 0; i < 100; ++i) reporter.report({ErrorCode::stale_handle, "gone"}, "draw 212");
    const std::string printed = testing::internal::GetCapturedStderr();
    EXPECT_THAT(printed, testing::StartsWith("planish: draw 212: stale-handle: gone\n"));
    EXPECT_EQ(std::count(printed.begin(), printed.end(), '\n'), 8);
}

}  // namespace
}  // namespace planish::test

// What Flycast, PPSSPP and the SDK's samples do on Direct3D 11, and its debug layer at most remarks on.
#include "context/habits/rungs.h"

namespace planish::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Direct3dHabits = OnEachRung;
PLANISH_ON_EACH_RUNG(Direct3dHabits);

constexpr std::string_view load_plus_one_hlsl = "Texture2D t; float4 main() : SV_Target { return t.Load(0) + 1; }";

TEST_P(Direct3dHabits, AShortConstantBufferReadsZeroPastItsEnd) {
    use_pixel_shader(R"(
        cbuffer B : register(b0) { float4 tint; float4 bones[256]; };
        float4 main() : SV_Target { return tint + bones[0] * 10 + bones[200]; })");
    for (const Memory memory : {Memory::gpu, Memory::dynamic}) {
        const Buffer constants = buffer({.memory = memory, .data = std::vector<float>(2048, 1)});
        gpu().set_constant_buffer(Stage::pixel, 0, {constants, 256, 24});
        EXPECT_EQ(drawn(), (Float4{11, 11, 1, 1}));
        gpu().draw(3);
        gpu().update(constants, Float4{2, 3, 4, 5}, 256);
        gpu().draw(3);
        EXPECT_THAT(read<Float4>(out), ElementsAre(Float4{12, 13, 4, 5}));
    }
    expect_warning(ErrorCode::short_constant_buffer, "draw 1: 'B' (b0) of shader 'main' takes 4112 bytes");
    EXPECT_EQ(gpu().statistics().errors, 0);
    EXPECT_EQ(gpu().statistics().warnings, 1);
}

TEST_P(Direct3dHabits, AShortConstantBufferMayHaveBeenWrittenByTheGpu) {
    use_pixel_shader("cbuffer B : register(b0) { float4 tint, unread; }; float4 main() : SV_Target { return tint; }");
    const Buffer constants = buffer({.size = 16});
    gpu().set_constant_buffer(Stage::pixel, 0, constants);
    gpu().copy(constants, buffer({.data = Float4{1, 2, 3, 4}}));
    EXPECT_EQ(drawn(), (Float4{1, 2, 3, 4}));
    expect_warning(ErrorCode::short_constant_buffer);
}

TEST_P(Direct3dHabits, ADynamicBufferMayBeCopiedInto) {
    const Buffer filled = buffer({.size = 8}),
                 dynamic = buffer({.memory = Memory::dynamic, .data = std::array{1, 2, 3}});
    gpu().fill(filled, 7);
    gpu().copy(dynamic, {filled, 4}, 4);
    gpu().copy(dynamic, {dynamic, 8}, 0);
    EXPECT_THAT(read<int>(dynamic), ElementsAre(3, 7, 3));
    expect_warning(ErrorCode::wrong_usage, "the CPU makes the copy");
}

TEST_P(Direct3dHabits, AViewEndsWithItsBuffer) {
    use_pixel_shader("StructuredBuffer<float4> b; float4 main() : SV_Target { return b[0]; }");
    gpu().set_buffer(Stage::pixel, 0, {buffer({.data = Float4{1, 2, 3, 4}}), 0, 4096});
    EXPECT_EQ(drawn(), (Float4{1, 2, 3, 4}));
    expect_warning(ErrorCode::out_of_bounds, "past the end of the 16-byte buffer");
}

TEST_P(Direct3dHabits, ASamplersComparisonIsIgnoredByAPlainSample) {
    use_pixel_shader(sample_hlsl);
    gpu().set_texture(Stage::pixel, 0, texture({.data = Rgba{255, 0, 255, 0}}));
    gpu().set_sampler(Stage::pixel, 0, sampler({.compare = Compare::always, .anisotropy = 0}));
    EXPECT_EQ(drawn(), (Float4{1, 0, 1, 0}));
    expect_warning(ErrorCode::binding_mismatch, "without a comparison");
}

TEST_P(Direct3dHabits, ASamplerWithoutAComparisonComparesLessOrEqual) {
    use_pixel_shader(R"(
        Texture2D t; SamplerComparisonState s;
        float4 main() : SV_Target { return float4(t.SampleCmpLevelZero(s, 0.5, 0.25), t.SampleCmpLevelZero(s, 0.5, 0.75), 0, 0); })");
    gpu().set_texture(Stage::pixel, 0, texture({.format = Format::d32_float, .data = 0.5F}));
    gpu().set_sampler(Stage::pixel, 0, sampler({Filter::point, Filter::point, Filter::point}));
    EXPECT_EQ(drawn(), (Float4{1, 0, 0, 0}));
    expect_warning(ErrorCode::binding_mismatch, "with a comparison");
}

TEST_P(Direct3dHabits, ATargetThatIsStillBoundAsATextureReadsZero) {
    use_pixel_shader(load_plus_one_hlsl);
    gpu().set_texture(Stage::pixel, 0, out);
    EXPECT_THAT(drawn(), Each(1));
    expect_warning(ErrorCode::input_is_target, "counts as unbound");

    const Texture next = target(1, 1, Format::rgba32_float);
    gpu().set_target(next);
    gpu().draw(3);
    EXPECT_THAT(read<Float4>(next)[0], Each(2));
}

TEST_P(Direct3dHabits, WhatACallWritesAtAURegisterReadsZeroAtATRegister) {
    const Buffer words = buffer({.data = std::array{5, 6}});
    gpu().set_shader(Stage::compute, shader(Stage::compute, R"(
        StructuredBuffer<int> from; RWStructuredBuffer<int> to;
        [numthreads(1, 1, 1)] void main() { to[1] = from[0] + 1; })"));
    gpu().set_buffer(Stage::compute, 0, words);
    gpu().set_rw_buffer(Stage::compute, 0, words);
    gpu().dispatch(1);
    EXPECT_THAT(read<int>(words), ElementsAre(5, 1));
    expect_warning(ErrorCode::input_is_target, "dispatch 1: 'from' (t0)");
}

TEST_P(Direct3dHabits, ASlotThatHoldsAnotherKindOfThingReadsZero) {
    use_pixel_shader(load_plus_one_hlsl);
    for (const Texture wrong :
         {texture({.type = TextureType::texture_3d, .data = ~0U}), texture({.format = Format::r32_uint, .data = 7})}) {
        gpu().set_texture(Stage::pixel, 0, wrong);
        EXPECT_THAT(drawn(), Each(1));
    }
    gpu().set_buffer(Stage::pixel, 0, buffer({.data = ~0U}));
    EXPECT_THAT(drawn(), Each(1));
    expect_warning(ErrorCode::binding_mismatch, "is not the Texture2D");
}

TEST_P(Direct3dHabits, WhatIsDestroyedWhileBoundLastsUntilItIsUnbound) {
    const Shader vertex =
        shader(Stage::vertex, "float4 main(float2 at : AT) : SV_Position { return float4(at, 0, 1); }");
    const Shader pixel = shader(Stage::pixel, R"(
        Texture2D t; SamplerState s; cbuffer B { float4 tint; };
        float4 main() : SV_Target { return t.Sample(s, 1.25) + tint; })");
    const Texture image = texture({.width = 2, .data = std::array<uint32_t, 2>{~0U, 0}});
    const Sampler wrap = sampler({.u = Address::wrap});
    const Buffer constants = buffer({.data = Float4{1, 2, 3, 4}});
    const Buffer corners = buffer({.data = std::array<float, 6>{-1, -1, 3, -1, -1, 3}});
    const InputLayout inputs = layout({{"AT", 0, Format::rg32_float}});
    gpu().set_shaders(vertex, pixel);
    gpu().set_texture(Stage::pixel, 0, image);
    gpu().set_sampler(Stage::pixel, 0, wrap);
    gpu().set_constant_buffer(Stage::pixel, 0, constants);
    gpu().set_vertex_buffer(0, corners, 8);
    gpu().set_input_layout(inputs);
    device().destroy(vertex, pixel, image, wrap, constants, corners, inputs);
    gpu().push_state();
    gpu().reset_state();
    gpu().finish();
    gpu().pop_state();
    EXPECT_EQ(drawn(), (Float4{2, 3, 4, 5}));
    expect_warning(ErrorCode::stale_handle, "destroyed while bound");

    gpu().update(constants, Float4{});
    EXPECT_THAT(take_errors(), ElementsAre(testing::Field(&Error::code, ErrorCode::stale_handle)));
    gpu().set_texture(Stage::pixel, 0, {});
    gpu().finish();
    gpu().set_texture(Stage::pixel, 0, image);
    EXPECT_EQ(drawn(), (Float4{1, 2, 3, 4}));
    expect_warning(ErrorCode::stale_handle, "counts as unbound");
}

TEST_P(Direct3dHabits, APixelInputThatTheVertexShaderLacksReadsZero) {
    use_pixel_shader(R"(
        float4 main(float4 lacked : COLOR, float4 wider : TEXCOORD) : SV_Target { return lacked + wider + 1; })");
    EXPECT_EQ(drawn(), (Float4{1.5, 1.5, 1, 1}));
    use_pixel_shader("float4 main(uint2 other_type : TEXCOORD) : SV_Target { return other_type.xyxy + 2; }");
    EXPECT_THAT(drawn(), Each(2));
    expect_warning(ErrorCode::stage_mismatch, "pixel shader 'main' reads");
}

TEST_P(Direct3dHabits, APixelInputThatIsNeverReadIsNoFault) {
    use_pixel_shader("float4 main(float4 unread : COLOR, float2 uv : TEXCOORD) : SV_Target { return uv.xyxy; }");
    EXPECT_THAT(drawn(), Each(0.5));
}

TEST_P(Direct3dHabits, AnOutputOfTheWrongTypeCostsOnlyItsOwnTarget) {
    const Texture ids = texture({.format = Format::r8_uint, .target = true, .data = uint8_t{7}});
    gpu().set_targets({.colors = {out, ids}});
    use_pixel_shader("void main(out float4 a : SV_Target0, out float4 b : SV_Target1) { a = b = 2; }");
    EXPECT_THAT(drawn(), Each(2));
    EXPECT_THAT(read<uint8_t>(ids), ElementsAre(7));
    expect_warning(ErrorCode::target_mismatch, "writes float to target 1");
}

TEST_P(Direct3dHabits, ClipPlanesApplyUnderALargerDepthBuffer) {
    const Texture pair = target(2, 1);
    gpu().set_target(pair, target(8, 8, Format::d24_unorm_s8_uint));
    gpu().set_shaders(shader(Stage::vertex, R"(
        cbuffer C : register(b0) { float4 plane; };
        [clipplanes(plane)] float4 main(uint i : SV_VertexID) : SV_Position {
            return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0.5, 1);
        })"),
                      shader(Stage::pixel, "float4 main() : SV_Target { return 1; }"));
    gpu().set_constant_buffer(Stage::vertex, 0, buffer({.data = Float4{1, 0, 0, 0}}));
    gpu().draw(3);
    EXPECT_THAT(read<uint32_t>(pair), ElementsAre(0, ~0U));
}

using DefaultWarnings = DeviceTest;

TEST_F(DefaultWarnings, GoToStandardErrorAndNeverToTheErrorCallback) {
    const Device plain =
        open({.backend = desc_.backend, .on_error = [](const Error& error) { ADD_FAILURE() << error.message; }})
            .value();
    const Shader pixel =
        plain.create_shader(compile("float a[2]; float4 main() : SV_Target { return a[1]; }", Stage::pixel)).value();
    plain.wait_for_compiles();
    testing::internal::CaptureStderr();
    for (int i = 0; i < 3; ++i) plain.context().set_uniform(pixel, "a", Float4{});
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "planish: set_uniform: warning: out-of-bounds: uniform 'a' holds 2 values, but 4 were given, so the rest "
              "are ignored\n");
}

}  // namespace
}  // namespace planish::test

#include "planish/effect.h"

#include <gmock/gmock.h>

#include <cstring>

#include "support/device.h"

namespace planish {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Texel = std::array<float, 4>;

constexpr std::string_view covering_vertex_shader = R"(
    float4 vs(uint id : SV_VertexID) : SV_Position { return float4(id == 2 ? 3 : -1, id == 1 ? 3 : -1, 0, 1); }
    #define PASS(name, ps) pass name { VertexShader = compile vs_4_0 vs(); PixelShader = compile ps_4_0 ps;
)";

class EffectTest : public ::testing::Test {
protected:
    Effect load(const std::string& text, std::span<const OptionValue> options = {}, const SourceDesc& desc = {}) {
        return Effect::create(device_,
                              ShaderSource::parse(std::string(covering_vertex_shader) + text, "test.fx", desc).value(),
                              options)
            .value();
    }

    Texel draw_again() {
        gpu_.set_target(target_);
        gpu_.draw(3);
        Texel texel{};
        std::memcpy(texel.data(), gpu_.read(target_)->data(), sizeof texel);
        return texel;
    }

    Texel draw(Effect& effect, std::string_view technique) {
        effect.use(effect.pass(technique).value()).value();
        return draw_again();
    }

    /// Two texels, left and right.
    Texture pair(float left, float right) {
        return device_.create_texture({.format = Format::r32_float, .width = 2, .data = std::array{left, right}})
            .value();
    }

    Device device_ = Device::create({.backend = test::backend_under_test(),
                                     .on_error = [](const Error& error) { ADD_FAILURE() << error.message; },
                                     .driver_validation = true})
                         .value();
    Context& gpu_ = device_.context();
    Texture target_ = device_.create_texture({.format = Format::rgba32_float, .target = true}).value();
};

constexpr const char* two_techniques = R"(
    float scale = 2;
    float weights[3] = {1, 2, 3};
    struct Light { float2 at; int kind; };
    cbuffer Lights { Light lights[2]; };
    Texture2D never_read;
    float4 plain() : SV_Target { return float4(scale, weights[0], weights[1], weights[2]); }
    float4 lit() : SV_Target { return float4(lights[1].at, lights[1].kind, scale + weights[2]); }
    technique Plain { PASS(first, plain()) } PASS(second, lit()) } }
    technique Lit { PASS(only, lit()) } })";

TEST_F(EffectTest, ARasterizerStateTurnsTheScissorTestOnAndOff) {
    const std::string shader = "float shade; float4 ps() : SV_Target { return shade; }";
    Effect effect = load(shader + R"(
        RasterizerState clipped { CullMode = None; ScissorEnable = true; };
        RasterizerState whole { CullMode = None; };
        technique Clipped { PASS(p, ps()) SetRasterizerState(clipped); } }
        technique Whole { PASS(p, ps()) SetRasterizerState(whole); } }
        technique Clipped9 { PASS(p, ps()) CullMode = None; ScissorTestEnable = true; } }
        technique Whole9 { PASS(p, ps()) CullMode = None; ScissorTestEnable = false; } })");
    gpu_.set_scissor({});
    float shade = 0;
    for (const std::string version : {"", "9"}) {
        effect.set("shade", ++shade).value();
        EXPECT_EQ(draw(effect, "Whole" + version)[0], shade);
        effect.set("shade", -1).value();
        EXPECT_EQ(draw(effect, "Clipped" + version)[0], shade);
    }
    Effect silent =
        load(shader + "RasterizerState r { CullMode = None; }; technique T { PASS(p, ps()) SetRasterizerState(r); } }");
    EXPECT_EQ(draw(silent, "T")[0], shade);
}

TEST_F(EffectTest, Direct3D9sDepthBiasIsADepthInAnyFormat) {
    Effect effect = load(R"(
        float4 deep(uint id : SV_VertexID) : SV_Position { return vs(id) + float4(0, 0, 0.0625, 0); }
        technique T { pass { VertexShader = compile vs_3_0 deep(); CullMode = None; ZFunc = Always; DepthBias = 0.125; } })");
    effect.use(effect.pass().value()).value();
    const auto depth_in = [&](Format format, auto stored) {
        const Texture depth = device_.create_texture({.format = format, .target = true}).value();
        gpu_.set_target({}, depth);
        gpu_.draw(3);
        std::memcpy(&stored, gpu_.read(depth)->data(), sizeof stored);
        return stored;
    };
    EXPECT_NEAR(depth_in(Format::d32_float, 0.0F), 0.1875, 1e-4);
    EXPECT_NEAR(depth_in(Format::d16_unorm, uint16_t{}) / 0x1p16, 0.1875, 1e-4);
    EXPECT_NEAR((depth_in(Format::d24_unorm_s8_uint, uint32_t{}) & 0xFFFFFF) / 0x1p24, 0.1875, 1e-4);
}

TEST_F(EffectTest, Direct3D9sStatesLastThroughTheirTechnique) {
    Effect effect = load(R"(
        float4 ps() : SV_Target { return 2; }
        technique T { PASS(first, ps()) AlphaBlendEnable = true; DestBlend = Zero; } PASS(second, ps()) DestBlend = One; } }
        technique Other { PASS(only, ps()) DestBlend = One; } })");
    target_ = device_.create_texture({.format = Format::rgba16_float, .target = true}).value();
    const auto draw_half = [&](const EffectPass& pass) {
        effect.use(pass).value();
        gpu_.set_target(target_);
        gpu_.draw(3);
        uint16_t red = 0;
        std::memcpy(&red, gpu_.read(target_)->data(), sizeof red);
        return red;
    };
    constexpr uint16_t two = 0x4000, four = 0x4400;
    EXPECT_EQ(draw_half(effect.pass("T", 0).value()), two);
    EXPECT_EQ(draw_half(effect.pass("T", 1).value()), four);
    EXPECT_EQ(draw_half(effect.pass("Other").value()), two);
}

TEST_F(EffectTest, APixelShaderLastsUntilAPassSetsAnother) {
    const Effect effect = load(R"(
        float4 ps() : SV_Target { return 2; }
        technique T {
            PASS(first, ps()) }
            pass kept { VertexShader = compile vs_4_0 vs(); }
            pass none { VertexShader = compile vs_4_0 vs(); PixelShader = NULL; }
        })");
    EXPECT_EQ(effect.pass("T", "kept")->pixel, effect.pass("T", "first")->pixel);
    EXPECT_FALSE(effect.pass("T", "none")->pixel);
}

TEST_F(EffectTest, AShaderThatUniformsChooseServesOnlyForTheirDefaults) {
    Effect effect = load(R"(
        float4 ps(uniform float shade) : SV_Target { return shade; }
        PixelShader shaders[] = {compile ps_4_0 ps(1), compile ps_4_0 ps(2), compile ps_4_0 ps(3)};
        int indices[] = {2, 1};
        int which;
        int computed() { return which + 1; }
        technique Chosen { pass { VertexShader = compile vs_4_0 vs(); PixelShader = (shaders[indices[which]]); } }
        technique Fixed { pass { VertexShader = compile vs_4_0 vs(); PixelShader = (shaders[1]); } }
        technique Computed { pass { VertexShader = compile vs_4_0 vs(); PixelShader = (shaders[computed()]); } })");
    EXPECT_EQ(draw(effect, "Chosen")[0], 3);
    effect.set("which", 1).value();
    EXPECT_THAT(effect.use(effect.pass("Chosen").value()).error().message, HasSubstr("'which' chooses a shader"));
    EXPECT_EQ(draw(effect, "Fixed")[0], 2);
    effect.set("which", 0).value();
    EXPECT_EQ(draw(effect, "Chosen")[0], 3);
    EXPECT_EQ(effect.pass("Computed").error().code, ErrorCode::unsupported_feature);
}

TEST_F(EffectTest, UniformsStartFromDefaultsAndReachEveryPass) {
    Effect effect = load(two_techniques);
    EXPECT_THAT(draw(effect, "Plain"), ElementsAre(2, 1, 2, 3));
    const EffectParameter scale = effect.parameter("scale").value();
    effect.set(scale, 5).value();
    EXPECT_THAT(draw_again(), ElementsAre(5, 1, 2, 3));
    effect.set("lights[1]", std::array{0.5F, 0.25F, 9.0F}).value();
    EXPECT_THAT(draw(effect, "Lit"), ElementsAre(0.5, 0.25, 9, 8));
}

TEST_F(EffectTest, PartsAndWholesApplyInOrder) {
    Effect effect = load(two_techniques);
    effect.set("weights", std::array{4, 5, 6}).value();
    effect.set("weights[2]", 7).value();
    effect.set("weights", 8).value();
    EXPECT_THAT(draw(effect, "Plain"), ElementsAre(2, 8, 5, 7));
    effect.set("weights", std::array{0, 0, 10}).value();
    EXPECT_EQ(draw(effect, "Lit")[3], 12);
}

TEST_F(EffectTest, VposHasWholePixelCentresOnlyUnderModel3) {
    Effect effect = load(R"(
        float4 ps(float2 at : VPOS) : COLOR { return at.xyxy; }
        technique Old { pass { VertexShader = compile vs_4_0 vs(); PixelShader = compile ps_3_0 ps(); } }
        technique New { PASS(p, ps()) } })");
    EXPECT_THAT(draw(effect, "Old"), ElementsAre(0, 0, 0, 0));
    EXPECT_THAT(draw(effect, "New"), ElementsAre(0.5, 0.5, 0.5, 0.5));
}

TEST_F(EffectTest, TheFirstOfTwoDefinitionsCountsInObs) {
    Effect effect = load(R"(
        float wrap(float x) { return x - floor(x); }
        float wrap(float x) { return x; }
        float4 ps() : TARGET { return wrap(1.25); }
        technique Draw { pass { vertex_shader = vs(id); pixel_shader = ps(); } })");
    EXPECT_THAT(draw(effect, "Draw"), ElementsAre(0.25, 0.25, 0.25, 0.25));
}

TEST_F(EffectTest, ShadersOfALargeEffectReflectOnlyTheirOwnUniforms) {
    std::string uniforms;
    for (int i = 0; i < 4000; ++i) uniforms += "float u" + std::to_string(i) + " = " + std::to_string(i) + ";";
    uniforms += "float4 flat(uniform float k) : SV_Target { return k; }";
    for (int i = 0; i < 40; ++i) uniforms += "technique { PASS(p, flat(" + std::to_string(i) + ")) } }";
    Effect effect = load(uniforms + R"(
        float4 ps() : SV_Target { return float4(u1, u150, u299, 0); }
        technique T { PASS(p, ps()) } })");
    EXPECT_EQ(device_.describe(effect.pass("T")->pixel)->resources.at(0).uniforms.size(), 3U);
    effect.set("u150", 7).value();
    effect.set("u151", 8).value();
    EXPECT_THAT(draw(effect, "T"), ElementsAre(1, 7, 299, 0));
}

TEST_F(EffectTest, RefusesStatesThatWouldChangeInterpolation) {
    const Effect effect = load(R"(
        technique Flat { pass { ShadeMode = Flat; } }
        technique Wrapped { pass { Wrap3 = U | V; } }
        technique Plain { pass { ShadeMode = Gouraud; Wrap0 = 0; } })");
    EXPECT_EQ(effect.pass("Flat").error().code, ErrorCode::unsupported_feature);
    EXPECT_EQ(effect.pass("Wrapped").error().code, ErrorCode::unsupported_feature);
    EXPECT_TRUE(effect.pass("Plain"));
}

TEST_F(EffectTest, PassesShareTheirShaders) {
    const Effect effect = load(two_techniques);
    const EffectPass second = effect.pass("Plain", "second").value();
    EXPECT_EQ(second.technique_passes, 2U);
    EXPECT_EQ(second.pixel, effect.pass("Lit")->pixel);
    EXPECT_NE(second.pixel, effect.pass("Plain")->pixel);
}

TEST_F(EffectTest, NamesEachMistake) {
    Effect effect = load(two_techniques);
    const Error uniform = effect.set("scael", 1).error();
    EXPECT_EQ(uniform.code, ErrorCode::unknown_uniform);
    EXPECT_THAT(uniform.message, HasSubstr("did you mean 'scale'?"));
    EXPECT_EQ(effect.pass("Plan").error().code, ErrorCode::unknown_technique);
    EXPECT_THAT(effect.pass("Plain", "frist").error().message, HasSubstr("did you mean 'first'?"));
    EXPECT_EQ(effect.pass("Plain", 2).error().code, ErrorCode::unknown_technique);
    EXPECT_FALSE(effect.set("weights[3]", 1));
    EXPECT_EQ(effect.set("scale", std::array{1, 2}).error().code, ErrorCode::out_of_bounds);
    EXPECT_EQ(effect.set("scale", target_).error().code, ErrorCode::binding_mismatch);
    EXPECT_TRUE(effect.set("never_read", target_));

    Effect other = load(two_techniques);
    EXPECT_EQ(other.use(effect.pass().value()).error().code, ErrorCode::stale_handle);
    EXPECT_EQ(other.set(effect.parameter("scale").value(), 1).error().code, ErrorCode::stale_handle);
}

TEST_F(EffectTest, BindsTexturesBuffersAndTheFilesSamplers) {
    Effect effect = load(R"(
        Texture2D<float> map;
        StructuredBuffer<float> table;
        SamplerState wrapping { Filter = MIN_MAG_MIP_POINT; AddressU = Wrap; };
        SamplerState clamping;
        float4 ps() : SV_Target {
            return float4(map.Sample(wrapping, float2(1.25, 0)), map.Sample(clamping, float2(1.25, 0)), table[1], 1);
        }
        technique T { PASS(P, ps()) } })");
    EXPECT_THAT(draw(effect, "T"), ElementsAre(0, 0, 0, 1));
    effect.set("map", pair(10, 20)).value();
    effect.set("table", device_.create_buffer({.data = std::array{3.0F, 4.0F}}).value()).value();
    EXPECT_THAT(draw(effect, "T"), ElementsAre(10, 20, 4, 1));
    effect.set("wrapping", device_.create_sampler().value()).value();
    EXPECT_EQ(draw(effect, "T")[0], 20);
}

TEST_F(EffectTest, EachElementOfAnArrayHasItsOwnStates) {
    Effect effect = load(R"(
        texture left, right;
        sampler2D maps[2] = {sampler_state { Texture = <left>; }, sampler_state { Texture = <right>; AddressU = Clamp; }};
        BlendState blends[2] { {}, { RenderTargetWriteMask[0] = 3; } };
        float4 ps() : SV_Target { return float4(tex2D(maps[0], float2(1.25, 0)).x, tex2D(maps[1], float2(1.25, 0)).x, 1, 1); }
        technique T { PASS(P, ps()) SetBlendState(blends[1], float4(0, 0, 0, 0), 0xffffffff); } })");
    effect.set("left", pair(10, 20)).value();
    effect.set("right", pair(30, 40)).value();
    EXPECT_THAT(draw(effect, "T"), ElementsAre(10, 40, 0, 0));
}

TEST_F(EffectTest, Direct3D9SamplersNameTheirTextures) {
    Effect effect = load(R"(
        texture picture, other;
        sampler2D map : register(s0) = sampler_state { Texture = <picture>; };
        float4 ps() : SV_Target { return tex2D(map, float2(1.25, 0)).x; }
        technique Wrapped { PASS(P, ps()) } }
        technique Overridden { PASS(P, ps()) AddressU[0] = Clamp; Texture[0] = <other>; } })");
    effect.set("picture", pair(10, 20)).value();
    effect.set("other", pair(30, 40)).value();
    EXPECT_EQ(draw(effect, "Wrapped")[0], 10);
    EXPECT_EQ(draw(effect, "Overridden")[0], 40);
}

TEST_F(EffectTest, AppliesPassStatesAndArguments) {
    Effect effect = load(R"(
        float4 ps(uniform float value) : SV_Target { return value; }
        technique Replace { PASS(P, ps(1)) } }
        technique Add { PASS(P, ps(2)) AlphaBlendEnable = true; DestBlend = One; ColorWriteEnable = 3; } }
        technique Culled { PASS(P, ps(4)) CullMode = CW; } }
        technique Tested { PASS(P, ps(8)) AlphaTestEnable = true; } })");
    EXPECT_THAT(draw(effect, "Replace"), ElementsAre(1, 1, 1, 1));
    EXPECT_THAT(draw(effect, "Add"), ElementsAre(3, 3, 1, 1));
    EXPECT_THAT(draw(effect, "Culled"), ElementsAre(3, 3, 1, 1));
    EXPECT_EQ(effect.pass("Tested").error().code, ErrorCode::unsupported_feature);
}

TEST_F(EffectTest, APassThatNeedsWhatMetalLacksLeavesTheOthersUsable) {
    Effect effect = load(R"(
        struct Corner { float4 position : SV_Position; };
        [domain("tri")] Corner ds(const OutputPatch<Corner, 3> c) { return c[0]; }
        float4 squared(Corner c) : SV_Target { double x = c.position.x; return x * x; }
        float4 ps() : SV_Target { return 7; }
        technique Grass { PASS(P, ps()) DomainShader = compile ds_5_0 ds(); } }
        technique Exact { PASS(P, squared()) } }
        technique Plain { PASS(P, ps()) } })");
    EXPECT_THAT(effect.pass("Grass").error().message, HasSubstr("tessellation"));
    EXPECT_THAT(effect.pass("Exact").error().message, HasSubstr("doubles"));
    EXPECT_THAT(draw(effect, "Plain"), ElementsAre(7, 7, 7, 7));
}

TEST_F(EffectTest, SetsOptionsAtCreation) {
    const OptionValue taps[] = {{"taps", 9}};
    Effect effect = load("int taps; float4 ps() : SV_Target { return taps; } technique T { PASS(P, ps()) } }", taps,
                         {.options = {{"taps", ScalarType::int32, 3}}});
    EXPECT_EQ(draw(effect, "T")[0], 9);
}

}  // namespace
}  // namespace planish

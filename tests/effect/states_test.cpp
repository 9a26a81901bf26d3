#include <gmock/gmock.h>

#include "planish/effect.h"
#include "planish/effect_states.h"

namespace planish {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result<EffectSampler> first_sampler(const std::string& text) {
    const ShaderSource source = ShaderSource::parse(text).value();
    for (const Parameter& parameter : source.declarations().parameters) {
        if (is_sampler(parameter)) return decode_sampler(source.declarations(), parameter);
    }
    return Error{ErrorCode::unknown_uniform, "no sampler"};
}

SamplerDesc obs_sampler(const std::string& states) {
    const std::string technique = "float4 ps() : TARGET { return 0; } technique T { pass { pixel_shader = ps(); } }";
    return first_sampler("sampler_state s {" + states + "};" + technique)->desc;
}

Result<PassState> first_pass(const std::string& text) {
    const ShaderSource source = ShaderSource::parse(text).value();
    return decode_pass(source.declarations(), source.declarations().techniques.at(0).passes.at(0));
}

Result<PassState> pass_9(const std::string& states) {
    return first_pass("int mode; technique T { pass P {" + states + "} }");
}

constexpr SamplerDesc all_point{.min = Filter::point, .mag = Filter::point, .mip = Filter::point};

TEST(ObsSampler, DefaultsToPointAndClamp) {
    EXPECT_EQ(obs_sampler("AddressU = Clamp;"), all_point);
}

TEST(ObsSampler, ReadsLibobsNames) {
    EXPECT_EQ(obs_sampler("filter = LINEAR; AddressU = Repeat; AddressV = MirrorOnce; AddressW = Border;"),
              (SamplerDesc{.u = Address::wrap, .v = Address::mirror_once, .w = Address::border}));
    EXPECT_EQ(obs_sampler("Filter = Anisotropy; MaxAnisotropy = 8;"), SamplerDesc{.anisotropy = 8});
    EXPECT_EQ(obs_sampler("Filter = MIN_LINEAR_MAG_POINT_MIP_LINEAR;"), SamplerDesc{.mag = Filter::point});
}

TEST(ObsSampler, PassesOverWhatLibobsDoesNotKnow) {
    EXPECT_EQ(obs_sampler("Filter = Cubic; AddressU = Tile; MinLOD = 3;"), SamplerDesc{});
}

TEST(ObsSampler, ReadsBorderColoursAsLibobsDoes) {
    EXPECT_THAT(obs_sampler("BorderColor = 00000000;").border, ElementsAre(0, 0, 0, 0));
    EXPECT_THAT(obs_sampler("BorderColor = xFF0000FF;").border, ElementsAre(1, 0, 0, 1));
    EXPECT_THAT(obs_sampler("BorderColor = 0xFF0000FF;").border, ElementsAre(0, 0, 0, 0));
}

TEST(Direct3D9Sampler, DefaultsToPointWrapAndNoMipmaps) {
    const EffectSampler sampler = first_sampler("texture t; sampler2D s = sampler_state { Texture = <t>; };").value();
    SamplerDesc expected = all_point;
    expected.u = expected.v = expected.w = Address::wrap;
    expected.max_lod = 0.25;
    EXPECT_EQ(sampler.desc, expected);
    EXPECT_EQ(sampler.texture, "t");
}

TEST(Direct3D9Sampler, ReadsNamesNumbersAndPackedColours) {
    const EffectSampler sampler = first_sampler(R"(sampler s = sampler_state {
        MinFilter = Anisotropic; MagFilter = 2; MipFilter = POINT; MaxAnisotropy = 4; AddressU = 3; AddressV = Mirror;
        BorderColor = 0xFF0000FF; MipMapLodBias = -0.5; SRGBTexture = TRUE; };)")
                                      .value();
    EXPECT_EQ(sampler.desc, (SamplerDesc{.mip = Filter::point,
                                         .v = Address::mirror,
                                         .w = Address::wrap,
                                         .anisotropy = 4,
                                         .lod_bias = -0.5,
                                         .border = {0, 0, 1, 1}}));
    EXPECT_TRUE(sampler.srgb);
}

TEST(Direct3D10Sampler, ReadsComparisons) {
    EXPECT_EQ(first_sampler("SamplerState s { AddressU = Wrap; };")->desc, SamplerDesc{.u = Address::wrap});
    EXPECT_EQ(
        first_sampler(R"(SamplerComparisonState s { Filter = COMPARISON_MIN_MAG_LINEAR_MIP_POINT;
        ComparisonFunc = LESS_EQUAL; BorderColor = float4(1, 0.5, 0, 1); MaxLOD = 2; };)")
            ->desc,
        (SamplerDesc{.mip = Filter::point, .compare = Compare::less_equal, .max_lod = 2, .border = {1, 0.5, 0, 1}}));
}

TEST(Direct3D10Sampler, NamesMistakes) {
    EXPECT_EQ(first_sampler("SamplerState s { AdressU = Wrap; };").error().message,
              "sampler 's': there is no state named 'AdressU'; did you mean 'AddressU'?");
    EXPECT_THAT(first_sampler("SamplerState s { AddressU = Tile; };").error().message,
                HasSubstr("AddressU cannot be 'Tile'; it is one of WRAP MIRROR"));
}

TEST(Direct3D9Pass, SetsOnlyTheGroupsThatItMentions) {
    const PassState state = pass_9(
                                "AlphaBlendEnable = true; SrcBlend = SrcAlpha; DestBlend = InvSrcAlpha;"
                                "ColorWriteEnable = RED | BLUE; Lighting = false; FogEnable = false;")
                                .value();
    const BlendEquation over{BlendFactor::src_alpha, BlendFactor::inv_src_alpha};
    EXPECT_EQ(state.blend->targets[0], (TargetBlend{over, over, 0x5}));
    EXPECT_FALSE(state.depth_stencil || state.raster || state.blend_constant || state.stencil_reference);
}

TEST(Direct3D9Pass, ReadsDepthStencilAndCulling) {
    const PassState state = pass_9(
                                "ZWriteEnable = false; StencilEnable = true; StencilFunc = NotEqual;"
                                "StencilZFail = IncrSat; StencilRef = 7; CullMode = CW;")
                                .value();
    const StencilFace face{.compare = Compare::not_equal, .depth_fail = StencilOp::increment_clamp};
    EXPECT_EQ(state.depth_stencil, (DepthStencilState{Compare::less_equal, false, face, face}));
    EXPECT_EQ(state.stencil_reference, 7);
    EXPECT_EQ(state.raster, RasterState{.cull = Cull::front});
}

TEST(Direct3D9Pass, RefusesWhatItCannotHonour) {
    EXPECT_THAT(pass_9("AlphaTestEnable = true;").error().message, HasSubstr("clip()"));
    EXPECT_EQ(pass_9("CullMode = <mode>;").error().code, ErrorCode::unsupported_feature);
    EXPECT_EQ(pass_9("PointSize = 4;").error().code, ErrorCode::unsupported_feature);
    EXPECT_EQ(pass_9("CulMode = None;").error().code, ErrorCode::invalid_shader);
}

TEST(Direct3D10Pass, ReadsStateObjects) {
    const PassState state = first_pass(R"(
        BlendState additive { BlendEnable[1] = TRUE; DestBlend = ONE; BlendOpAlpha = MAX; RenderTargetWriteMask[0] = 7; };
        DepthStencilState marking { DepthWriteMask = ZERO; StencilEnable = true; BackFaceStencilPass = DECR; };
        RasterizerState wires { FillMode = Wireframe; DepthBias = 12; DepthClipEnable = false; };
        technique11 T { pass P {
            SetBlendState(additive, float4(0, 0.25, 0.5, 1), 0xFFFFFFFF);
            SetDepthStencilState(marking, 3);
            SetRasterizerState(wires);
            SetGeometryShader(NULL);
        } })")
                                .value();
    BlendState blend{.independent = true};
    blend.targets[0].write_mask = 7;
    blend.targets[1] = {{.dst = BlendFactor::one}, {.op = BlendOp::max}};
    EXPECT_EQ(state.blend, blend);
    EXPECT_EQ(state.blend_constant, (Color{0, 0.25, 0.5, 1}));
    EXPECT_EQ(
        state.depth_stencil,
        (DepthStencilState{
            Compare::less, false, {Compare::always}, {.compare = Compare::always, .pass = StencilOp::decrement}}));
    EXPECT_EQ(state.stencil_reference, 3);
    EXPECT_EQ(state.raster,
              (RasterState{.cull = Cull::back, .wireframe = true, .depth_clamp = true, .depth_bias = 12}));
}

TEST(Direct3D10Pass, NullRestoresDirect3DsDefaults) {
    const PassState state =
        first_pass("technique10 T { pass P { SetRasterizerState(NULL); SetDepthStencilState(NULL, 0); } }").value();
    EXPECT_EQ(state.raster, RasterState{.cull = Cull::back});
    EXPECT_EQ(state.depth_stencil, DepthStencilState{.depth = Compare::less});
}

TEST(FindTechnique, PrefersDrawAndSuggests) {
    const Declarations file{.techniques = {{"Blur"}, {"Draw"}}};
    EXPECT_EQ(find_technique(file).value()->name, "Draw");
    EXPECT_EQ(find_technique(file, "Blurr").error().message, "no technique is named 'Blurr'; did you mean 'Blur'?");
    EXPECT_EQ(find_technique(file, "Sharpen").error().message, "no technique is named 'Sharpen'; there is Blur, Draw");
}

}  // namespace
}  // namespace planish

#include "compiler/hlsl/source.h"
#include "planish/msl.h"

namespace planish::test {

using ::testing::ElementsAre;

TEST(EffectSyntax, ConditionsCanCompareWholeVectors) {
    const auto chosen = [](const SourceDesc& desc) {
        return ShaderSource::parse(R"(static const float2 a = {1, 2}, b = {1, 3};
                                      float2 differ = (a != b && !(a == b)) ? 5 : 7;)",
                                   "<test>", desc)
            ->declarations()
            .parameters.at(0)
            .initial.numbers;
    };
    EXPECT_THAT(chosen({}), ElementsAre(7, 5));
    EXPECT_THAT(chosen({.whole_vector_conditions = true}), ElementsAre(5, 5));
}

TEST(EffectSyntax, ReadsMicrosoftsDialect) {
    const ShaderSource source = ShaderSource::parse(R"(
        float3 Light : DIRECTION < string UIName = "Sun" "light"; float2 Range = {0, 2 * 4}; > = normalize(float3(0, 3, 4));
        texture Map;
        sampler2D MapSampler = sampler_state { Texture = <Map>; MinFilter = LINEAR; BorderColor = {1, 0, 0, 1}; };
        BlendState Add { BlendEnable[1] = true; RenderTargetWriteMask[0] = RED | GREEN; };
        int Which = 1;
        float4 VS(float4 p : POSITION) : POSITION { return p; }
        float4 PS(float2 uv : TEXCOORD0, uniform float gain) : COLOR { return tex2D(MapSampler, uv) * gain; }
        PixelShader Shaders[] = { compile ps_2_0 PS(1), compile ps_2_0 PS(Light.x) };
        technique Old < int Quality = 2; > { pass P0 { VertexShader = compile vs_2_0 VS(); PixelShader = (Shaders[Which]); ZEnable = false; } }
        fxgroup G { technique11 New { pass { SetPixelShader(CompileShader(ps_4_0, PS(2))); SetGeometryShader(NULL);
                                             SetBlendState(Add, float4(0, 0, 0, 1), 0xffffffff); } } })")
                                    .value();
    const auto& [parameters, techniques, entry_points, obs_dialect] = source.declarations();
    EXPECT_FALSE(obs_dialect);
    EXPECT_EQ(parameters.at(0).semantic, "DIRECTION");
    EXPECT_THAT(parameters[0].initial.numbers, ElementsAre(0, 0.6F, 0.8F));
    EXPECT_EQ(parameters[0].annotations.at(0).value.text, "Sunlight");
    EXPECT_THAT(parameters[0].annotations.at(1).value.numbers, ElementsAre(0, 8));
    EXPECT_EQ(parameters.at(2).states.at(0).values.at(0).text, "Map");
    EXPECT_THAT(parameters[2].states.at(2).values.at(0).numbers, ElementsAre(1, 0, 0, 1));
    EXPECT_EQ(parameters.at(3).states.at(0).index, 1U);
    EXPECT_EQ(parameters[3].states.at(1).values.at(0).text, "RED | GREEN");

    const Pass& old = techniques.at(0).passes.at(0);
    EXPECT_EQ(old.states.at(0).name, "ZEnable");
    // Only the second element of the array reads a uniform.
    EXPECT_EQ(source.compile(old.shaders.at(1))->reflection.resources.at(0).name, "$Globals");
    EXPECT_EQ(techniques.at(1).name, "G::New");
    EXPECT_THAT(techniques[1].passes.at(0).states.at(0).values.at(2).numbers, ElementsAre(4294967295.0));
    EXPECT_EQ(entry_points.size(), 4U);
}

TEST(EffectSyntax, ListsEveryUniformUnlessTheListsWouldBeHuge) {
    const auto listed = [](int uniforms, int techniques, bool by_name) {
        std::string text;
        for (int i = 0; i < uniforms; ++i) text += "float u" + std::to_string(i) + ";";
        text += "float4 ps(uniform float k) : COLOR { return u200 * k; }";
        for (int i = 0; i < techniques; ++i)
            text += "technique { pass { PixelShader = compile ps_3_0 ps(" + std::to_string(i) + "); } }";
        const ShaderSource source = ShaderSource::parse(text, "a.fx", {.uniforms_by_name = by_name}).value();
        return source.compile(source.declarations().entry_points.at(0))->reflection.resources.at(0).uniforms;
    };
    for (const bool by_name : {false, true}) {
        EXPECT_EQ(listed(1000, 100, by_name).size(), 1000U);
        EXPECT_EQ(listed(1000, 200, by_name).size(), 1U);
    }
    EXPECT_EQ(listed(1000, 200, false).at(0).offset, 800U);
}

TEST(EffectSyntax, ForgivesWhatLibobsForgives) {
    const ShaderSource source = ShaderSource::parse(R"(
        uniform texture2d image = "noise.png";
        uniform float gain<float default = 1; string label = 'a, b';>= 2;
        uniform float gain;
        uniform string notes = "no semicolon"
        sampler_state s { Filter = Linear; BorderColor = 80FF0000; };
        struct V { float4 pos : POSITION; float2 uv : TEXCOORD0; };
        float4 Good(V v, bool flip) : TARGET { return later(flip != obs_glsl_compile) * image.Sample(s, v.uv); }
        float later(bool b) { return b * gain; }
        float4 Bad(V v) : TARGET { return broken(); }
        float4 broken() { return nonsense; }
        technique A { pass { pixel_shader = Good(v_in, true); } }
        technique B { pass { pixel_shader = Bad(v); } })")
                                    .value();
    const Declarations& declared = source.declarations();
    EXPECT_TRUE(declared.obs_dialect);
    EXPECT_EQ(declared.parameters.at(0).initial.text, "noise.png");
    EXPECT_THAT(declared.parameters.at(1).initial.numbers, ElementsAre(2));
    EXPECT_EQ(declared.parameters[1].annotations.at(1).value.text, "a, b");
    EXPECT_EQ(declared.parameters.at(3).states.at(1).values.at(0).text, "80FF0000");
    EXPECT_EQ(source.compile("Good")->reflection.inputs.size(), 1U);
    EXPECT_THAT(source.compile("Bad").error().message, ::testing::HasSubstr("no variable 'nonsense'"));
}

TEST(EffectSyntax, APassThatNeedsAMissingStageFailsAlone) {
    const ShaderSource source = ShaderSource::parse(R"(
        float4 VS() : SV_Position { return 0; }
        technique10 Plain { pass { SetVertexShader(CompileShader(vs_4_0, VS())); } }
        technique11 Patches { pass { SetVertexShader(CompileShader(vs_4_0, VS()));
                                     SetDomainShader(CompileShader(ds_5_0, VS())); } })")
                                    .value();
    const std::vector<Technique>& techniques = source.declarations().techniques;
    EXPECT_TRUE(source.compile(techniques.at(0).passes.at(0).shaders.at(0)));
    EXPECT_THAT(source.compile(techniques.at(1).passes.at(0).shaders.at(0)).error().message,
                ::testing::HasSubstr("tessellation"));
}

TEST(EffectSyntax, AssemblyFailsOnlyItsPass) {
    const ShaderSource source = ShaderSource::parse(R"(
        VertexShader Old = asm { vs.1.1
                                 mov oPos, v0 };
        shared float4 PS() : COLOR { return 1; }
        technique { pass { VertexShader = Null; PixelShader = (compile ps_2_0 PS()); }
                    pass { VertexShader = <Old>; PixelShader = compile ps_2_0 PS(); } })")
                                    .value();
    const std::vector<Pass>& passes = source.declarations().techniques.at(0).passes;
    EXPECT_TRUE(source.compile(passes.at(0).shaders.at(0)));
    EXPECT_THAT(source.compile(passes.at(1).shaders.at(0)).error().message, ::testing::HasSubstr("assembly"));
}

TEST(EffectSyntax, ADefaultMayBeComputedFromEarlierOnes) {
    const ShaderSource source =
        ShaderSource::parse("const float2 a = {1, 2}; static float b = 3; float c = a.y * b;").value();
    EXPECT_THAT(source.declarations().parameters.at(1).initial.numbers, ElementsAre(6));
}

TEST(EntryPoints, ACentroidSuffixIsNoPartOfASemantic) {
    const ShaderCode code = compile_hlsl("float4 main(float4 v : TEXCOORD3_centroid) : COLOR { return v; }").value();
    EXPECT_EQ(code.reflection.inputs.at(0).semantic, "TEXCOORD");
    EXPECT_EQ(code.reflection.inputs[0].index, 3U);
    EXPECT_THAT(to_msl(code).value().text, ::testing::HasSubstr("centroid_perspective"));
}

TEST(EffectSyntax, OverlappingDirect3D9RegistersAreRepacked) {
    const ShaderSource source = ShaderSource::parse(R"(
        float4x4 World : register(vs, c0); float4 Tint : register(vs, c3);
        float4 VS(float4 p : POSITION) : POSITION { return mul(p, (float4x3)World).x * Tint; }
        technique { pass { VertexShader = compile vs_2_0 VS(); } })")
                                    .value();
    EXPECT_EQ(source.compile("VS")->reflection.resources.at(0).uniforms.at(1).offset, 64U);
}

TEST(Attributes, AnUnknownOneGetsAWarning) {
    const ShaderSource source = ShaderSource::parse("[earlydepthstencl] void main() {}").value();
    ASSERT_EQ(source.warnings().size(), 1U);
    EXPECT_THAT(source.warnings()[0].message, ::testing::HasSubstr("did you mean 'earlydepthstencil'?"));
}

TEST(SamplerStates, KeepTheirPlacesInAnInitialiser) {
    const ShaderSource source = ShaderSource::parse(R"(
        struct Material { float gloss; sampler plain, tiled; };
        Material material = {1, NULL, sampler_state { AddressU = wrap; }};)")
                                    .value();
    const Parameter& last = source.declarations().parameters.back();
    EXPECT_EQ(last.name, "material.tiled");
    EXPECT_EQ(last.states.at(0).name, "AddressU");
}

TEST(EntryPoints, OverloadsOfOneNameServeTheirOwnStages) {
    const ShaderSource source = ShaderSource::parse(R"(
        float4 main(uint i : SV_VertexID) : SV_Position { return i; }
        float4 main(float4 p : SV_Position) : SV_Target { return p; })")
                                    .value();
    EXPECT_TRUE(source.compile("main", Stage::vertex));
    EXPECT_TRUE(source.compile("main", Stage::pixel));
}

TEST(EntryPoints, AreFoundByTheirSemantics) {
    const ShaderSource source = ShaderSource::parse(R"(
        struct V { float4 p : SV_Position; };
        V make(float x) { return (V)x; }
        V vs(uint i : SV_VertexID) { return make(i); }
        float4 ps(V v) : SV_Target { return v.p; }
        [numthreads(1, 2, 3)] void cs() {})")
                                    .value();
    std::string found;
    for (const EntryPoint& entry : source.declarations().entry_points)
        found += entry.name + ":" + std::string(to_string(entry.stage)) + " ";
    EXPECT_EQ(found, "vs:vertex ps:pixel cs:compute ");
    EXPECT_THAT(source.compile("cs")->reflection.threads, ElementsAre(1, 2, 3));
}

}  // namespace planish::test

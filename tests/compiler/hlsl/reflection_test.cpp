#include <fmt/core.h>

#include <cstring>

#include "compiler/hlsl/source.h"

namespace planish::test {
namespace {

std::string slots_of(const Reflection& reflection) {
    std::string text;
    for (const Resource& resource : reflection.resources) {
        text += fmt::format("{}={}{} ", resource.name, "bstttuuu"[static_cast<size_t>(resource.kind)], resource.slot);
    }
    return text;
}

// The offsets follow "Packing Rules for Constant Variables" in Microsoft's HLSL reference.
TEST(Reflection, PacksConstantBuffersAsDirect3D) {
    const std::pair<const char*, std::vector<uint32_t>> rows[] = {
        {"float a; float2 b; float c; float d;", {0, 4, 12, 16}},
        {"float2 a; float4 b; float2 c; float3 d;", {0, 16, 32, 48}},
        {"float a; float b[2]; float2 c; bool d;", {0, 16, 36, 44}},
        {"float3x3 a; float b; row_major float2x3 c; int d;", {0, 44, 48, 76}},
        {"float a; float4x3 b; float3x4 c; float d;", {0, 16, 64, 124}},
        {"float a; struct { float2 x; } b; float c; half d;", {0, 16, 24, 28}},
        {"float a : packoffset(c0.w); float2 b : packoffset(c2.y);", {12, 36}},
    };
    for (const auto& [members, expected] : rows) {
        const ShaderCode code =
            compile_hlsl(pixel_shader("return (float)a;", fmt::format("cbuffer C {{ {} }}", members))).value();
        std::vector<uint32_t> offsets;
        for (const Uniform& uniform : code.reflection.resources.at(0).uniforms) offsets.push_back(uniform.offset);
        EXPECT_EQ(offsets, expected) << members;
    }
}

TEST(Reflection, LaysDefaultsOutAsTheShaderReadsThem) {
    const ShaderCode code =
        compile_hlsl(
            pixel_shader("return a;", "float a = sqrt(4); float2x2 m = {1, 2, 3, 4}; float b; float v[2] = {5, 6};"))
            .value();
    const std::vector<std::byte>& bytes = code.reflection.resources.at(0).defaults;
    std::vector<float> floats(bytes.size() / 4);
    std::memcpy(floats.data(), bytes.data(), bytes.size());
    EXPECT_THAT(floats, ::testing::ElementsAre(2, 0, 0, 0, 1, 3, 0, 0, 2, 4, 0, 0, 5, 0, 0, 0, 6, 0, 0, 0));
}

TEST(Reflection, GivesRegistersOnlyToWhatIsUsedOrReserved) {
    const char* globals = R"(
        cbuffer Unused { float x; }  cbuffer Frame { float y; }  float loose;
        Texture2D idle, reserved : register(t1), first, pair[2];
        struct { Texture2D map; SamplerState how; } material;
        RWBuffer<float> log;)";
    const char* body =
        "float4 dead = idle[p.xy]; log[0] = y + loose; return first[p.xy] + pair[1][p.xy] + "
        "material.map.Sample(material.how, p.xy);";
    EXPECT_EQ(slots_of(compile_hlsl(pixel_shader(body, globals))->reflection),
              "$Globals=b0 Frame=b1 material.how=s0 first=t0 pair[1]=t3 material.map=t4 log=u1 ");
}

TEST(Reflection, SplitsAnOldSamplerInTwo) {
    const ShaderCode code =
        compile_hlsl(
            "samplerCUBE sky : register(s3); float4 main(float3 d : TEXCOORD) : COLOR1 { return texCUBE(sky, d); }")
            .value();
    EXPECT_EQ(slots_of(code.reflection), "sky=s3 sky=t3 ");
    EXPECT_EQ(code.reflection.resources[1].shape, TextureShape::cube);
    EXPECT_EQ(code.reflection.outputs.at(0).semantic, "SV_TARGET");
    EXPECT_EQ(code.reflection.outputs.at(0).location, 1U);
}

TEST(Reflection, ListsEachRegisterOfTheInterface) {
    const ShaderCode code = compile_hlsl(
                                "float4 main(float3 p : Position, float3x2 m : WORLD2, uint i : SV_InstanceID, out "
                                "int2 o[2] : ID) : SV_Position { return p.x; }")
                                .value();
    const auto list = [](const std::vector<Varying>& varyings) {
        std::string text;
        for (const Varying& v : varyings)
            text += fmt::format("{}{}:{}@{} ", v.semantic, v.index, v.components, v.location);
        return text;
    };
    EXPECT_EQ(code.reflection.stage, Stage::vertex);
    EXPECT_EQ(list(code.reflection.inputs), "POSITION0:3@0 WORLD2:3@1 WORLD3:3@2 ");
    EXPECT_EQ(list(code.reflection.outputs), "ID0:2@0 ID1:2@1 ");
}

TEST(Reflection, ListsOptionsOfTheSourceAndOfTheCaller) {
    const char* globals =
        "[option] const bool fog = true; [[vk::constant_id(7)]] const int taps = 4; static const float gain = 1;";
    const SourceDesc desc{.options = {{"gain", ScalarType::int32, 3}, {"fresh", ScalarType::uint32, 9}}};
    const ShaderCode code = compile_hlsl(pixel_shader("return float4(fog, taps, gain, fresh);", globals), desc).value();
    std::string text;
    for (const Option& option : code.reflection.options)
        text += fmt::format("{}:{}={} ", option.name, "fiub"[static_cast<size_t>(option.type)], option.value);
    EXPECT_EQ(text, "fog:b=1 taps:i=4 gain:f=3 fresh:u=9 ");
    EXPECT_EQ(code.reflection.options[1].id, 7U);
    EXPECT_TRUE(code.reflection.resources.empty());
}

TEST(Reflection, ReadsOlderSpellingsOfPlacesAndTypes) {
    const std::string globals = R"(
        cbuffer C : register(cb3) { float2 a : packoffset(c1.zw); };
        Texture2D<> source;
        RWTexture2D sink : register(u1);)";
    const ShaderCode code = compile_hlsl(pixel_shader("sink[p.xy] = source[a]; return 0;", globals)).value();
    EXPECT_EQ(code.reflection.resources.at(0).slot, 3U);
    EXPECT_EQ(code.reflection.resources[0].uniforms.at(0).offset, 24U);
    EXPECT_EQ(code.reflection.resources.at(2).kind, ResourceKind::rw_texture);
    EXPECT_NE(complaint(pixel_shader("return 0;", "cbuffer C { float2 a : packoffset(c1.xz); };")), "compiles");
}

}  // namespace
}  // namespace planish::test

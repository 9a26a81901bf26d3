#include "pipeline/gate.h"

namespace planish::test {
namespace {

constexpr std::string_view family_vertex_hlsl = R"(
    [option] const float scale = 1;
    void main(uint id : SV_VertexID, out float4 position : SV_Position, out float2 uv : TEXCOORD) {
        uv = float2(id == 1 ? 2 : 0, id == 2 ? 2 : 0);
        position = float4(uv.x * 2 - 1, 1 - uv.y * 2, 0, 1);
        uv *= scale;
    })";

constexpr std::string_view family_pixel_hlsl = R"(
    [option] const bool fog = true;
    [option] const int steps = 2;
    [option] const uint channel = 0;
    [option] const float gain = 0.5;
    [option] const float lift = 0;
    float4 tint;
    float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target {
        float sum = lift;
        for (int i = 0; i < steps; ++i) sum += gain;
        return float4(sum, fog ? tint[channel] : -1, uv);
    })";

struct Member {
    bool fog;
    int steps, channel;
    float gain, lift, scale;
};

class Families : public DeviceTest, public ::testing::WithParamInterface<Force> {};

TEST_P(Families, GenericAndSpecialisedVariantsGiveTheSamePixels) {
    desc_.force = GetParam();
    desc_.stalls = StallPolicy::wait;
    const Texture out = target(1, 1, Format::rgba32_float);
    gpu().set_target(out);
    const Member members[] = {{true, 2, 0, 0.5F, 0, 1}, {false, 5, 1, 0.25F, 3, 4}, {true, 0, 3, 8, -2, 0.5F}};
    for (const Member& member : members) {
        const OptionValue vertex_options[] = {{"scale", member.scale}};
        const OptionValue pixel_options[] = {{"lift", member.lift},
                                             {"fog", 1.0 * member.fog},
                                             {"steps", 1.0 * member.steps},
                                             {"channel", 1.0 * member.channel},
                                             {"gain", member.gain}};
        const Shader pixel = device().create_shader(compile(family_pixel_hlsl, Stage::pixel), {pixel_options}).value();
        gpu().set_shaders(device().create_shader(compile(family_vertex_hlsl, Stage::vertex), {vertex_options}).value(),
                          pixel);
        const Float4 tint{10, 20, 30, 40};
        gpu().set_uniform(pixel, "tint", tint);
        gpu().draw(3);
        EXPECT_EQ(read<Float4>(out)[0],
                  (Float4{member.lift + member.steps * member.gain, member.fog ? tint[member.channel] : -1,
                          member.scale / 2, member.scale / 2}));
    }
    EXPECT_EQ(gpu().statistics().generic_draws, GetParam() == Force::generic ? std::size(members) : 0);
}

INSTANTIATE_TEST_SUITE_P(Each, Families, ::testing::Values(Force::none, Force::generic));

using NullFamilies = GatedCompiles;

TEST_F(NullFamilies, ANewMemberDrawsGenericallyUntilItsOwnCodeIsReady) {
    desc_.linking = Linking::fast;
    const ShaderCode code = compile(family_pixel_hlsl, Stage::pixel);
    gpu().set_target(target());
    gpu().set_shaders(cover(), device().create_shader(code).value());
    device().wait_for_compiles();
    EXPECT_EQ(gpu().statistics().compiled_shaders, 3);

    hold("part");
    const OptionValue options[] = {{"steps", 7}};
    gpu().set_shader(Stage::pixel, device().create_shader(code, {options}).value());
    EXPECT_EQ(draw_once(), "l");
    EXPECT_EQ(gpu().statistics().generic_draws, 1);

    release();
    device().wait_for_compiles();
    EXPECT_EQ(draw_once(), "l");
    EXPECT_EQ(gpu().statistics().generic_draws, 1);
    EXPECT_EQ(gpu().statistics().compiled_shaders, 4);
}

}  // namespace
}  // namespace planish::test
